"""What a page may ask of the worker. Each request is checked when it is made, and runs itself."""

from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

from layerscope.errors import InputError
from layerscope.options import DeviceOptions, Options, ProfileOptions, ReuseOptions, StatesOptions
from layerscope.pipelines.profile.cross_cka import cross_cka
from layerscope.pipelines.profile.layer_map import layer_map
from layerscope.pipelines.profile.run import profile
from layerscope.pipelines.states.ground import decode_sentence
from layerscope.pipelines.states.run import induce_conditions, induce_states


class Made(NamedTuple):
    run: str | None = None  # the id of what there is to open
    message: str = ""


class Request(Struct, frozen=True, kw_only=True, array_like=True):
    """Stored as [tag, arguments..., options]."""

    takes: ClassVar[type[Options]] = DeviceOptions
    options: dict[str, Any] = {}  # the fields of `takes` that are not left to their defaults

    def __post_init__(self) -> None:
        if self.options.get("trust_remote_code"):
            raise InputError("A job never runs remote code. Use the command line for this model.")
        self.takes.of(self.options)

    def execute(self, workspace: Path) -> Made:
        raise NotImplementedError


class NewRun(Request, frozen=True):
    """What the form of New run sends."""

    title: ClassVar[str]
    model: str
    data: str

    def command(self) -> str:
        words = (self.__struct_config__.tag, self.model, self.data)
        return self.takes.of(self.options).command(*words)


class Profile(NewRun, frozen=True, tag="profile"):
    """How the items' intrinsic dimension and neighbours change from layer to layer."""

    title, takes = "Layer geometry", ProfileOptions

    def execute(self, workspace: Path) -> Made:
        return Made(profile(self.model, self.data, **self.options, workspace=workspace).id)


class States(NewRun, frozen=True, tag="states"):
    """Groups the tokens of one layer into states that can be read as word lists."""

    title, takes = "Latent states", StatesOptions

    def execute(self, workspace: Path) -> Made:
        return Made(induce_states(self.model, self.data, **self.options, workspace=workspace).id)


class Conditions(NewRun, frozen=True, tag="conditions"):
    """States of the first and the last layer, beside positional and random controls."""

    title, takes = "States in four conditions", StatesOptions

    def execute(self, workspace: Path) -> Made:
        series = induce_conditions(self.model, self.data, **self.options, workspace=workspace)
        return Made(series.runs[-1].id, " ".join(series.notes))


class LayerMap(Request, frozen=True, tag="layer_map"):
    run: str
    layer: int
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
    run: str
    text: str

    def execute(self, workspace: Path) -> Made:
        decode_sentence(self.run, self.text, **self.options, workspace=workspace)
        return Made()


NEW_RUNS: tuple[type[NewRun], ...] = (Profile, States, Conditions)
AnyRequest = Profile | States | Conditions | LayerMap | CrossCka | Sentence
