"""Profiles that differ in named options."""

from typing import Any

import pandas as pd

from layerscope.results.profile.run import ProfileRun
from layerscope.results.series import Series


class ProfileSeries(Series):
    runs: list[ProfileRun]

    def chart(self) -> Any:
        """The curves overlaid."""
        from layerscope.results.profile.overlay import overview  # Altair is slow to import

        self._present()
        return overview(self.runs, self)

    def _main_table(self, run: ProfileRun) -> pd.DataFrame:
        return run.curves
