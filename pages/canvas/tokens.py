"""The map of a states run. Its points are the tokens and then the states."""

from typing import Any

import numpy as np
import pandas as pd

from layerscope.results import look
from layerscope.results.colours import Legend
from layerscope.results.states import atlas, words
from layerscope.results.states.run import StatesRun
from pages.canvas import plane
from pages.canvas.mount import Message, mount, pack
from pages.canvas.states import described
from pages.widgets import view


def _plane(run: StatesRun, states: pd.DataFrame, owner: np.ndarray) -> bytes:
    """Where its tokens are too few to outline it, a state is a circle."""
    places = np.concatenate([each[["x", "y"]].to_numpy() for each in (atlas.tokens(run), states)])
    largest = np.clip(300 / np.sqrt(len(states)), 8, 15)
    sizes = 1.2 + largest * np.sqrt(states["count"].to_numpy() / states["count"].max())
    return pack(
        **plane.located(places[None]),
        stops=[{"layer": 0, "id": None, "heading": f"{atlas.method(run)} of the states"}],
        sizes=np.where(atlas.has_clouds(run), 0, sizes).astype(np.float32),
        owner=(owner + len(atlas.tokens(run))).astype(np.uint32),
    )


def _texts(run: StatesRun) -> bytes:
    tokens = atlas.tokens(run)
    if atlas.is_whole(run):
        line, used = pd.factorize(tokens["sentence"])
        texts = run.table("sentences")["text"].iloc[used]
        start, end = tokens["start"], tokens["end"]
    else:
        line, texts = pd.factorize(tokens["piece"])
        start, end = np.zeros_like(line), tokens["piece"].str.len()
    spans = {"line": line, "start": start, "end": end}
    return pack(
        **plane.strings("text", texts), **{n: np.asarray(s, np.uint32) for n, s in spans.items()}
    )


def _paint(run: StatesRun, codes: np.ndarray, colouring: str, legend: Legend) -> bytes:
    if colouring == "function":  # a token has its own class, whatever most of its state's have
        names = [entry["name"] for entry in legend]
        own = np.where(
            atlas.tokens(run)["function"], names.index(atlas.FUNCTION), names.index(atlas.CONTENT)
        )
        codes[: len(own)] = own
    return pack(codes=codes)


def _names(run: StatesRun, states: pd.DataFrame) -> bytes:
    order = states.index.get_indexer(pd.Index(atlas.naming_order(run)))
    sizes = np.select([np.arange(len(order)) < n for n in (12, 60)], [15, 13], 12)
    return pack(
        stops=[
            {
                "points": (order + len(atlas.tokens(run))).tolist(),
                "words": states["label"].iloc[order].tolist(),
                "sizes": sizes.tolist(),
            }
        ],
        **plane.strings(
            "head", states["name"] + "\n" + states["facts"] + "\n" + states["top_words"]
        ),
    )


def _caption(run: StatesRun, states: int, total: int) -> str:
    drawn = len(atlas.tokens(run))
    tokens = look.sampled(drawn, total, "tokens")
    sample = " (a random sample)" if drawn < total else ""
    if not atlas.has_clouds(run):
        return (
            f"Circles are {states:,} states, sized by frequency. Dots are {tokens}{sample}: "
            "this run holds the places of no more."
        )
    return (
        f"Dots are {tokens}{sample}, in {states:,} states. Only the states are mapped. A token "
        "lies in its state's cloud, on the side of the nearby states that it is most like."
    )


def show(run: StatesRun, colouring: str, state: int, word: str, outline: np.ndarray | None) -> None:
    """Lit are the points in the `outline`, or else the tokens and states of the `word`."""
    tokens = atlas.tokens(run)
    states, legend = described(run, colouring)

    def kept(name: str, make: Any) -> Any:
        return run.kept(("canvas", name), make)

    owner = kept("owner", lambda: states.index.get_indexer(np.r_[tokens["state"], states.index]))
    lit = None
    if outline is not None:
        lit = np.r_[atlas.inside(tokens, outline), atlas.inside(states, outline)]
    elif word:
        found = words.states_of(run, word)["state"]
        lit = np.r_[atlas.of_word(run, word), states.index.isin(found)]

    def chosen(message: Message) -> None:
        plane.note(message)
        if "chosen" in message:
            view.put(state=states.index[message["chosen"] - len(tokens)], lasso=None)

    is_free = outline is None
    shown = {
        "title": f"{run.name}: state map" + (", validation only" if run.validation else ""),
        "subject": run.id,
        "caption": _caption(run, len(states), int(states["count"].sum())),
        "how": plane.HOW,
        "legend": legend,
        "only": plane.isolated(legend),
        "stop": 0,
        "chosen": len(tokens) + states.index.get_loc(state) if is_free else None,
        "tracks": [[states.loc[state, ["x", "y"]].astype(float).tolist()]] if is_free else [],
        "spokes": [],
        "lit": plane.bits(lit),
        "outline": None if outline is None else {"stop": 0, "corners": outline.tolist()},
    }
    parts = {
        "plane": kept("plane", lambda: _plane(run, states, owner)),
        "texts": kept("texts", lambda: _texts(run)),
        "paint": _paint(run, states["code"].to_numpy()[owner], colouring, legend),
        "names": _names(run, states),
    }
    mount("map", shown, chosen, **parts)
