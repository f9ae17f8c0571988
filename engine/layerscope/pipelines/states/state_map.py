"""Where the states lie, which are nearest to each, and a place for every token."""

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from layerscope.analysis import regions
from layerscope.geometry import maps
from layerscope.geometry.neighbours import Space
from layerscope.induction.corpus import Corpus
from layerscope.pipelines.states.fit import StateModel

_SAMPLE = 30_000  # the tokens whose places a slim copy keeps
_NEAREST = 10


def map_tables(
    model: StateModel, corpus: Corpus, pieces: pd.DataFrame, method: str, seed: int
) -> dict[str, pd.DataFrame]:
    """Only states that some token takes are placed. The map compares directions."""
    used, own = np.unique(pieces["state"], return_inverse=True)
    states = functional.normalize(torch.from_numpy(model.states[used]).to(corpus.device), dim=1)
    places = maps.embed(states, method, seed)
    placed = pd.DataFrame({"state": used})
    placed[["x", "y"]] = places

    index, distance = (part.cpu().numpy() for part in Space(states).search(_NEAREST))
    nearest = pd.DataFrame(
        {
            "state": used.repeat(_NEAREST),
            "other": used[index.ravel()],
            "similarity": 1 - distance.ravel() ** 2 / 2,  # the cosine of unit vectors
        }
    )

    # A state is its own stand-in where there are too few others.
    near = np.where(index >= 0, index, np.arange(len(used))[:, None])
    compasses, leans = maps.compasses(states, places, near), np.zeros((len(own), 2))
    for rows, vectors in model.view(corpus).blocks(np.ones(len(own), bool)):
        theirs = compasses[torch.from_numpy(own[rows]).to(corpus.device)]  # [B, D, 2]
        leans[rows] = (functional.normalize(vectors, dim=1)[:, None] @ theirs)[:, 0].cpu().numpy()
    tokens = pd.DataFrame(maps.clouds(leans, own, places), columns=["x", "y"])
    sample = pieces[["piece", "state", "function", "validation"]].join(tokens)
    return {
        "state_map": placed,
        "token_places": tokens,
        "token_map": sample.iloc[np.sort(regions.drawn(len(own), _SAMPLE))],
        "nearest": nearest[index.ravel() >= 0],
    }
