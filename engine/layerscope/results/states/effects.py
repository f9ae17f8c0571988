"""What a state does in the model: its predictions, its raw mean, and the swaps that were tried."""

import numpy as np
import pandas as pd

from layerscope.errors import InputError, listing
from layerscope.results import commands
from layerscope.results.run import arrays_of, require
from layerscope.results.states import names, steps, words
from layerscope.results.states.scope import Scope, checked
from layerscope.store import typed
from layerscope.store.folder import Folder, finished
from layerscope.store.manifest import SwapManifest

NO_STATE = "none"  # as a swap's target: the mean of all tokens


def predictions(run: Scope, state: int) -> pd.DataFrame:
    """The next pieces that a state promotes most: their `probability` after its tokens, and its
    `lift` over that after any token. `attrs["tokens"]` says how many tokens were averaged."""
    _require_head(run, "predictions")
    if run.record.head != "causal":
        raise InputError(
            "A masked model has no next token, so its states have no predictions. Use a causal "
            "model, or `layerscope swap` to see what fills a mask."
        )
    table = run.table("predictions")
    own = table[table["state"] == checked(run, state)].reset_index(drop=True)
    found = own[["piece", "probability", "lift"]]
    found.attrs["tokens"] = int(own["tokens"][0]) if len(own) else 0
    return found


def raw_means(run: Scope) -> dict[str, np.ndarray]:
    """The `vectors` of the `states` that have a mean, with their `names` and numbers of `tokens`;
    the `overall` mean; and the `layer`."""
    _require_current(run, "raw means")
    stored = arrays_of(run, "raw_means")
    states = np.flatnonzero(stored["tokens"])
    return {
        "vectors": stored["vectors"][states],
        "states": states,
        "names": np.array(names.named(run, pd.DataFrame({"state": states}))["name"].tolist()),
        "tokens": stored["tokens"][states],
        "overall": stored["overall"],
        "layer": np.array(run.layer),
    }


def require_swaps(run: Scope) -> None:
    _require_head(run, "swaps")
    require(run, "raw_means", "state_model")


def _require_current(run: Scope, what: str) -> None:
    if run.layer is None:
        raise InputError(
            f"A control's vectors are not the model's, so it has no {what}. Use a run of a layer."
        )
    if run.record.head is None:
        cause = f"This run is from before states had {what}."
        raise commands.lacking(run.record, cause, "Compute it anew", in_gallery=run.in_gallery)


def _require_head(run: Scope, what: str) -> None:
    _require_current(run, what)
    if run.record.head == "none":
        raise InputError(
            f"This run's model has no trained language-model head, so it has no {what}. Use a "
            "causal or masked language model, such as distilgpt2 or bert."
        )


def movable(run: Scope, pieces: pd.DataFrame) -> list[int]:
    """The numbers of a sentence's tokens that can be swapped. A masked model needs its mask."""
    numbers = np.arange(1, len(pieces) + 1)
    if run.record.head == "causal":
        return list(numbers.tolist())
    masks = typed.masks(pieces["text"].iloc[0])
    is_mask = [span in masks for span in zip(pieces["start"], pieces["end"], strict=True)]
    return list(numbers[np.logical_not(is_mask)].tolist()) if sum(is_mask) == 1 else []


def targets(run: Scope, state: int) -> dict[str, str]:
    """Where a token of this state can go, by what `target` reads: the nearest states first."""
    table = names.states(run.scope()).set_index("state")
    order = dict.fromkeys([*steps.nearest(run, state)["state"], *table.index])
    tokens, about = arrays_of(run, "raw_means")["tokens"], table["name"].to_dict()
    found = {
        str(each): f"{about[each]} ({each})" for each in order if tokens[each] and each != state
    }
    return found | {NO_STATE: "None: the mean of all tokens"}


def target(run: Scope, to: int | str) -> int | None:
    """The state of that number or name."""
    text = str(to).strip()
    if text.lower() == NO_STATE:
        return None
    if not isinstance(to, str) or (text.isdecimal() and len(text) < 9):
        return checked(run, int(to))
    found = words.called(names.states(run.scope()), text)["state"].tolist()
    if len(found) != 1:
        cause = f"States {listing(map(str, found))} are" if found else "No state is"
        raise InputError(
            f"{cause} called '{text:.60}'. Give --to a state's number or whole name, as "
            f"`layerscope show` prints them, or {NO_STATE}."
        )
    return int(found[0])


def swapped(run: Scope, text: str, at: int | str, to: int | None) -> pd.DataFrame | None:
    """A swap that has been computed."""
    side = finished(typed.swap_path(run.folder, text, at, to))
    return swap_table(run, side) if side else None


def swap_table(run: Scope, side: Folder) -> pd.DataFrame:
    """`piece`, `before`, `after` and `control`. Its `attrs` say what was moved where."""
    table, done = side.table("swap"), side.record_of(SwapManifest)

    def name(state: int) -> str:
        return str(names.named(run, pd.DataFrame({"state": [state]}))["name"][0])

    table.attrs = {
        "run": run.id,
        "layer": run.layer,
        "token": done.token,
        "piece": done.piece,
        "from": done.source,
        "from_name": name(done.source),
        "to": done.target,
        "to_name": "the mean of all tokens" if done.target is None else name(done.target),
        "continuations": done.continuations,
        "notes": done.notes,
    }
    return table


def finding(swap: pd.DataFrame) -> str:
    """A swap in words: the move, and the likeliest piece each way."""
    about, table = swap.attrs, swap.set_index("piece")
    before, after, control = (f"“{table[w].idxmax()}” ({table[w].max():.0%})" for w in table)
    likeliest = "next piece" if about["continuations"] else "filling"
    move = f"moves from “{about['from_name']}” to “{about['to_name']}”"
    if about["from"] == about["to"]:
        move = f"takes the mean of its own state, “{about['to_name']}”"
    return (
        f"“{about['piece']}” {move}. The "
        f"likeliest {likeliest} was {before} and is now {after}; after a random step, {control}."
    )
