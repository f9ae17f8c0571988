"""The map of a states run. Its points are the tokens and then the states."""

import numpy as np
import pandas as pd

from layerscope.analysis.regions import MOST_POINTS
from layerscope.results import look
from layerscope.results.canvas.packing import MAP_HOW, Scene, bits, located, pack, strings
from layerscope.results.canvas.states import described
from layerscope.results.colours import Legend
from layerscope.results.run import cached
from layerscope.results.states import atlas
from layerscope.results.states.run import StatesRun


def _plane(run: StatesRun, tokens: pd.DataFrame, states: pd.DataFrame) -> bytes:
    """Where its tokens are too few to outline it, a state is a circle."""
    places = np.concatenate([each[["x", "y"]].to_numpy() for each in (tokens, states)])
    owner = states.index.get_indexer(np.r_[tokens["state"], states.index])
    at = "" if run.layer is None else f" of layer {run.layer}"
    largest = np.clip(300 / np.sqrt(len(states)), 8, 15)
    sizes = 1.2 + largest * np.sqrt(states["count"].to_numpy() / states["count"].max())
    return pack(
        **located(places[None]),
        stops=[{"layer": 0, "id": None, "heading": f"{atlas.method(run)} of the states{at}"}],
        sizes=np.where(atlas.has_clouds(run), 0, sizes).astype(np.float32),
        owner=(owner + len(tokens)).astype(np.uint32),
        states=states.index.to_numpy(np.uint32),
        isSample=not atlas.is_whole(run),
    )


def _texts(run: StatesRun, tokens: pd.DataFrame) -> bytes:
    if atlas.is_whole(run):
        line, used = pd.factorize(tokens["sentence"])
        texts = run.table("sentences")["text"].iloc[used]
        start, end = tokens["start"], tokens["end"]
    else:
        line, texts = pd.factorize(tokens["piece"])
        start, end = np.zeros_like(line), tokens["piece"].str.len()
    spans = {"line": line, "start": start, "end": end}
    return pack(**strings("text", texts), **{n: np.asarray(s, np.uint32) for n, s in spans.items()})


def codes(points: pd.DataFrame, states: pd.DataFrame, legend: Legend) -> np.ndarray:
    """Each point's place in the legend. A token is a function word or not, whatever its state."""
    names = [entry["name"] for entry in legend]
    if "function" in points and names == [atlas.CONTENT, atlas.FUNCTION]:
        return points["function"].to_numpy(np.uint8)
    return states["code"].reindex(points["state"], fill_value=0).to_numpy(np.uint8)


def _lit(run: StatesRun, sought: str, held: np.ndarray | None) -> tuple[pd.DataFrame, np.ndarray]:
    """As `atlas.search`."""
    if sought:
        return atlas.search(run, sought)
    own, tokens = atlas.catchable(run)[held], atlas.tokens(run)
    if atlas.is_whole(run):
        return own, tokens.index.isin(own.index)
    return own, tokens["state"].isin(own["state"]).to_numpy()


def _names(run: StatesRun, states: pd.DataFrame, drawn: int) -> bytes:
    order = states.index.get_indexer(pd.Index(atlas.naming_order(run)))
    sizes = np.select([np.arange(len(order)) < n for n in (12, 60)], [15, 13], 12)
    return pack(
        stops=[
            {
                "points": (order + drawn).tolist(),
                "words": states["label"].iloc[order].tolist(),
                "sizes": sizes.tolist(),
            }
        ],
        **strings("head", states["name"] + "\n" + states["facts"] + "\n" + states["top_words"]),
    )


def _caption(run: StatesRun, states: int, drawn: int, total: int) -> str:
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


def scene(
    run: StatesRun,
    colouring: str,
    state: int | None = None,
    sought: str = "",
    held: np.ndarray | None = None,
    most: int = MOST_POINTS,
) -> Scene:
    """Lit is what the search finds, or else what the lasso has `held` of `atlas.catchable`."""
    tokens = atlas.tokens(run).head(most)
    states, legend = described(run, colouring)
    lit = None
    if sought or held is not None:
        found, own = _lit(run, sought, held)
        lit = np.r_[own[:most], states.index.isin(found["state"])]
    places = states.loc[states.index == state, ["x", "y"]].astype(float).to_numpy()
    shown = {
        "title": f"{run.name}: state map" + (", validation only" if run.validation else ""),
        "subject": run.id,
        "caption": _caption(run, len(states), len(tokens), int(states["count"].sum())),
        "how": MAP_HOW,
        "legend": legend,
        "only": None,
        "stop": 0,
        "chosen": len(tokens) + states.index.get_loc(state) if len(places) else None,
        "tracks": places[:, None].tolist(),
        "spokes": [],
        "lit": bits(lit),
        "finder": run.record.nouns.say("Find a word, name or number"),
        "sought": sought,
        "isLassoed": held is not None,
    }
    parts = {
        "plane": cached(run, ("canvas", "plane", most), lambda: _plane(run, tokens, states)),
        "texts": cached(run, ("canvas", "texts", most), lambda: _texts(run, tokens)),
        "paint": pack(codes=np.r_[codes(tokens, states, legend), states["code"].to_numpy()]),
        "names": _names(run, states, len(tokens)),
    }
    return Scene("map", shown, parts)
