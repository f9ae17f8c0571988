"""The commands that messages offer. Each runs as shown, or the message says what it needs."""

from pathlib import Path
from typing import Any, NamedTuple

from layerscope import catalog
from layerscope.data.builtin import SOURCES
from layerscope.errors import InputError, listing
from layerscope.options import ProfileOptions, StatesOptions
from layerscope.store.manifest import RunManifest, StatesManifest

_BUILT_IN = {"text": "sotu", "protein": "scope40", "image": "imagenette"}
_ITEMS = 1000


class Similar(NamedTuple):
    """A run of the same model on built-in data: the gallery's own data is not installed."""

    model: str
    data: str
    options: dict[str, Any]
    command: str


def similar(record: RunManifest) -> Similar:
    assert record.model
    model, data = catalog.short_name(record.model.name), _BUILT_IN[record.data.kind]
    kept = ("untrained", "shuffle", "unit", "layer", "control")
    options = {"limit": _ITEMS} | {
        name: record.given[name] for name in kept if name in record.given
    }
    if isinstance(record, StatesManifest) and record.layer is not None:
        options["layer"] = record.layer
    taken = StatesOptions if isinstance(record, StatesManifest) else ProfileOptions
    command = str(taken.of(options).command(record.kind, model, data))
    return Similar(model, data, options, command)


class LackingError(InputError):
    """A run lacks something that another command computes. A page offers that as a form."""

    def __init__(self, cause: str, remedy: str, arguments: list[str], options: dict[str, Any]):
        super().__init__(f"{cause} {remedy}")
        self.cause, self.arguments, self.options = cause, arguments, options


def lacking(
    record: RunManifest, cause: str, aim: str, *, in_gallery: bool, **changes: Any
) -> LackingError:
    """The remedy is a sentence that starts with `aim`, if the run itself can be had again."""
    if in_gallery and not record.given.get("tags_from"):  # no built-in data has such tags
        model, data, options, command = similar(record)
        cause += " A run of your own has all it needs."
        return LackingError(cause, f"One is: {command}", [record.kind, model, data], options)
    options = record.given | changes
    verb, *inputs = record.arguments
    named = inputs if verb == "import" else inputs[1:]
    beside = [*(options.get("validation") or ()), *(options.get("tags_from") or ())]
    named = [*named, *(word.split("=", 1)[-1] for word in beside)]
    files = [word for word in named if word not in (*SOURCES, "--items")]
    if absent := [word for word in files if not Path(word).expanduser().exists()]:
        cause += f" A new run needs the path of {listing(absent)} (not found)."
    remedy = f"{aim} with: {type(record.options).stored(options).command(*record.arguments)}"
    return LackingError(cause, remedy, record.arguments, options)
