"""What happened to the items on their way into the model: counted by shard, told once."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from layerscope.errors import InputError, counted

if TYPE_CHECKING:
    from layerscope.models.encoders import Encoded
    from layerscope.models.loading import Model

_MANY_UNKNOWN, _TOO_MANY_UNKNOWN = 0.2, 0.9  # shares of the tokens


def encoding_facts(model: "Model", encoded: Sequence["Encoded"]) -> dict[str, Any]:
    """JSON, to store with a shard."""
    counts = Counter(mark for item in encoded for mark in item.marks)
    counts["cut"] = sum(item.cut for item in encoded)
    counts["unknown"] = sum(item.unknown for item in encoded)
    counts["tokens"] = sum(len(item.real) for item in encoded)
    counts["empty"] = sum(not item.real for item in encoded) - counts["short"]
    encoder = model.encoder
    window = encoder.window and encoder.window.size
    return {"counts": counts, "limit": encoder.limit, "window": window, "notes": list(model.notes)}


def encoding_notes(facts: Sequence[dict[str, Any]], kind: str) -> list[str]:
    """Over the facts of all shards. Data that the model cannot read is refused."""
    counts = sum((Counter(each["counts"]) for each in facts), Counter[str]())
    unit = "residue" if kind == "protein" else "token"
    limit, window = facts[0]["limit"], facts[0].get("window")
    lacking = "Read {} that the model lacks as X." if kind == "protein" else None
    texts = {
        "cut": f"Cut {{}} to the limit of {limit} tokens.",
        "unknown": lacking or "The model's vocabulary lacks {}.",
        "empty": "Skipped {} in which the model finds no token.",
        "short": f"Skipped {{}} shorter than the window of {window} {unit}s.",
        "templated": "Found the markers of a chat template in {}, and read them as plain text. "
        "Give the turns without the template, and pass --chat.",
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
    counted_all = all("tokens" in each["counts"] for each in facts)
    share = counts["unknown"] / counts["tokens"] if counted_all and counts["tokens"] else 0
    said = f"{share:.0%} of the {unit}s are unknown to the model, which reads them all alike."
    if share >= _TOO_MANY_UNKNOWN:
        raise InputError(f"{said} Choose a model for this language or alphabet.")
    return notes + [f"{said} It may not suit this data."] * (share >= _MANY_UNKNOWN)
