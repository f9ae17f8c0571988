"""The neighbourhood overlaps of Valeriani et al. 2023."""

from layerscope.measures.entry import Measure

MEASURES = [
    Measure(
        "overlap_next",
        "Overlap with the next layer",
        "The mean share of an item's k nearest neighbours that are still so in the next layer.",
        None,
        "neighbours",
    ),
    Measure(
        "overlap_label",
        "Overlap with the labels",
        "The mean share of an item's k nearest neighbours that carry its label.",
        None,
        "labels",
    ),
    Measure(
        "nn_accuracy",
        "1-NN accuracy",
        "The share of items whose nearest neighbour has their label.",
        None,
        "labels",
    ),
]
