"""Where the states lie: a map with sampled tokens, a map of the states alone, and neighbours."""

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from layerscope.geometry import maps
from layerscope.geometry.neighbours import Space
from layerscope.induction.corpus import Corpus
from layerscope.pipelines.states.fit import StateModel

_MOST_TOKENS = 2000
_NEAREST = 10


def map_tables(
    model: StateModel, corpus: Corpus, pieces: pd.DataFrame, method: str, seed: int
) -> dict[str, pd.DataFrame]:
    """Only states that some token takes are placed. Both maps compare directions."""
    used = np.unique(pieces["state"])
    states = functional.normalize(torch.from_numpy(model.states[used]).to(corpus.device), dim=1)
    size = min(_MOST_TOKENS, 10 * len(used))
    drawn = np.sort(np.random.default_rng(seed).permutation(len(pieces))[:size])
    tokens = functional.normalize(model.view(corpus).gather(drawn), dim=1)
    joint = maps.embed(torch.cat([states, tokens]), method, seed)
    placed = pd.DataFrame({"state": used})
    placed[["x", "y"]] = joint[: len(used)]
    placed[["network_x", "network_y"]] = maps.embed(states, method, seed)
    sampled = pieces.iloc[drawn][["piece", "state", "function"]]
    sampled[["x", "y"]] = joint[len(used) :]

    index, distance = (part.cpu().numpy() for part in Space(states).search(_NEAREST))
    nearest = pd.DataFrame(
        {
            "state": used.repeat(_NEAREST),
            "other": used[index.ravel()],
            "similarity": 1 - distance.ravel() ** 2 / 2,  # the cosine of unit vectors
        }
    )
    return {"state_map": placed, "token_map": sampled, "nearest": nearest[index.ravel() >= 0]}
