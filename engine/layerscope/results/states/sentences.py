"""What a states run shows of its decoded sentences or chains. A slim copy has none."""

import numpy as np
import pandas as pd

from layerscope.analysis.states import counts, paths, residues
from layerscope.results.states.scope import Scope, decoded, is_text
from layerscope.store import typed as stored
from layerscope.store.folder import finished

_MOST_SHARING = 10
_MOST_PROTEINS = 12


def has_logos(run: Scope) -> bool:
    return not is_text(run) and (run.has("pieces") or run.has("logos"))


def texts(run: Scope, holding: str = "") -> pd.Series:
    """The sentences that hold a word or phrase, by their numbers."""
    found = decoded(run, "sentences")["text"]
    return found[found.str.contains(holding, case=False, regex=False)] if holding else found


def with_text(run: Scope, pieces: pd.DataFrame) -> pd.DataFrame:
    return pieces.assign(text=run.table("sentences")["text"].iloc[pieces["sentence"]].to_numpy())


def concordance(run: Scope, state: int, most: int = 8, piece: str | None = None) -> pd.DataFrame:
    """A state's typical tokens, and half as many borderline ones, in their sentences' `text`.

    A token is typical if its word and its neighbours' states nearly always lead to this state.
    """
    pieces, own = run.table("pieces"), decoded(run)
    fit = run.scope().kept("typicality", lambda: paths.typicality(pieces))
    own = own[own["state"] == state]
    own = with_text(run, own.assign(fit=fit[own.index], word=counts.fold(own["piece"])))
    own = own[own["word"] == piece] if piece else own
    own = own.sort_values("fit", ascending=False, kind="stable").drop_duplicates("text")
    own["next"] = pieces["piece"].shift(-1)[own.index]
    cut = max(most, len(own) * 2 // 3)

    def varied(rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """Each word has its turn before any has a second."""
        turn = rows.groupby("word").cumcount() + 9 * rows.groupby(["word", "next"]).cumcount()
        return rows.iloc[np.argsort(turn.to_numpy(), kind="stable")[:count]]

    typical = varied(own[:cut], most).assign(group="typical")
    borderline = varied(own[cut:][::-1], most // 2).assign(group="borderline")
    return pd.concat([typical, borderline]).drop(columns=["word", "next"])


def examples(run: Scope, path: list[int], most: int) -> pd.DataFrame:
    """Sentences that go through a path, each with other words, and its characters in each."""
    pieces = decoded(run)
    starts = paths.starts(pieces, path)
    found = pieces.iloc[starts].assign(end=pieces["end"].to_numpy()[starts + len(path) - 1])
    found = with_text(run, found)
    spans = zip(found["text"], found["start"], found["end"], strict=True)
    filling = pd.Series([text[a:b].lower() for text, a, b in spans], found.index, dtype="str")
    common = filling.groupby(filling).transform("size")
    order = pd.DataFrame({"turn": filling.groupby(filling).cumcount(), "rarity": -common})
    return found.loc[order.sort_values(["turn", "rarity"]).index[:most]]


def sharing(run: Scope, path: list[int], skip: int | None) -> pd.DataFrame:
    """The sentences that share the longest stretch of a path, and its characters in each."""
    pieces = run.table("pieces")
    found = paths.shared_stretches(pieces, path, _MOST_SHARING, skip)
    return with_text(run, found).assign(
        start=pieces["start"].to_numpy()[found["last"] - found["length"] + 1],
        end=pieces["end"].to_numpy()[found["last"]],
    )


def pieces_of(run: Scope, sentence: int | str) -> pd.DataFrame | None:
    """Of a corpus sentence by its number, or of a typed one once a job has decoded it."""
    if isinstance(sentence, str):
        side = finished(stored.path(run.folder, sentence))
        return side.table("pieces") if side else None
    pieces = run.table("pieces")
    first, after = np.searchsorted(pieces["sentence"].to_numpy(), [sentence, sentence + 1])
    return pieces.iloc[first:after]


def typed_notes(run: Scope, text: str) -> list[str]:
    """What was cut from a typed sentence, or left out."""
    side = finished(stored.path(run.folder, text))
    return side.record.notes if side else []


def logo(run: Scope, state: int) -> pd.DataFrame:
    """A protein state's sequence logo: the `bits` of each `residue` at each `offset`."""
    if run.has("logos"):  # of all chains, in a copy that has none
        own = run.table("logos").query("state == @state")
        return own.drop(columns="state").reset_index(drop=True)
    return residues.logo(decoded(run), state)


def places(run: Scope, state: int) -> pd.DataFrame:
    """Each residue of the proteins that take a state most, with its first `tag`."""
    return residues.places(decoded(run), run.table("words"), state, _MOST_PROTEINS)
