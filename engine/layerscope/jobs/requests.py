"""What a page may ask of the worker. Each request is checked when it is made, and runs itself."""

import shlex
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

from layerscope.errors import InputError
from layerscope.options import (
    DeviceOptions,
    GeometryOptions,
    Options,
    ProfileOptions,
    ReuseOptions,
    StatesOptions,
    flag,
)
from layerscope.pipelines.inputs.data import GivenData
from layerscope.pipelines.profile.cross_cka import cross_cka
from layerscope.pipelines.profile.gain import measure
from layerscope.pipelines.profile.layer_map import layer_map
from layerscope.pipelines.profile.plan import plan_import, plan_profile
from layerscope.pipelines.profile.run import import_arrays, profile
from layerscope.pipelines.runs.series import is_series, plan_series
from layerscope.pipelines.states.ground import decode_sentence
from layerscope.pipelines.states.run import induce_conditions, induce_states, planned
from layerscope.pipelines.vectors.sentences import tag_source
from layerscope.results.library import load
from layerscope.results.run import Stored
from layerscope.results.series import Series


class Made(NamedTuple):
    run: str | None = None  # the id of what there is to open
    message: str = ""

    @classmethod
    def of(cls, result: Stored) -> "Made":
        """A series' own notes say which of its runs failed."""
        return cls(result.id, " ".join(result.notes if result.kind == "series" else result.remarks))


class Request(Struct, frozen=True, kw_only=True, array_like=True):
    """Stored as [tag, arguments..., options]."""

    takes: ClassVar[type[Options]] = DeviceOptions
    # The keywords of its function: `each`, and the fields of `takes` that are not at a default.
    options: dict[str, Any] = {}

    def __post_init__(self) -> None:
        varied = (name.strip("-").replace("-", "_") for name in self.each)
        if self.options.get("trust_remote_code") or "trust_remote_code" in varied:
            raise InputError("A job never runs remote code. Use the command line for this model.")
        self.chosen()

    @property
    def each(self) -> dict[str, list[Any]]:
        return dict(self.options.get("each") or {})

    def chosen(self, **changes: Any) -> Any:
        return self.takes.of({n: v for n, v in self.options.items() if n != "each"} | changes)

    def execute(self, workspace: Path) -> Made:
        raise NotImplementedError


class NewRun(Request, frozen=True):
    """What the form of New run sends."""

    title: ClassVar[str]

    def command(self) -> str:
        raise NotImplementedError

    def check(self, workspace: Path) -> None:
        """Refuses, by planning it, what the worker would refuse before it loads a model."""
        raise NotImplementedError


class OfModel(NewRun, frozen=True):
    model: str  # or several, as on the command line
    data: str

    def command(self) -> str:
        words = (self.__struct_config__.tag, self.model, self.data)
        each = (
            f" --each {shlex.quote(flag(name).lstrip('-') + '=' + ','.join(map(spelt, values)))}"
            for name, values in self.each.items()
        )
        return self.chosen().command(*words) + "".join(each)

    def check(self, workspace: Path) -> None:
        options = self.chosen(workspace=workspace)
        if options.spacy:  # tagging is the worker's task, so the tags' columns are not there yet
            tag_source(options)
            options = self.chosen(workspace=workspace, spacy=None, label=None, exclude_same=None)
        self._plan(options)

    def _plan(self, options: Any) -> object:
        return planned(self.model, self.data, options, self.each)


def spelt(value: Any) -> str:
    """As --each reads it."""
    return str(value).lower() if isinstance(value, bool | None) else str(value)


class Profile(OfModel, frozen=True, tag="profile"):
    """How the intrinsic dimension and the neighbours of items or words change with depth."""

    title, takes = "Layer geometry", ProfileOptions

    def _plan(self, options: Any) -> object:
        if is_series(self.model, self.each):
            return plan_series(
                "", plan_profile, self.model, GivenData(self.data), options, self.each
            )
        return plan_profile(self.model, GivenData(self.data), options)

    def execute(self, workspace: Path) -> Made:
        return Made.of(profile(self.model, self.data, **self.options, workspace=workspace))


class States(OfModel, frozen=True, tag="states"):
    """Groups the tokens of a layer, or of every layer, into states that read as word lists."""

    title, takes = "Latent states", StatesOptions

    def execute(self, workspace: Path) -> Made:
        return Made.of(induce_states(self.model, self.data, **self.options, workspace=workspace))


class Conditions(OfModel, frozen=True, tag="conditions"):
    """States of the first and the last layer, beside the controls of Fu and Lapata."""

    title, takes = "States and their controls", StatesOptions

    def execute(self, workspace: Path) -> Made:
        return Made.of(
            induce_conditions(self.model, self.data, **self.options, workspace=workspace)
        )


class Import(NewRun, frozen=True, tag="import"):
    title, takes = Profile.title, GeometryOptions
    data: str
    items: str | None

    def command(self) -> str:
        return self.chosen().command(
            "import", self.data, *["--items", self.items] * bool(self.items)
        )

    def check(self, workspace: Path) -> None:
        plan_import(self.data, self.items, self.chosen(workspace=workspace))

    def execute(self, workspace: Path) -> Made:
        return Made.of(import_arrays(self.data, self.items, **self.options, workspace=workspace))


class Measures(Request, frozen=True, tag="measures"):
    run: str

    def execute(self, workspace: Path) -> Made:
        measure(self.run, **self.options, workspace=workspace)
        return Made()


class LayerMap(Request, frozen=True, tag="layer_map"):
    run: str
    layer: int | str
    method: str

    def execute(self, workspace: Path) -> Made:
        layer_map(self.run, self.layer, self.method, **self.options, workspace=workspace)
        return Made()


class CrossCka(Request, frozen=True, tag="cross_cka"):
    run: str
    other: str

    def execute(self, workspace: Path) -> Made:
        cross_cka(self.run, self.other, **self.options, workspace=workspace)
        return Made()


class Sentence(Request, frozen=True, tag="sentence"):
    takes = ReuseOptions
    run: str  # or a series, each of whose runs decodes it
    text: str

    def execute(self, workspace: Path) -> Made:
        found = load(self.run, workspace)
        for run in found.states if isinstance(found, Series) else [found]:
            decode_sentence(run.id, self.text, **self.options, workspace=workspace)
        return Made()


ModelRequest = Profile | States | Conditions
NEW_RUNS: tuple[type[ModelRequest], ...] = (Profile, States, Conditions)
AnyRequest = ModelRequest | Import | Measures | LayerMap | CrossCka | Sentence
