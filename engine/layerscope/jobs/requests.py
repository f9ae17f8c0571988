"""What a page may ask of the worker. Each request is checked when it is made, and runs itself."""

from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

from layerscope.api.additions import cross_cka, decode_sentence, layer_map, measure, swap
from layerscope.api.runs import import_arrays, induce_conditions, induce_states, profile
from layerscope.errors import InputError
from layerscope.options import (
    ConditionsOptions,
    DeviceOptions,
    GeometryOptions,
    MeasureOptions,
    Options,
    ProfileOptions,
    ReuseOptions,
    StatesOptions,
    unflagged,
)
from layerscope.pipelines.profile import run as profiling
from layerscope.pipelines.profile.plan import plan_import
from layerscope.pipelines.states import run as inducing
from layerscope.pipelines.vectors.sentences import tag_source
from layerscope.results.library import load, profile_run
from layerscope.results.profile import islands
from layerscope.results.run import Stored, remarks


class Outcome(NamedTuple):
    run: str | None = None  # the id of what there is to open
    message: str = ""

    @classmethod
    def of(cls, result: Stored) -> "Outcome":
        """A series' own notes say which of its runs failed."""
        return cls(
            result.id, " ".join(result.notes if result.kind == "series" else remarks(result))
        )


class Request(Struct, frozen=True, kw_only=True, array_like=True):
    """Stored as [tag, arguments..., options]."""

    takes: ClassVar[type[Options]] = DeviceOptions
    # The keywords of its function: `each`, and the fields of `takes` that are not at a default.
    options: dict[str, Any] = {}

    def __post_init__(self) -> None:
        varied = map(unflagged, self.each)
        if self.options.get("trust_remote_code") or "trust_remote_code" in varied:
            raise InputError("A job never runs remote code. Use the command line for this model.")
        self.chosen()

    @property
    def each(self) -> dict[str, list[Any]]:
        return dict(self.options.get("each") or {})

    def chosen(self, **changes: Any) -> Any:
        return self.takes.of({n: v for n, v in self.options.items() if n != "each"} | changes)

    def execute(self, workspace: Path) -> Outcome:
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
        verb = str(self.__struct_config__.tag)
        each = {unflagged(name): values for name, values in self.each.items()}
        return str(self.chosen().command(verb, self.model, self.data, each=each))

    def check(self, workspace: Path) -> None:
        options = self.chosen(workspace=workspace)
        if options.spacy:  # tagging is the worker's task, so the tags' columns are not there yet
            tag_source(options)
            options = self.chosen(workspace=workspace, spacy=None, label=None, exclude_same=None)
        self._plan(options).check_name()

    def _plan(self, options: Any) -> Any:
        raise NotImplementedError


class Profile(OfModel, frozen=True, tag="profile"):
    """Which layer should I use? The dimension and the neighbours at every depth."""

    title, takes = "Layer geometry", ProfileOptions

    def _plan(self, options: Any) -> Any:
        return profiling.planned(self.model, self.data, options, self.each)

    def execute(self, workspace: Path) -> Outcome:
        return Outcome.of(profile(self.model, self.data, **self.options, workspace=workspace))


class States(OfModel, frozen=True, tag="states"):
    """What does it group, and what follows what? States that read as word lists."""

    title, takes = "Latent states", StatesOptions

    def _plan(self, options: Any) -> Any:
        return inducing.planned(self.model, self.data, options, self.each)

    def execute(self, workspace: Path) -> Outcome:
        return Outcome.of(induce_states(self.model, self.data, **self.options, workspace=workspace))


class Conditions(OfModel, frozen=True, tag="conditions"):
    """Is it more than chance? The first and last layer, beside Fu and Lapata's controls."""

    title, takes = "States and their controls", ConditionsOptions

    def _plan(self, options: Any) -> Any:
        return inducing.plan_conditions(self.model, self.data, options)

    def execute(self, workspace: Path) -> Outcome:
        return Outcome.of(
            induce_conditions(self.model, self.data, **self.options, workspace=workspace)
        )


class Import(NewRun, frozen=True, tag="import"):
    title, takes = Profile.title, GeometryOptions
    data: str
    items: str | None

    def command(self) -> str:
        items = ["--items", self.items] if self.items else []
        return str(self.chosen().command("import", self.data, *items))

    def check(self, workspace: Path) -> None:
        plan_import(self.data, self.items, self.chosen(workspace=workspace)).check_name()

    def execute(self, workspace: Path) -> Outcome:
        return Outcome.of(import_arrays(self.data, self.items, **self.options, workspace=workspace))


class Measures(Request, frozen=True, tag="measures"):
    takes = MeasureOptions
    run: str

    def execute(self, workspace: Path) -> Outcome:
        measure(self.run, **self.options, workspace=workspace)
        return Outcome()


class LayerMap(Request, frozen=True, tag="layer_map"):
    """By t-SNE."""

    run: str
    layer: int | str

    def execute(self, workspace: Path) -> Outcome:
        layer_map(self.run, self.layer, **self.options, workspace=workspace)
        return Outcome()


class Islands(Request, frozen=True, tag="islands"):
    """The map and the groups of every layer."""

    run: str

    def execute(self, workspace: Path) -> Outcome:
        islands.make(profile_run(self.run, workspace))
        return Outcome()


class CrossCka(Request, frozen=True, tag="cross_cka"):
    run: str
    other: str

    def execute(self, workspace: Path) -> Outcome:
        cross_cka(self.run, self.other, **self.options, workspace=workspace)
        return Outcome()


class Sentence(Request, frozen=True, tag="sentence"):
    takes = ReuseOptions
    run: str  # or a series, each of whose runs decodes it
    text: str

    def execute(self, workspace: Path) -> Outcome:
        found = load(self.run, workspace)
        for run in found.runs:
            decode_sentence(run.id, self.text, **self.options, workspace=workspace)
        return Outcome()


class Swap(Request, frozen=True, tag="swap"):
    takes = ReuseOptions
    run: str
    text: str
    at: int
    to: str

    def execute(self, workspace: Path) -> Outcome:
        swap(self.run, self.text, at=self.at, to=self.to, **self.options, workspace=workspace)
        return Outcome()


ModelRequest = Profile | States | Conditions
NEW_RUNS: tuple[type[ModelRequest], ...] = (Profile, States, Conditions)
AnyRequest = ModelRequest | Import | Measures | LayerMap | Islands | CrossCka | Sentence | Swap


def of_command(arguments: list[str], options: dict[str, Any]) -> ModelRequest | Import:
    """From what a run or a series has stored of its command."""
    verb, *inputs = arguments
    if verb == "import":
        return Import(inputs[0], inputs[-1] if "--items" in inputs else None, options=options)
    request = next(each for each in NEW_RUNS if each.__struct_config__.tag == verb)
    return request(inputs[0], inputs[1], options=options)
