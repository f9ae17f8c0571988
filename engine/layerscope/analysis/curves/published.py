"""Curves from papers, to draw beside our own."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Published:
    source: str  # for a legend
    about: str  # how it was measured: our data and settings may differ
    measures: tuple[str, ...]
    values: tuple[float, ...]  # they end at the last layer
    concerns: Callable[[pd.DataFrame], pd.Series]  # which rows of an overlay it belongs beside
    blocks: int = 12

    def points(self) -> pd.DataFrame:
        layers = pd.Series(range(self.blocks + 1 - len(self.values), self.blocks + 1))
        places = {"layer": layers, "depth": layers / self.blocks}
        return pd.DataFrame({"run": self.source, **places, "value": self.values})


def _proteins(rows: pd.DataFrame) -> pd.Series:
    return rows["kind"] == "protein"


def _remote_homology(rows: pd.DataFrame) -> pd.Series:
    alike = (rows["k"] == 10) & (rows["label"] == "superfamily") & (rows["excluded"] == "family")
    return _proteins(rows) & alike


_VALERIANI = {  # read by eye, to about 0.3 and 0.01
    "id": (13.5, 16.0, 17.6, 19.4, 18.4, 11.2, 7.4, 6.2, 5.9, 5.9, 6.2, 7.4, 11.0),
    "overlap_label": (0.05, 0.08, 0.1, 0.2, 0.37, 0.62, 0.72, 0.75, 0.75, 0.76, 0.76, 0.74, 0.58),
}
ESM2_35M = pd.DataFrame(_VALERIANI)
CURVES = (
    Published(
        "Valeriani et al. 2023",
        "ESM-2 35M on ProteinNet, read by eye from their figure",
        ("id",),
        _VALERIANI["id"],
        _proteins,
    ),
    Published(
        "Valeriani et al. 2023",
        "ESM-2 35M on SCOPe, k = 10, superfamily, read by eye from their figure",
        ("overlap_label",),
        _VALERIANI["overlap_label"],
        _remote_homology,
    ),
    Published(
        "Cheng et al. 2025",
        "Pythia-160m, Gride at their rank, last token of 10,000 20-token stretches of the Pile",
        ("id", "id_gride"),
        (8.6, 12.7, 17.5, 24.5, 23.1, 23.3, 23.9, 23.1, 21.6, 20.6, 20.4, 26.8),
        lambda rows: rows["model"].str.lower() == "pythia-160m",
    ),
    Published(
        "Ethayarajh 2019, GPT-2",
        "hidden states of words in SemEval STS sentences",
        ("anisotropy",),
        (0.611, 0.644, 0.597, 0.614, 0.587, 0.573, 0.578, 0.582, 0.595, 0.617, 0.667, 0.758, 0.978),
        lambda rows: rows["model"] == "gpt2",
    ),
    Published(
        "Ethayarajh 2019, BERT",
        "hidden states of words in SemEval STS sentences",
        ("anisotropy",),
        (0.105, 0.168, 0.219, 0.245, 0.327, 0.377, 0.42, 0.398, 0.399, 0.484, 0.561, 0.675, 0.477),
        lambda rows: rows["model"] == "bert-base-cased",
    ),
)


def beside(overlay: pd.DataFrame, measure: str) -> list[Published]:
    return [c for c in CURVES if measure in c.measures and c.concerns(overlay).any()]
