"""The tables `stability` and `recurrence` of a series over seeds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from layerscope.analysis.states.stability import recurrence, stability
from layerscope.pipelines.states.ground import decode_corpus
from layerscope.pipelines.states.plan import StatesPlan
from layerscope.store.folder import Folder


def seed_tables(members: list[tuple[StatesPlan, Folder]]) -> dict[str, pd.DataFrame]:
    """All seeds are compared on the tokens of the first."""
    seeds = [_states(plan, run, members[0][0]) for plan, run in members]
    best = [
        recurrence(seeds[n], seeds[:n] + seeds[n + 1 :])
        .reset_index(name="jaccard")
        .assign(run=run.path.name)
        for n, (_, run) in enumerate(members)
    ]
    return {"stability": pd.DataFrame([stability(seeds)]), "recurrence": pd.concat(best)}


def _states(plan: StatesPlan, run: Folder, first: StatesPlan) -> np.ndarray:
    """With --limit or --window each seed drew its own text, so it decodes the first one's."""
    if (plan.corpus.items, plan.spec.window) == (first.corpus.items, first.spec.window):
        return run.table("pieces")["state"].to_numpy()
    spec = replace(plan.spec, window=first.spec.window)
    return decode_corpus(run, plan.workspace, first.corpus, spec, plan.options.scheduler)[0][
        "state"
    ].to_numpy()
