"""Every option, defined once. The API takes these as keywords; the command line as flags."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal

from layerscope.errors import InputError
from layerscope.options.base import Command as Command
from layerscope.options.base import Each as Each
from layerscope.options.base import Options as Options
from layerscope.options.base import flag as flag
from layerscope.options.base import option
from layerscope.options.base import spelt as spelt
from layerscope.options.base import unflagged as unflagged

LOOPBACK = ("127.0.0.1", "localhost", "::1")
ALLOW_WRITES = "LAYERSCOPE_ALLOW_WRITES"  # set to 1, it lifts the dashboard's read-only mode

Format = Literal[
    "auto", "lines", "labelled-lines", "csv", "tsv", "json", "parquet", "xlsx",
    "fasta", "conllu", "columns", "images", "arrow", "stockholm", "clustal",
]  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    """How a file becomes items."""

    text: str | None = option(
        None,
        "Column that holds the text, sequence or image path.",
        label="Column of items",
        is_column=True,
    )
    label: str | None = option(
        None, "Column that holds the labels.", label="Column of labels", is_column=True
    )
    limit: int | None = option(
        None, "Use a seeded uniform sample of this size.", least=1, label="Random sample"
    )
    min_class_size: int | None = option(
        None, "Drop items of smaller classes.", least=1, label="Smallest class"
    )
    labels_from: Any = option(
        None, "Table of further labels, joined on id.", label="File of further labels", is_path=True
    )
    id_column: str | None = option(None, "Column that holds the ids.", label="Column of ids")
    kind: Literal["auto", "text", "protein", "image"] = option("auto", "What the items are.")
    format: Format = option("auto", "File format, if the name and content mislead.")
    encoding: str | None = option(None, "Text encoding, such as cp1251.")
    delimiter: str | None = option(None, "Cell separator of a text table.")
    quotes: Literal["auto", "csv", "literal"] = option("auto", "What quotation marks mean.")
    header_row: int | None = option(None, "Row of the column names; 0 if none.", least=0)
    sheet: str | None = option(None, "Sheet of a workbook.")
    tag: Sequence[str] = option(
        (), "A tag column of a column file, as NAME=NUMBER.", label="Tag columns"
    )
    keep_headers: bool = option(False, "Keep the headers, quotes and signatures of 20newsgroups.")
    axes: str | None = option(None, "Order of an array's axes, such as items,layers,width.")
    keys: str | None = option(
        None,
        "Arrays or vector columns to read, as a pattern: layer_*.",
        label="Arrays or vector columns",
    )


_OF_ARRAYS: tuple[str, ...] = ("axes", "keys")


@dataclass(frozen=True, kw_only=True)
class DeviceOptions(Options):
    device: str = option("auto", "auto, cpu, mps, cuda or cuda:N.", changes_result=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "device", str(self.device))  # it may be a torch.device
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class MeasureOptions(DeviceOptions):
    """Options of `measure`, which takes the run's own seed."""

    unused = ("seed",)


@dataclass(frozen=True, kw_only=True)
class LoadOptions(DeviceOptions):
    device_map: Any = option(None, "Spread a large model over devices: auto.", changes_result=False)
    trust_remote_code: bool = option(
        False, "Run Python code from the model's repository.", changes_result=False
    )


@dataclass(frozen=True, kw_only=True)
class ComputeOptions(DeviceOptions):
    name: str | None = option(None, "A name for the run.", changes_result=False, private=True)
    scheduler: str | None = option(
        None,
        "Address of a Dask scheduler that shares the workspace.",
        label="Dask scheduler",
        changes_result=False,
        private=True,
    )


@dataclass(frozen=True, kw_only=True)
class ModelOptions(ComputeOptions, LoadOptions):
    revision: str | None = option(None, "Branch, tag or commit of a hub model.")
    untrained: bool = option(
        False, "Random weights in the same architecture, as a control.", label="Untrained control"
    )
    dtype: Literal["fp32", "bf16", "fp16"] = option(
        "fp32", "Precision of the model.", label="Precision"
    )
    max_tokens: int | None = option(
        None, "Cut items sooner than the model must.", least=3, label="Most tokens"
    )
    chat: bool | None = option(
        None, "Apply the model's chat template. Default: to conversations.", label="Chat template"
    )
    window: int | None = option(
        None, "Use one seeded stretch of this many tokens.", least=1, label="Window of tokens"
    )


@dataclass(frozen=True, kw_only=True)
class GeometryOptions(ComputeOptions, ReadOptions):
    """Options of `import_arrays`, and the measuring half of `profile`."""

    unused: ClassVar[tuple[str, ...]] = ("tag", "kind", "keep_headers")

    k: int = option(10, "Neighbours in the overlaps.", least=1, label="Neighbours (k)")
    exclude_same: str | None = option(
        None, "Ignore neighbours that share this column's value.", is_column=True
    )
    property: Sequence[str] = option(
        (),
        "A column of numbers for the neighbours to predict.",
        label="Numeric properties",
        is_column=True,
    )
    probe: bool = option(False, "Also score a linear probe for the label.", label="Linear probe")
    queries: int | None = option(
        None, "Measure a sample of this size against all items.", least=20, label="Sampled queries"
    )
    dedupe: bool = option(
        True,
        "Count near-copies once in the ID, and never as an item's neighbours for a label.",
        label="Count near-copies once",
    )
    kept_fraction: float = option(0.9, "Share of distance ratios in the TwoNN fit.", least=0.1)
    neighbors: Literal["torch", "faiss"] = option(
        "torch", "Back end of the exact search.", label="Search back end", changes_result=False
    )
    restore: bool = option(
        False,
        "Recompute the pruned vectors of a finished run.",
        label="Restore pruned vectors",
        changes_result=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kept_fraction >= 1:
            raise InputError(f"--kept-fraction is {self.kept_fraction}. Use a number below 1.")


@dataclass(frozen=True, kw_only=True)
class TaggingOptions(ReadOptions):
    language: str | None = option(
        None, "Code of the text's language, as de: for its sentences and its function words."
    )
    spacy: str | None = option(
        None,
        "Tag raw text with this spaCy pipeline (name or folder).",
        label="spaCy pipeline for tags",
        is_path=True,
    )
    tags_from: Sequence[str] = option(
        (),
        "A tag for each residue, as NAME=FILE, joined on id.",
        label="Files of tags",
        is_path=True,
    )
    max_words: int | None = option(
        None, "Cut sentences after this many words.", least=1, label="Most words"
    )


@dataclass(frozen=True, kw_only=True)
class ProfileOptions(GeometryOptions, ModelOptions, TaggingOptions):
    """Options of `profile`."""

    unused = _OF_ARRAYS

    tap: Literal["norm", "output"] = option("norm", "Read a block's first norm, or its input.")
    pool: Literal["auto", "mean", "cls", "last"] = option(
        "auto", "How tokens become one vector. auto: the model's own way, or mean.", label="Pooling"
    )
    unit: Literal["item", "word"] = option("item", "Measure whole items, or words in context.")
    shuffle: bool = option(
        False, "Permute each item's words or residues, as a control.", label="Shuffled control"
    )


@dataclass(frozen=True, kw_only=True)
class ReuseOptions(LoadOptions):
    model: Any = option(
        None, "Where the run's model is now, if it has moved.", changes_result=False, is_path=True
    )


@dataclass(frozen=True, kw_only=True)
class GroundOptions(ReuseOptions, TaggingOptions):
    """Options of `ground`."""

    unused = _OF_ARRAYS


@dataclass(frozen=True, kw_only=True)
class SearchOptions(ReuseOptions, ReadOptions):
    """Options of `search`."""

    unused = (*_OF_ARRAYS, "tag")

    layer: int | str | None = option(None, "Layer number, or last. Default: the suggested one.")
    k: int = option(10, "Items to find for each query.", least=1, label="Neighbours (k)")
    neighbors: Literal["torch", "faiss"] = option(
        "torch", "Back end of the exact search.", label="Search back end", changes_result=False
    )


@dataclass(frozen=True, kw_only=True)
class StatesOptions(TaggingOptions, ModelOptions):
    """Options of `induce_states`. The recipe fills in the training options left at None."""

    unused = _OF_ARRAYS

    validation: Any = option(
        (),
        "Validation data. Default: a seeded 20% of DATA.",
        label="Validation files",
        is_path=True,
    )
    layer: int | str | None = option(
        None, "Layer number or last; all or 0,4,8 for a series. Default: the middle layer."
    )
    states: int | None = option(None, "Number of states. Default: by corpus size.", least=2)
    control: Literal["none", "positional", "random"] = option("none", "Use control vectors.")
    function_words: str | None = option(
        None, "File of function words, one a line.", label="File of function words", is_path=True
    )
    map: Literal["tsne", "umap"] = option("tsne", "Projection of the state map.")
    select: Literal["objective", "aligned"] = option(
        "objective", "How the best epoch is chosen.", label="Best epoch by"
    )
    recipe: Literal["balanced", "tuned", "paper"] = option("balanced", "Base training settings.")
    epochs: int | None = option(None, "Passes over the training sentences.", least=1)
    kappa: float | None = option(None, "Scale of the emission potential.", least=1e-6)
    gamma: float | None = option(None, "Scale of the transition potential.", least=0)
    prior_weight: float | None = option(None, "lambda: weight of log p(z).", least=0)
    beta: float | None = option(None, "Weight of the entropy.", least=0)
    candidates: int | None = option(None, "K1: best states kept at each token.", least=1)
    samples: int | None = option(None, "K2: further states sampled at each token.", least=0)
    vocabulary: int | None = option(None, "How many pieces the decoder tells apart.", least=1)
    classes: int | None = option(None, "Classes of rarer pieces for the decoder.", least=0)
    tempering: float | None = option(None, "p: a token weighs its count to the power -p.", least=0)


@dataclass(frozen=True, kw_only=True)
class ConditionsOptions(StatesOptions):
    """Options of `conditions`, which sets the layer and the control itself."""

    unused = (*_OF_ARRAYS, "layer", "control")


_EVERY = {
    each.name: each
    for takes in (SearchOptions, GroundOptions, StatesOptions, ProfileOptions)
    for each in fields(takes)
}


def names(**traits: bool) -> list[str]:
    """As `Options.names`, over all commands."""
    return [name for name, each in _EVERY.items() if traits.items() <= each.metadata.items()]


def label(name: str) -> str:
    """What a reader calls an option."""
    own = _EVERY[name].metadata["label"] if name in _EVERY else None
    return own or name.replace("_", " ").capitalize()
