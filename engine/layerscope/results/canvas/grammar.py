"""The picture of the roles, and what it says in words."""

from collections import Counter
from itertools import groupby, pairwise
from typing import Any

import pandas as pd

from layerscope.errors import counted
from layerscope.results.canvas.packing import Scene
from layerscope.results.canvas.states import described, nodes
from layerscope.results.look import in_order
from layerscope.results.states import grammar, names, sentences
from layerscope.results.states.diagram import END, START, Diagram
from layerscope.results.states.scope import is_text

_MOST_STATES = 40  # of an opened role
_FEWEST_HEADINGS = 3


def titles(diagram: Diagram) -> dict[int, str]:
    noun = diagram.run.record.nouns.sentence
    return {START: f"a {noun} starts", END: f"a {noun} ends"} | diagram.boxes()["name"].to_dict()


def finding(diagram: Diagram) -> tuple[str, str]:
    """What the picture shows, and how far that goes."""
    boxes, run = diagram.boxes().loc[diagram.busiest()], diagram.run
    # A role that mixes several kinds has no heading, and its first word alone would mislead.
    headings = [heading for heading, _ in groupby(filter(None, boxes["heading"]))]
    # Without tags most roles have none, and leaving those out would skip the nouns and verbs.
    is_headed = len(headings) >= _FEWEST_HEADINGS and (boxes["heading"] != "").mean() > 0.5
    stops = headings if is_headed else "“" + boxes["words"].str[0] + "”"
    bits = grammar.grammar(run, diagram.roles).bits
    return (
        f"The busiest way through a {run.record.nouns.sentence} passes {in_order(stops)}.",
        f"The {diagram.size} roles were formed without tags, and each token's role tells "
        f"{bits:.2f} bits about the next.",
    )


def scene(
    diagram: Diagram,
    pieces: pd.DataFrame | None = None,
    role: int | None = None,
    state: int | None = None,
) -> Scene:
    """With the `pieces` of a sentence and its `text`, its steps replace the main ones."""
    run, boxes, title = diagram.run, diagram.boxes(), titles(diagram)
    nouns = run.record.nouns
    tokens = [] if pieces is None else _tokens(diagram, pieces, title)
    every, about = diagram.bands(), "about " if diagram.is_estimated else ""
    bands = every[every["main"]]
    if tokens:
        taken = Counter(pairwise([START, *(t["role"] for t in tokens if not t["folded"]), END]))
        own = pd.DataFrame(list(taken), columns=["source", "target"]).merge(every, how="left")
        bands = own[own[["source", "target"]].isin(list(title)).all(axis=1)].fillna(0)
    steps = [
        {"source": band.source, "target": band.target, "count": band.count}
        | {
            "tip": [
                in_order([title[band.source], title[band.target]]),
                f"{about}{band.count:,.0f} times, {band.share:.0%} of the steps from the first",
            ]
        }
        for band in bands.itertuples()
    ]
    facts = boxes["states"].map(lambda count: counted(count, "state"))
    facts += boxes["tokens"].map(lambda count: f" · {counted(count, 'token')}")
    tips = [[f"Role {each}: {title[each]}", line] for each, line in facts.items()]
    roles = boxes[["heading", "words", "colour", "column", "row"]].assign(tip=tips)
    if not is_text(run):  # residues are single letters, and mostly stay in their role
        stays = every.query("source == target").set_index("source")["share"]
        lengths = 1 / (1 - stays.reindex(boxes.index, fill_value=0))
        lines = zip(boxes["words"], lengths, strict=True)
        roles["words"] = [[" ".join(own), f"{length:.0f} in a row"] for own, length in lines]

    reading = (
        f"The lines are the steps of this {nouns.sentence}"
        if tokens
        else "Bands are the main steps, thicker if commoner"
    )
    folded = int(diagram.hidden.sum())
    fold = f" Folded away: {counted(folded, 'role')} of word endings." if folded else ""
    scope = ", validation only" if run.validation else ""
    shown = {
        "title": f"{run.name}: {diagram.size} roles{scope}",
        "caption": f"A box is a role, with its typical {nouns.word}s. {reading}; dashed ones lead "
        f"back.{fold}",
        "how": f"Point at a box for all its lines; click it for its states, or a band for its "
        f"{nouns.sentence}s.",
        "legend": [],
        "roles": roles.rename_axis("role").reset_index().to_dict("records"),
        "shape": diagram.shape,
        "steps": steps,
        "ends": [title[START], title[END]],
        "tokens": tokens,
        "opened": None if role is None else opened(diagram)[role],
        "state": state,
    }
    return Scene("grammar", shown)


def _tokens(diagram: Diagram, pieces: pd.DataFrame, title: dict[int, str]) -> list[dict[str, Any]]:
    """A typed sentence may take a state that the corpus never does, which has no role."""
    own = names.named(diagram.run, diagram.spelt(pieces))
    own = own.assign(word=sentences.spanned(own), role=own["role"].fillna(diagram.size).astype(int))
    return [
        {"word": row.word, "role": row.role, "state": row.state, "folded": row.folded}
        | {"tip": [f"State {row.state}: {row.name} {row.mark}", title.get(row.role, "In no box")]}
        for row in own.itertuples()
    ]


def opened(diagram: Diagram) -> dict[int, dict[str, Any]]:
    """By role, what its box holds when it is opened."""
    states, _ = described(diagram.run, "none")
    roles = states["state"].map(diagram.role)
    found = {role: {"role": role, "states": [], "total": 0} for role in range(diagram.size)}
    for role, node in zip(roles, nodes(states), strict=True):
        own: dict[str, Any] = found[role]
        own["total"] += 1
        if own["total"] <= _MOST_STATES:
            own["states"].append(node)
    return found
