"""What a report's chapters are made from."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic, TypeVar

import pandas as pd

from layerscope.charts import style
from layerscope.results import look
from layerscope.results.canvas.packing import Scene, pack
from layerscope.results.run import Run, records
from layerscope.results.share import captions

R = TypeVar("R", bound=Run)

MAP_HOW = "Drag to move. Click or tap the map, and then scroll or pinch to zoom."


def has_text(run: Run) -> bool:
    return run.folder.has("content") or run.folder.has("sentences")


@dataclass(frozen=True)
class Member(Generic[R]):
    """A run of a report."""

    run: R
    slim: R  # gives the notes and the command even to a report with text: those may hold paths
    with_text: bool

    @property
    def shown(self) -> R:
        return self.run if self.with_text and has_text(self.run) else self.slim


@dataclass
class Parts:
    """The file's data, by number. The browser unpacks a part when it first needs it."""

    numbers: dict[bytes, int] = field(default_factory=dict)

    def add(self, packed: bytes) -> int:
        """What several runs share, such as their sentences, is held once."""
        return self.numbers.setdefault(packed, len(self.numbers))

    def scene(self, scene: Scene, run: Run) -> dict[str, Any]:
        parts = {name: self.add(part) for name, part in scene.parts.items()}
        source = captions.caption([run], {})
        return scene.shown | {"parts": parts, "source": source, "marked": look.MARKED}

    def charts(self, charts: list[Any], data: pd.DataFrame) -> dict[str, Any]:
        """With Vega, which draws them, and the `data` of their download."""
        specs = [style.specification(chart) for chart in charts]
        return {"specs": specs, "vega": self.add(_vega()), "rows": records(data)}


@cache
def _vega() -> bytes:
    import vl_convert  # slow to import

    return pack(code=vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;"))


def headed(finding: str) -> tuple[str, str]:
    """Its first sentence, and the rest."""
    first, stop, rest = finding.partition(". ")
    return first + stop.strip(), rest
