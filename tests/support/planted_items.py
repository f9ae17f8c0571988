"""Profiles of vectors whose topics are put in by hand."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import layerscope as ls

TOPICS = {  # class: the words that only its texts hold
    "birds": "beak, wing",
    "fish": "fin, gill",
    "trees": "bark, leaf",
    "cars": "brake, wheel",
    "stars": "nova, orbit",
    "songs": "chord, tune",
}


def nearest(x, k=10):
    distances = cdist(x, x)
    np.fill_diagonal(distances, np.inf)
    return distances.argsort(1, kind="stable")[:, :k]


def vectors():
    """[3, 180, 24]. Layer 0 is noise. Birds and fish gather at layer 1, and all topics at 2."""
    random, topic = np.random.default_rng(0), np.arange(180) % len(TOPICS)
    x, centres = random.normal(size=(3, 180, 24)), 9 * np.eye(24)[topic]
    x[1, topic < 2] += centres[topic < 2]
    x[2] += centres
    return x


def topics(x=None, wrong=(), copies=(), rows=None):
    """A run, and its table with the true topics.

    The items `wrong` get the next topic's label, `copies` come again, and only `rows` are kept.
    """
    x, topic = vectors() if x is None else x, np.resize(list(TOPICS), 180)
    texts = [f"The {TOPICS[own]} of thing {row}" for row, own in enumerate(topic)]
    side = np.random.default_rng(1).choice(["left", "right"], 180)
    rows = [*(range(180) if rows is None else rows), *copies]
    ids = [f"i{row}" for row in rows[: len(rows) - len(copies)]]
    ids += [f"copy{number}" for number in range(len(copies))]
    truth = pd.DataFrame({"text": texts, "topic": topic, "side": side}).iloc[rows]
    truth = truth.reset_index(drop=True).assign(id=ids)
    given = np.where(np.isin(range(180), wrong), np.roll(topic, -1), topic)[rows]
    return ls.import_arrays(x[:, rows], truth.assign(topic=given), label="topic"), truth
