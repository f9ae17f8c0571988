"""Plain warnings on when an intrinsic dimension should not be trusted."""

import numpy as np
import pandas as pd

NEAR_COPY_SHARE = 0.02
_DRIFT = 2
_FEWEST_FOR_SCALES = 200


def id_warnings(layers: pd.DataFrame, scales: pd.DataFrame, *, deduped: bool) -> list[str]:
    twonn = scales[scales["estimator"] == "twonn"].groupby("layer")["id"]
    drift = (twonn.max() / twonn.min()).reindex(layers["layer"]).to_numpy(float)
    has_id = layers["id"].notna()
    near = layers["near_copies"] > NEAR_COPY_SHARE * layers["points"]
    copies = layers["duplicates"].where(~layers["coincide"], 0)
    checks = [
        (layers["coincide"], "all items coincide, so there is no ID and no overlap."),
        (
            ~layers["coincide"] & ~has_id,
            "no ID: fewer than 20 points are distinct, or they lie on a regular grid.",
        ),
        (
            copies > 0,
            f"up to {copies.max():,} {'copies or near-copies' if deduped else 'copies'} "
            "are left out of the ID; they stay in the overlaps.",
        ),
        (
            near & (not deduped),
            "over 2% of the points are near-copies of another, which pulls the ID down. "
            "Pass --dedupe to count each group once.",
        ),
        (drift > _DRIFT, "the ID differs more than twofold between scales, so no one value holds."),
        (
            has_id & (layers["points"] < _FEWEST_FOR_SCALES),
            "under 200 points give one scale only, so drift with scale is unknown.",
        ),
        (
            layers["id"] > np.log2(layers["points"]),  # fewer points than the cube has corners
            "the sample is small for so high an ID, which TwoNN then underestimates. "
            "Read it as a lower bound, and compare only samples of one size.",
        ),
    ]
    return [f"{_which(layers, hit)}: {text}" for hit, text in checks if hit.any()]


def _which(layers: pd.DataFrame, hit: "pd.Series | np.ndarray") -> str:
    numbers = layers["layer"].to_numpy()[np.asarray(hit)]
    if len(numbers) == len(layers) > 1:
        return "All layers"
    stretches = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    named = ", ".join(f"{s[0]} to {s[-1]}" if len(s) > 1 else str(s[0]) for s in stretches)
    return f"Layer{'s' * (len(numbers) > 1)} {named}"
