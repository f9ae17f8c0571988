"""The map of a states run on a page, and what a click in it chooses."""

import numpy as np

from layerscope.results.canvas import tokens
from layerscope.results.canvas.states import described
from layerscope.results.states import atlas
from layerscope.results.states.run import StatesRun
from pages.canvas import lasso, plane
from pages.canvas.mount import Message, mount
from pages.widgets import view


def show(
    run: StatesRun, colouring: str, state: int | None, sought: str, held: np.ndarray | None
) -> None:
    """Lit is what the search finds, or else what the lasso has `held` of `atlas.catchable`."""

    def chosen(message: Message) -> None:
        if "only" in message:
            view.put(only=message["only"])
        if "sought" in message:
            view.put(word=message["sought"])
        if "outline" in message:
            lasso.keep(message["outline"] and caught(message["outline"]["corners"]))
            view.put(state=None, word=None)
        if message.get("chosen") is not None:
            view.put(state=run.states()["state"].iloc[message["chosen"] - len(atlas.tokens(run))])
        elif "chosen" in message:
            view.put(state=None, word=None)

    def caught(corners: list[list[float]]) -> np.ndarray:
        states, legend = described(run, colouring)
        codes = tokens.codes(atlas.catchable(run), states, legend)
        return atlas.inside(run, np.array(corners)) & plane.in_sight(codes, legend)

    scene = tokens.scene(run, colouring, state, sought, held)
    mount(scene, chosen, only=plane.isolated(scene.shown["legend"]))
