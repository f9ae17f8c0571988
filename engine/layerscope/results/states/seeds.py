"""States runs that differ only in their seed, and which states they have in common."""

from typing import Any

import pandas as pd

from layerscope.results.run import records
from layerscope.results.states.series import StatesSeries


class SeedSeries(StatesSeries):
    def stability(self) -> dict[str, float]:
        """`ami`, between the seeds, and `matched`, the share of tokens whose state recurs."""
        return records(self.table("stability"))[0]

    def recurrence(self, run_id: str) -> pd.Series:
        """By state: its Jaccard index with its best partner, in the seed where that is lowest."""
        table = self.table("recurrence")
        return table[table["run"] == run_id].set_index("state")["jaccard"]

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"stability": self.stability()}
