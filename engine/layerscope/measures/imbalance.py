"""How much one layer's neighbourhoods say about another's."""

from typing import TYPE_CHECKING

import pandas as pd

from layerscope.measures.entry import Measure

if TYPE_CHECKING:
    from layerscope.measures.layer import Layer


def _to_last(layer: "Layer") -> float | None:
    return layer.stack.layer(len(layer.stack.numbers) - 1).imbalances.get(layer.number)


def _to_this(layer: "Layer") -> dict[str, pd.DataFrame]:
    rows = [(number, layer.number, value) for number, value in layer.imbalances.items()]
    return {"imbalance": pd.DataFrame(rows, columns=["layer", "other", "imbalance"])}


MEASURES = [
    Measure(
        "imbalance_to_last",
        "Imbalance to the last layer",
        "The mean rank in the last layer of an item's nearest neighbour in this one, over N / 2: "
        "near 0 when this layer predicts the last one's neighbours, and 1 when it says nothing "
        "(Glielmo et al. 2022).",
        _to_last,
        "neighbours",
        is_across=True,
        evidence=_to_this,
    )
]
