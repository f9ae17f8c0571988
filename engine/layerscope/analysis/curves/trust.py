"""Plain warnings on when an intrinsic dimension should not be trusted."""

from typing import Any

import numpy as np
import pandas as pd

_FEW_NEAR_COPIES = 0.005  # of the points: fewer cannot move the fit
_LOWERED = 1.15  # `id_deduped` over `id`
_COLLAPSED = 0.4  # TwoNN over Gride at rank 8
_DRIFT = 2
FEWEST_FOR_SCALES = 200
_QUOTE_BOTH = "Too few stand out to be removed, so quote both."


def id_warnings(layers: pd.DataFrame, scales: pd.DataFrame, *, deduped: bool) -> list[str]:
    twonn = scales[scales["estimator"] == "twonn"].groupby("layer")["id"]
    drift = (twonn.max() / twonn.min()).reindex(layers["layer"]).to_numpy(float)
    has_id = layers["id"].notna()
    copies = layers["duplicates"].where(~layers["coincide"], 0)
    checks = [
        (layers["coincide"], "all items coincide, so there is no ID and no overlap."),
        (
            ~layers["coincide"] & ~has_id,
            "no ID: fewer than 20 points are distinct, or they lie on a regular grid.",
        ),
        (
            copies > 0,
            f"copies and near-copies (up to {copies.max():,}) are left out of the ID "
            "(--no-dedupe keeps the near-copies, as the papers do)."
            if deduped
            else f"copies (up to {copies.max():,}) are left out of the ID.",
        ),
        (drift > _DRIFT, "the ID differs more than twofold between scales, so no one value holds."),
        (
            has_id & (layers["points"] < FEWEST_FOR_SCALES),
            "under 200 points give one scale only, so drift with scale is unknown.",
        ),
        (
            layers["id"] > np.log2(layers["points"]),  # fewer points than the cube has corners
            "the sample is small for so high an ID, which TwoNN then underestimates. "
            "Read it as a lower bound, and compare only samples of one size.",
        ),
    ]
    notes = [f"{_which(layers, hit)}: {text}" for hit, text in checks if hit.any()]
    return near_copy_notes(layers, scales) + notes


def lowered(id: Any, id_deduped: Any, share: Any) -> Any:
    """Whether near-copies, which are this share of the points, pull the ID well down."""
    return (id_deduped > _LOWERED * id) & (share >= _FEW_NEAR_COPIES)


def near_copies_matter(layers: pd.DataFrame, scales: pd.DataFrame) -> pd.Series:
    """For each row of `layers`."""
    return _mended(layers) | (layers["id_full"] < _COLLAPSED * _gride(layers, scales))


def near_copy_notes(
    layers: pd.DataFrame, scales: pd.DataFrame, advice: str = _QUOTE_BOTH
) -> list[str]:
    """Each note quotes the layer where the effect is largest. `advice` ends that from Gride."""
    layers = layers.assign(gride=_gride(layers, scales))
    mended, notes = _mended(layers), []
    if mended.any():
        row = layers.loc[(layers["id_deduped"] / layers["id"])[mended].idxmax()]
        notes.append(
            f"{_which(layers, mended)}: near-copies pull the ID down. At layer {row['layer']:.0f} "
            f"it is {row['id']:.1f} with them, and {row['id_deduped']:.1f} without the "
            f"{row['near_copies']:,.0f} items that nearly repeat another (id_deduped). "
            "Repeat the run with --dedupe to count each group once."
        )
    if (rest := near_copies_matter(layers, scales) & ~mended).any():
        row = layers.loc[(layers["id_full"] / layers["gride"])[rest].idxmin()]
        notes.append(
            f"{_which(layers, rest)}: near-copies probably pull the ID down. At layer "
            f"{row['layer']:.0f} TwoNN gives {row['id_full']:.1f}, and Gride at rank 8, which "
            f"they hardly move, gives {row['gride']:.1f}. {advice}"
        )
    return notes


def scales_used(scales: pd.DataFrame) -> str:
    """How `id` was averaged, as a phrase of the methods paragraph."""
    sizes = scales[scales["estimator"] == "twonn"].groupby("layer")["scale"]
    splits = {tuple(sorted(own.max() // own)) for _, own in sizes}
    parts = sorted({int(part) for split in splits for part in split})
    if len(parts) < 2:
        return "at one scale, that of all distinct points"
    return (
        f"averaged over random splits into {', '.join(map(str, parts[:-1]))} and {parts[-1]} parts"
        + (" (fewer at layers with fewer distinct points)" if len(splits) > 1 else "")
    )


def _mended(layers: pd.DataFrame) -> pd.Series:
    share = layers["near_copies"] / layers["points"]
    return lowered(layers["id"], layers["id_deduped"], share)


def _gride(layers: pd.DataFrame, scales: pd.DataFrame) -> np.ndarray:
    rows = scales[(scales["estimator"] == "gride") & (scales["scale"] == 8)]
    return rows.set_index("layer")["id"].reindex(layers["layer"]).to_numpy(float)


def _which(layers: pd.DataFrame, hit: "pd.Series | np.ndarray") -> str:
    numbers = layers["layer"].to_numpy()[np.asarray(hit)]
    if len(numbers) == len(layers) > 1:
        return "All layers"
    stretches = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    named = ", ".join(f"{s[0]} to {s[-1]}" if len(s) > 1 else str(s[0]) for s in stretches)
    return f"Layer{'s' if len(numbers) > 1 else ''} {named}"
