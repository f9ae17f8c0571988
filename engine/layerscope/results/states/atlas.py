"""The map of a states run: where its tokens lie, their classes, and what a part of it holds."""

import numpy as np
import pandas as pd

from layerscope.analysis import regions
from layerscope.analysis.states import counts, paths
from layerscope.errors import InputError, listing
from layerscope.results.run import cached, latest
from layerscope.results.states import grammar, marks, names, sentences, tags, words
from layerscope.results.states.scope import Scope, counted, decoded
from layerscope.store import upgrade

FUNCTION, CONTENT = "Function words", "Content words"
_MAIN = "commonest "


def method(run: Scope) -> str:
    return "UMAP" if run.record.options.map == "umap" else "t-SNE"


def is_whole(run: Scope) -> bool:
    """Whether every token has a place. Otherwise a sample has."""
    return run.folder.has("token_places")


def has_clouds(run: Scope) -> bool:
    """Whether the tokens lie about their states, and so outline them."""
    return upgrade.has_clouds(run.table("token_map"))


def tokens(run: Scope) -> pd.DataFrame:
    """`piece`, `state`, `function`, `x` and `y`; and if `is_whole`, their places in the text."""

    def drawn() -> pd.DataFrame:
        if is_whole(run):
            table = decoded(run).join(run.table("token_places"))
        else:
            table = run.table("token_map")
            if run.validation:
                table = table[upgrade.held_out(table, counted(run, "states")["state"])]
        return table.iloc[regions.drawn(len(table))]

    return cached(run, "drawn", drawn)


def naming_order(run: Scope) -> pd.Series:
    """The states in the order in which a map names them: the user's own, then the most telling."""

    def order() -> pd.Series:
        telling = regions.most_telling(names.states(run))["state"]
        return telling.iloc[np.argsort(~telling.isin(list(run.marks())).to_numpy(), kind="stable")]

    return latest(run, "naming order", names.additions(run), order)


def finding(run: Scope) -> str:
    states = names.states(run)
    first = names.named(run, naming_order(run).to_frame(), "state", "kind")
    classes = first.loc[first["kind"] == "a class", "name"].head(2)
    such = " and ".join(f"“{name}”" for name in classes)
    sizes = f"{states['count'].sum():,} tokens lie in {len(states):,} states"
    return f"{sizes}, such as {such}." if such else f"{sizes}."


def colourings(run: Scope) -> dict[str, str]:
    """What `classes` takes, with a title for each."""
    found = (
        {"function": "Function or content"}
        if run.record.has_function_words
        else {"none": "One colour"}
    )
    found |= {_MAIN + title: f"Commonest tag: {title}" for title in tags.tagsets(run)}
    found |= {title: f"Aligned tag: {title}" for title in tags.tagsets(run)}
    return found | {"role": "Role", "kind": "Kind of state", "mark": "Your mark"}


def best_colouring(run: Scope) -> str:
    """Tags where the run has some."""
    tagsets = tags.tagsets(run)
    return _MAIN + tagsets[0] if tagsets else next(iter(colourings(run)))


def classes(run: Scope, colouring: str) -> pd.Series:
    """The class of each state, by its number; missing where it has none."""
    states, tagset = names.states(run).set_index("state"), colouring.removeprefix(_MAIN)
    if colouring in tags.tagsets(run):
        return tags.aligned(run)[colouring].reindex(states.index)
    if tagset in tags.tagsets(run):
        own = tags.shares(run).sort_values("count", ascending=False, kind="stable")
        own = own[own["tagset"] == tagset].drop_duplicates("state")
        return own[own["tag"] != ""].set_index("state")["tag"].reindex(states.index)
    if colouring == "function":
        return (states["function_share"] > 0.5).map({True: FUNCTION, False: CONTENT})
    if colouring == "none":
        return pd.Series("States", states.index)
    if colouring == "role":
        return grammar.role_of(run).map(grammar.titles(run)).reindex(states.index)
    if colouring in ("kind", "mark"):
        return states[colouring].mask(states[colouring] == "")
    raise InputError(f"There is no colouring '{colouring}'. Use {listing(colourings(run))}.")


def class_order(run: Scope, colouring: str) -> list[str]:
    """All that `classes` may give, in an order that the layers of a series share."""
    if (tagset := colouring.removeprefix(_MAIN)) in tags.tagsets(run):
        return list(tags.commonest_first(run, tagset))
    fixed = {"function": (CONTENT, FUNCTION), "kind": names.KINDS, "mark": marks.CATEGORIES}
    return list(fixed.get(colouring, ["States"]))


def of_word(run: Scope, text: str) -> np.ndarray:
    """For each token, whether it is a piece of this word."""
    drawn, pieces = tokens(run), words.spelling(run, text)
    folded = cached(run, "drawn folded", lambda: counts.fold(drawn["piece"]))
    if len(pieces) == 1:
        return folded.isin([pieces[0], f"-{pieces[0]}"]).to_numpy()
    if not (is_whole(run) and pieces):
        found = words.states_of(run, text).set_index(["state", "piece"]).index
        return pd.MultiIndex.from_arrays([drawn["state"], folded]).isin(found)
    corpus = run.table("pieces")
    starts = paths.starts(corpus.assign(piece=counts.fold(corpus["piece"])), pieces, "piece")
    return drawn.index.isin((starts[:, None] + np.arange(len(pieces))).ravel())


def search(run: Scope, text: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The states that a number, a name or a word stands for, best first, and their tokens [N]."""
    found, own = words.ranked(run, search=text), words.states_of(run, text)
    exact = words.called(found, text)
    found = exact if len(exact) else found
    is_number = text.isdecimal() and int(text) in found["state"].to_numpy()
    if not is_number and found["state"].head(1).isin(own["state"]).any():
        return names.named(run, own), of_word(run, text)
    return found, tokens(run)["state"].isin(found["state"]).to_numpy()


def catchable(run: Scope) -> pd.DataFrame:
    """What a lasso catches, in any scope: the tokens if `is_whole`, and otherwise the states.

    They are in order of state and place, so that a mask over them has long runs and packs small.
    """

    def ordered() -> pd.DataFrame:
        table = run.table("state_map")
        if is_whole(run):
            own = run.table("pieces")[["piece", "state", "sentence", "function", "validation"]]
            table = own.join(run.table("token_places"))
        return table.sort_values(["state", "x"], kind="stable")

    return cached(run.scope(), "catchable", ordered)


def inside(run: Scope, outline: np.ndarray) -> np.ndarray:
    """Whether each of `catchable` is in the scope and lies in a polygon [corners, 2]."""
    points = catchable(run)
    found = regions.inside(points[["x", "y"]].to_numpy(), outline)
    return found & points["validation"].to_numpy() if run.validation and is_whole(run) else found


def contents(run: Scope, held: np.ndarray) -> dict[str, pd.DataFrame]:
    """The `rows` that a mask over `catchable` holds, and their `words`, `states` and `tags`.

    If the map is whole, the rows are its tokens, with their tags and sentences. Otherwise they
    are the words of its states, which say more than a few sampled tokens would.
    """
    own = catchable(run)[held].sort_index()
    if is_whole(run):
        own = own[own["validation"]] if run.validation else own
        tagged = counts.first_tags(run.table("words")).reindex(own.index)
        rows = names.named(run, own[["piece", "state", "x", "y"]]).assign(count=1).join(tagged)
        rows = sentences.with_text(run, rows.assign(sentence=own["sentence"]))
        states = names.named(run, own["state"].value_counts().reset_index())
        tagged = tagged.rename(columns=lambda name: name.removeprefix("tag:"))
        tagged = tagged.melt(var_name="tagset", value_name="tag").dropna().assign(count=1)
    else:
        states, rows, tagged = names.states(run), counted(run, "state_words"), tags.shares(run)
        states = states[states["state"].isin(own["state"])]
        rows = names.named(run, rows[rows["state"].isin(states["state"])])
        tagged = tagged[tagged["state"].isin(states["state"])]
    listed = rows.groupby("piece")["count"].sum().sort_values(ascending=False, kind="stable")
    return {
        "rows": rows,
        "words": listed.reset_index(),
        "states": states[["state", "name", "mark", "count"]],
        "tags": regions.tag_shares(tagged),
    }
