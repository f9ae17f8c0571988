"""A run's states against the tags of one corpus: its own, or one that it was grounded on later."""

from functools import cached_property
from typing import Any, cast

import pandas as pd
from msgspec import to_builtins

from layerscope.analysis.states import grounding
from layerscope.store import upgrade
from layerscope.store.folder import Folder
from layerscope.store.manifest import Figures, GroundingManifest, Scores, StatesManifest


def by_method(scores: Scores) -> dict[str, Figures]:
    baselines = scores.baselines
    return {"states": scores.grounding, "kmeans": baselines.kmeans, "word": baselines.word}


class Grounding:
    def __init__(self, run_id: str, folder: Folder) -> None:
        self.run_id, self.folder, self.manifest = run_id, folder, folder.manifest
        self.record = cast(StatesManifest | GroundingManifest, folder.record)

    @cached_property
    def scores(self) -> Scores:
        return upgrade.scores(self.folder, self.record)

    @property
    def tagsets(self) -> list[str]:
        return list(self.record.scores.grounding)

    def title(self, tagset: str) -> str:
        """The tag set's name, and its corpus unless that is the run's own."""
        return tagset if self.record.kind == "states" else f"{tagset} ({self.record.data.name})"

    @cached_property
    def _alignments(self) -> dict[Any, pd.DataFrame]:
        table = self.folder.table("alignment")
        return dict(iter(table.groupby(["tagset", "method", "rule"])))

    @cached_property
    def state_tags(self) -> pd.DataFrame:
        """Counts of each `tagset`, `state` and `tag` over the validation words."""
        return self.folder.table("state_tags")

    @cached_property
    def shares(self) -> pd.DataFrame:
        """`state_tags` with each tag's `share` of its state, and the tag sets by their titles."""
        table = self.state_tags
        share = table["count"] / table.groupby(["tagset", "state"])["count"].transform("sum")
        titles = {name: self.title(name) for name in self.tagsets}
        return table.assign(share=share, tagset=table["tagset"].map(titles))

    @cached_property
    def tags_of_states(self) -> dict[str, pd.Series]:
        """By a tag set's title, the tag of each state that aligns by the usual rule."""
        return {self.title(n): self.aligned(n).set_index("state")["tag"] for n in self.tagsets}

    def aligned(
        self,
        tagset: str,
        rule: str = "occurrence",
        threshold: float = grounding.THRESHOLD,
        min_count: int = 1,
        method: str = "state",
    ) -> pd.DataFrame:
        """The aligned states, each with its `tag`, `share` and `count`."""
        table = grounding.aligned(
            self._alignments[tagset, method, rule], rule, threshold, min_count
        )
        return table[["state", "tag", "share", "count"]].sort_values("count", ascending=False)

    def table(
        self, rule: str = "occurrence", threshold: float = grounding.THRESHOLD, min_count: int = 1
    ) -> pd.DataFrame:
        """A row for each tag set: aligned states, coverage, accuracy and both baselines."""
        rows, baselines = [], self.scores.baselines
        for tagset in self.tagsets:
            passing = self.aligned(tagset, rule, threshold, min_count)
            clusters = self.aligned(tagset, rule, threshold, min_count, "kmeans")
            words = self._alignments[tagset, "state", rule]["count"].sum()
            rows.append(
                {
                    "tagset": tagset,
                    "aligned": len(passing),
                    "coverage": passing["count"].sum() / words,
                    "accuracy": self.scores.grounding[tagset]["accuracy"],
                    "kmeans_aligned": len(clusters),
                    "kmeans_accuracy": baselines.kmeans[tagset]["accuracy"],
                    "word_accuracy": baselines.word[tagset]["accuracy"],
                }
            )
        return pd.DataFrame(rows)

    def summary(self) -> dict[str, Any]:
        return {
            "run": self.run_id,
            "data": self.record.data.name,
            "active_states": self.record.active_states,
            "tags": self.record.tags,
            "notes": self.record.notes,
            "grounding": self.scores.grounding,
            "baselines": to_builtins(self.scores.baselines),
        }

    def __repr__(self) -> str:
        return f"<grounding of run {self.run_id} on {self.record.data.name}>"
