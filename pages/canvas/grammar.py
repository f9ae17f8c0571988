"""The picture of the roles: what it is sent, and what a click in it chooses."""

from collections import Counter
from itertools import pairwise
from typing import Any

import pandas as pd

from layerscope.results.look import in_order
from layerscope.results.states import names, sentences
from layerscope.results.states.diagram import END, START, Diagram
from layerscope.results.states.scope import is_text
from pages.canvas.mount import Message, mount
from pages.canvas.states import described, nodes
from pages.widgets import literal, view

_MOST_STATES = 40  # of an opened role


def titles(diagram: Diagram) -> dict[int, str]:
    noun = diagram.run.record.nouns.sentence
    return {START: f"a {noun} starts", END: f"a {noun} ends"} | diagram.boxes()["name"].to_dict()


def show(diagram: Diagram, pieces: pd.DataFrame | None = None) -> None:
    """With the `pieces` of a sentence and its `text`, its steps replace the main ones."""
    run, boxes, title = diagram.run, diagram.boxes(), titles(diagram)
    nouns = run.record.nouns
    tokens = [] if pieces is None else _tokens(diagram, pieces, title)
    every, about = diagram.bands(), "about " if diagram.is_estimated else ""
    bands = every[every["main"]]
    if tokens:
        taken = Counter(pairwise([START, *(t["role"] for t in tokens), END]))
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
    facts = boxes["states"].map(lambda count: literal.counted(count, "state"))
    facts += boxes["tokens"].map(lambda count: f" · {literal.counted(count, 'token')}")
    tips = [[f"Role {role}: {title[role]}", line] for role, line in facts.items()]
    roles = boxes[["heading", "words", "colour", "column", "row"]].assign(tip=tips)
    if not is_text(run):  # residues are single letters, and mostly stay in their role
        stays = every.query("source == target").set_index("source")["share"]
        lengths = 1 / (1 - stays.reindex(boxes.index, fill_value=0))
        lines = zip(boxes["words"], lengths, strict=True)
        roles["words"] = [[" ".join(own), f"{length:.0f} in a row"] for own, length in lines]

    def chosen(message: Message) -> None:
        if "state" in message:
            view.put(scope="around", state=message["state"], edge=None, walk=None)
        else:
            view.put(role=message.get("role"), band=message.get("band"))

    reading = (
        f"The lines are the steps of this {nouns.sentence}"
        if tokens
        else "Bands are the main steps, thicker if commoner"
    )
    folded = int(diagram.hidden.sum())
    fold = f" Folded away: {literal.counted(folded, 'role')} of word endings." if folded else ""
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
        "opened": _opened(diagram, view.number("role", boxes.index.tolist())),
        "state": view.number("state", diagram.role.index.tolist()),
    }
    mount("grammar", shown, chosen)


def _tokens(diagram: Diagram, pieces: pd.DataFrame, title: dict[int, str]) -> list[dict[str, Any]]:
    """A typed sentence may take a state that the corpus never does, which has no role."""
    own = names.named(diagram.run, diagram.shown(pieces))
    own = own.assign(word=sentences.spanned(own), role=own["role"].fillna(diagram.size).astype(int))
    return [
        {"word": row.word, "role": row.role, "state": row.state}
        | {"tip": [f"State {row.state}: {row.name} {row.mark}", title.get(row.role, "No role")]}
        for row in own.itertuples()
    ]


def _opened(diagram: Diagram, role: int | None) -> dict[str, Any] | None:
    if role is None:
        return None
    states, _ = described(diagram.run, "none")
    own = states[states["state"].map(diagram.role) == role]
    return {"role": role, "states": nodes(own.head(_MOST_STATES)), "total": len(own)}
