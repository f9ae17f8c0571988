"""The map of a states run. Its points are the tokens and then the states."""

from typing import Any

import numpy as np
import pandas as pd

from layerscope.results import look
from layerscope.results.colours import Legend
from layerscope.results.run import cached
from layerscope.results.states import atlas
from layerscope.results.states.run import StatesRun
from pages.canvas import lasso, plane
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


def _codes(points: pd.DataFrame, states: pd.DataFrame, legend: Legend) -> np.ndarray:
    """Each point's place in the legend. A token is a function word or not, whatever its state."""
    names = [entry["name"] for entry in legend]
    if "function" in points and names == [atlas.CONTENT, atlas.FUNCTION]:
        return points["function"].to_numpy(np.uint8)
    return states["code"].reindex(points["state"], fill_value=0).to_numpy(np.uint8)


def _lassoed(run: StatesRun, held: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """As `atlas.search`."""
    own, tokens = atlas.catchable(run)[held], atlas.tokens(run)
    if atlas.is_whole(run):
        return own, tokens.index.isin(own.index)
    return own, tokens["state"].isin(own["state"]).to_numpy()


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


def show(
    run: StatesRun, colouring: str, state: int | None, sought: str, held: np.ndarray | None
) -> None:
    """Lit is what the search finds, or else what the lasso has `held` of `atlas.catchable`."""
    tokens = atlas.tokens(run)
    states, legend = described(run, colouring)

    def kept(name: str, make: Any) -> Any:
        return cached(run, ("canvas", name), make)

    owner = kept("owner", lambda: states.index.get_indexer(np.r_[tokens["state"], states.index]))
    lit = None
    if sought or held is not None:
        found, own = (
            _lassoed(run, held) if held is not None and not sought else atlas.search(run, sought)
        )
        lit = np.r_[own, states.index.isin(found["state"])]

    def chosen(message: Message) -> None:
        if "only" in message:
            view.put(only=message["only"])
        if "outline" in message:
            lasso.keep(message["outline"] and caught(message["outline"]["corners"]))
            view.put(state=None, word=None)
        if message.get("chosen") is not None:
            view.put(state=states.index[message["chosen"] - len(tokens)])
        elif "chosen" in message:
            view.put(state=None, word=None)

    def caught(corners: list[list[float]]) -> np.ndarray:
        codes = _codes(atlas.catchable(run), states, legend)
        return atlas.inside(run, np.array(corners)) & plane.in_sight(codes, legend)

    places = states.loc[states.index == state, ["x", "y"]].astype(float).to_numpy()
    shown = {
        "title": f"{run.name}: state map" + (", validation only" if run.validation else ""),
        "subject": run.id,
        "caption": _caption(run, len(states), int(states["count"].sum())),
        "how": plane.HOW,
        "legend": legend,
        "only": plane.isolated(legend),
        "stop": 0,
        "chosen": len(tokens) + states.index.get_loc(state) if len(places) else None,
        "tracks": places[:, None].tolist(),
        "spokes": [],
        "lit": plane.bits(lit),
        "sought": sought,
        "isLassoed": held is not None,
    }
    parts = {
        "plane": kept("plane", lambda: _plane(run, states, owner)),
        "texts": kept("texts", lambda: _texts(run)),
        "paint": pack(codes=np.r_[_codes(tokens, states, legend), states["code"].to_numpy()]),
        "names": _names(run, states),
    }
    mount("map", shown, chosen, **parts)
