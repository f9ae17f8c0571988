"""What happened to the items on their way into the model: counted by shard, told once."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from layerscope.errors import InputError, counted
from layerscope.store.manifest import Cut

if TYPE_CHECKING:
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model

_MANY_UNKNOWN, _TOO_MANY_UNKNOWN = 0.2, 0.9  # shares of the tokens


def encoding_facts(model: "Model", encoded: Sequence["Encoded"]) -> dict[str, Any]:
    """JSON, to store with a shard."""
    counts = Counter(mark for item in encoded for mark in item.marks)
    counts["read"] = sum(bool(item.real) for item in encoded)
    counts["cut"] = sum(item.cut for item in encoded if item.real)
    counts["unknown"] = sum(item.unknown for item in encoded)
    counts["tokens"] = sum(len(item.real) for item in encoded)
    counts["empty"] = len(encoded) - counts["read"] - counts["short"]
    encoder = model.encoder
    window = encoder.window and encoder.window.size
    return {"counts": counts, "limit": encoder.limit, "window": window, "notes": list(model.notes)}


def total_counts(facts: Sequence[dict[str, Any]]) -> Counter[str]:
    """Over the facts of all shards."""
    return sum((Counter(each["counts"]) for each in facts), Counter[str]())


def cut_items(facts: Sequence[dict[str, Any]]) -> Cut:
    counts = total_counts(facts)
    return Cut(items=counts["cut"], of=counts["read"], limit=facts[0]["limit"])


def encoding_notes(facts: Sequence[dict[str, Any]], kind: str) -> list[str]:
    """Data that the model cannot read is refused. No note holds a path or an item's text."""
    counts, limit, window = total_counts(facts), facts[0]["limit"], facts[0]["window"]
    unit = "residue" if kind == "protein" else "token"
    as_x = ", read as X" if kind == "protein" else ""
    texts = {
        "cut": f"Cut {{}} to the limit of {limit} tokens.",
        "unknown": f"The model's vocabulary lacks {{}}{as_x}.",
        "empty": "Skipped {} in which the model finds no token.",
        "short": f"Skipped {{}} shorter than the window of {window} {unit}s.",
        "huge": "In {}, a token whose vector is huge, usually the first, is left out of the mean.",
        "templated": "Found the markers of a chat template in {}, and read them as plain text. "
        "Give the turns without the template.",
        "answered": "The assistant has the last turn in {}. There, --pool last reads the position "
        "from which that turn is predicted.",
    }
    notes = list(facts[0]["notes"]) + [
        text.format(counted(counts[name], unit if name == "unknown" else "item"))
        for name, text in texts.items()
        if counts[name]
    ]
    if counts["short"] and not counts["tokens"]:
        raise InputError(f"No item has {window} {unit}s. Use longer items or a smaller --window.")
    share = counts["unknown"] / max(1, counts["tokens"])
    said = f"{share:.0%} of the {unit}s are unknown to the model, which reads them all alike."
    if share >= _TOO_MANY_UNKNOWN:
        raise InputError(f"{said} Choose a model for this language or alphabet.")
    if share >= _MANY_UNKNOWN:
        notes.append(f"{said} It may not suit this data.")
    return notes
