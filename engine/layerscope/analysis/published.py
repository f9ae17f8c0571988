"""ESM-2 35M in Valeriani et al. 2023, read by eye from their figure (about 0.3 and 0.01)."""

import pandas as pd

K, LABEL, EXCLUDED = 10, "superfamily", "family"  # of its overlap, on SCOPe
ESM2_35M = pd.DataFrame(
    {
        "layer": range(13),
        "depth": [layer / 12 for layer in range(13)],
        "id": [13.5, 16.0, 17.6, 19.4, 18.4, 11.2, 7.4, 6.2, 5.9, 5.9, 6.2, 7.4, 11.0],
        "overlap_label": [
            0.05,
            0.08,
            0.1,
            0.2,
            0.37,
            0.62,
            0.72,
            0.75,
            0.75,
            0.76,
            0.76,
            0.74,
            0.58,
        ],
    }
)


def comparable(curves: pd.DataFrame) -> pd.DataFrame:
    """The published curves, without the overlap unless some run measures it as the paper does."""
    alike = (curves["k"] == K) & (curves["label"] == LABEL) & (curves["excluded"] == EXCLUDED)
    return ESM2_35M if alike.any() else ESM2_35M.drop(columns="overlap_label")
