"""The figure for a paper: panels of overlaid profiles, their caption and their command."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from layerscope.analysis.curves.table import PROPERTY
from layerscope.charts import style
from layerscope.charts.curves import paper
from layerscope.charts.curves.lines import DEPTHS, Curves
from layerscope.data.dataset import find_column
from layerscope.errors import InputError, listing
from layerscope.results import comparison
from layerscope.results.library import all_runs, all_series, load, profile_run
from layerscope.results.profile import curves
from layerscope.results.profile.overlay import Overlay
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import Stored
from layerscope.results.share import captions


@dataclass(frozen=True)
class Figure:
    drawn: Overlay
    panels: Sequence[Curves]
    heat: bool = False

    def chart(self, width: float = paper.COLUMN) -> Any:
        return paper.fitted(self.panels, width, heat=self.heat)

    def caption(self) -> str:
        """What each panel shows, how the runs differ, and each one's sample and settings."""
        drawn, parts = self.drawn, []
        for letter, panel in zip(paper.letters(len(self.panels)), self.panels, strict=True):
            parts.append(f"{letter}{panel.axis} by {DEPTHS[panel.x].lower()}.")
            parts += [] if self.heat else [panel.key()]
        choices = {name: str(v) for name, v in (("k", drawn.k), ("label", drawn.label)) if v}
        parts += drawn.warnings()
        parts.append(captions.caption(drawn.runs, choices, drawn.names))
        return style.printable(" ".join(filter(None, parts)))

    def command(self) -> list[str]:
        """The words of the `plot` command that draws this."""
        drawn, series = self.drawn, self.drawn.series
        words = [run.id for run in drawn.runs]
        if series and {run.id for run in series.runs} == set(words):
            words = [series.id]
        words += [word for panel in self.panels for word in ("-y", panel.measure.name)]
        words += ["-x", self.panels[0].x]
        words += ["-k", str(drawn.k)] if drawn.k else []
        words += ["--label", drawn.label] if drawn.label else []
        words += ["--published"] if any(panel.published for panel in self.panels) else []
        words += ["--heat-map"] if self.heat else []
        return ["layerscope", "plot", *words, "-o", "figure.pdf"]


def compare(
    runs: Stored | str | Sequence[Stored | str],
    y: str | Sequence[str] = "id",
    *,
    x: str | None = None,
    k: int | None = None,
    label: str | None = None,
    published: bool = False,
    heat_map: bool = False,
    width: float = paper.COLUMN,
    workspace: str | Path | None = None,
) -> Any:
    """An Altair chart of profiles or series, with a panel for each measure of `y`.

    `width` is in inches. The chart's `description` is its caption, and its `usermeta["notes"]`
    say where the runs are not like for like.
    """
    paper.check_width(width)
    drawn = overlay(runs, k, label, workspace)
    measures = _measures(drawn, [y] if isinstance(y, str) else y)
    panels = [drawn.panel(name, x, published=published and not heat_map) for name in measures]
    figure, notes = Figure(drawn, panels, heat_map), drawn.warnings(panels)
    if published and "overlap_label" in measures and drawn.left_out():
        notes.append(drawn.left_out())
    elif published and not any(panel.published for panel in panels):
        notes.append("No published curve is drawn: none matches these runs and measures.")
    chart = figure.chart(width)
    chart.description, chart.usermeta = figure.caption(), chart.usermeta | {"notes": notes}
    return chart


def overlay(
    runs: Stored | str | Sequence[Stored | str],
    k: int | None = None,
    label: str | None = None,
    workspace: str | Path | None = None,
) -> Overlay:
    """Of runs and series, or their ids or names. Some run must have the k and the label."""
    by_id: dict[str, StoredProfile] = {}
    for each in [runs] if isinstance(runs, str | Stored) else runs:
        stored = load(each, workspace) if isinstance(each, str) else each
        if not isinstance(stored, Stored):
            raise InputError(f"{stored!r:.60} is not a run. Give runs, series, or their ids.")
        by_id |= {run.id: profile_run(run) for run in stored.runs}
    if not (found := list(by_id.values())):
        raise InputError("There is no run to draw. Give at least one profile.")
    ks = sorted({k for run in found for k in curves.ks(run)})
    if k is not None and k not in ks:
        raise InputError(f"These runs have no k = {k}. Use {listing(ks)}.")
    labels = list(dict.fromkeys(name for run in found for name in curves.labels(run)))
    root, real = found[0].workspace.root, {r.id for r in found if not comparison.is_control(r)}
    holding = [s for s in all_series(root) if found[1:] and real <= {run.id for run in s.runs}]
    series = min(holding, key=lambda series: len(series.runs), default=None)
    known = [*all_runs(root)[0], *all_series(root)]
    return Overlay(found, known, series, k, label and find_column(label, labels))


def _measures(drawn: Overlay, asked: Sequence[str]) -> list[str]:
    """A user may name a property by its column, and all of them as `properties`."""
    own = [name for name in drawn.measures if name.startswith(PROPERTY)]
    known = {name.removeprefix(PROPERTY): [name] for name in own}
    known |= {name: [name] for name in drawn.measures} | ({"properties": own} if own else {})
    if not asked:
        raise InputError("Name at least one measure, such as id.")
    if unknown := [name for name in asked if name not in known]:
        raise InputError(
            f"There is no measure '{unknown[0]}' here. Use {listing(drawn.measures, 30)}. "
            "A numeric column becomes one with --property."
        )
    names = list(dict.fromkeys(name for each in asked for name in known[each]))
    if absent := [name for name in names if not drawn.holds(name)]:
        raise InputError(drawn.why_not(absent[0]))
    return names
