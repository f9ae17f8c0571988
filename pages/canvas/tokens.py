"""The map of a states run. Its points are the tokens and then the states."""

from typing import Any

import numpy as np
import pandas as pd

from layerscope.analysis import regions
from layerscope.charts import style
from layerscope.results.colours import Legend
from layerscope.results.states.atlas import CONTENT, FUNCTION, Atlas
from pages.canvas import plane
from pages.canvas.mount import Message, mount, pack
from pages.canvas.states import described
from pages.widgets import view


def _plane(atlas: Atlas, states: pd.DataFrame, owner: np.ndarray) -> bytes:
    """Where its tokens are too few to outline it, a state is a circle."""
    places = np.concatenate([each[["x", "y"]].to_numpy() for each in (atlas.tokens, states)])
    largest = np.clip(300 / np.sqrt(len(states)), 8, 15)
    sizes = 1.2 + largest * np.sqrt(states["count"].to_numpy() / states["count"].max())
    return pack(
        **plane.located(places[None]),
        stops=[{"layer": 0, "id": None, "heading": f"{atlas.run.map_name} of the states"}],
        sizes=(sizes * (not atlas.is_placed)).astype(np.float32),
        owner=(owner + len(atlas.tokens)).astype(np.uint32),
    )


def _texts(atlas: Atlas) -> bytes:
    tokens = atlas.tokens
    if atlas.is_whole:
        line, used = pd.factorize(tokens["sentence"])
        texts, start, end = (
            atlas.run.table("sentences")["text"].iloc[used],
            tokens["start"],
            tokens["end"],
        )
    else:
        line, texts = pd.factorize(tokens["piece"])
        start, end = 0 * line, tokens["piece"].str.len()
    spans = {"line": line, "start": start, "end": end}
    return pack(
        **plane.strings("text", texts), **{n: np.asarray(s, np.uint32) for n, s in spans.items()}
    )


def _paint(atlas: Atlas, codes: np.ndarray, colouring: str, legend: Legend) -> bytes:
    if colouring == "function":  # a token has its own class, whatever most of its state's have
        names = [entry["name"] for entry in legend]
        own = np.where(atlas.tokens["function"], names.index(FUNCTION), names.index(CONTENT))
        codes[: len(own)] = own
    return pack(codes=codes)


def _names(atlas: Atlas, states: pd.DataFrame) -> bytes:
    telling = regions.most_telling(states).index
    is_own = telling.isin(list(atlas.run.marks()))
    order = states.index.get_indexer(telling[np.argsort(~is_own, kind="stable")])
    sizes = np.select([np.arange(len(order)) < n for n in (12, 60)], [15, 13], 12)
    words = states["label"].iloc[order].tolist()
    return pack(
        stops=[
            {
                "points": (order + len(atlas.tokens)).tolist(),
                "words": words,
                "sizes": sizes.tolist(),
            }
        ],
        **plane.strings(
            "head", states["name"] + "\n" + states["facts"] + "\n" + states["top_words"]
        ),
    )


def _caption(atlas: Atlas, states: int) -> str:
    tokens = style.sampled(len(atlas.tokens), atlas.total, "tokens")
    sample = " (a random sample)" * (len(atlas.tokens) < atlas.total)
    if not atlas.is_placed:
        return (
            f"Circles are {states:,} states, sized by frequency. Dots are {tokens}{sample}: "
            "this run holds the places of no more."
        )
    return (
        f"Dots are {tokens}{sample}, in {states:,} states. Only the states are mapped. A token "
        "lies in its state's cloud, on the side of the nearby states that it is most like."
    )


def show(atlas: Atlas, colouring: str, state: int, word: str, outline: np.ndarray | None) -> None:
    """Lit are the points in the `outline`, or else the tokens and states of the `word`."""
    run, tokens = atlas.run, atlas.tokens
    states, legend = described(run, atlas.validation, colouring)

    def kept(name: str, make: Any) -> Any:
        return run.kept(("canvas", name, atlas.validation), make)

    owner = kept("owner", lambda: states.index.get_indexer(np.r_[tokens["state"], states.index]))
    lit = None
    if outline is not None:
        lit = np.r_[atlas.inside(outline), states.index.isin(atlas.states_inside(outline)["state"])]
    elif word:
        found = run.states_of(word, atlas.validation)["state"]
        lit = np.r_[atlas.of_word(word), states.index.isin(found)]

    def chosen(message: Message) -> None:
        plane.note(message)
        if "chosen" in message:
            view.put(state=states.index[message["chosen"] - len(tokens)], lasso=None)

    is_free = outline is None
    shown = {
        "title": f"{run.name}: state map" + ", validation only" * atlas.validation,
        "subject": run.id,
        "caption": _caption(atlas, len(states)),
        "how": plane.HOW,
        "legend": legend,
        "only": plane.isolated(legend),
        "stop": 0,
        "chosen": len(tokens) + states.index.get_loc(state) if is_free else None,
        "tracks": [[states.loc[state, ["x", "y"]].astype(float).tolist()]] * is_free,
        "spokes": [],
        "lit": plane.bits(lit),
        "outline": None if outline is None else {"stop": 0, "corners": outline.tolist()},
    }
    parts = {
        "plane": kept("plane", lambda: _plane(atlas, states, owner)),
        "texts": kept("texts", lambda: _texts(atlas)),
        "paint": _paint(atlas, states["code"].to_numpy()[owner], colouring, legend),
        "names": _names(atlas, states),
    }
    mount("map", shown, chosen, **parts)
