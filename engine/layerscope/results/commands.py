"""The commands that messages offer. Each runs as shown, or the message says what it needs."""

from pathlib import Path
from typing import Any, NamedTuple

from layerscope import catalog
from layerscope.data.builtin import SOURCES
from layerscope.errors import listing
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


def again(record: RunManifest, aim: str, *, in_gallery: bool, **changes: Any) -> str:
    """How to get what a run lacks, as a sentence that starts with `aim` if that can be had."""
    given = record.given
    if in_gallery and not given.get("tags_from"):  # no built-in data has such tags
        return f"A run of your own has all it needs, such as: {similar(record).command}"
    command = type(record.options).stored(given | changes).command(*record.arguments)
    verb, *inputs = record.arguments
    data = inputs if verb == "import" else inputs[1:]
    beside = [*(given.get("validation") or ()), *(given.get("tags_from") or ())]
    data = [*data, *(word.split("=", 1)[-1] for word in beside)]
    files = [word for word in data if word not in (*SOURCES, "--items")]
    if absent := [word for word in files if not Path(word).expanduser().exists()]:
        return f"{aim} with this, giving the path of {listing(absent)} (not found): {command}"
    return f"{aim} with: {command}"
