"""Profile runs drawn together. Curves, `plot`, `compare` and reports all come through here."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd

from layerscope.analysis.curves import published
from layerscope.analysis.curves.steps import progression
from layerscope.charts import style
from layerscope.charts.curves import paper
from layerscope.charts.curves.lines import DEPTHS, Curves
from layerscope.data.dataset import find_column
from layerscope.errors import InputError, listing
from layerscope.measures import Measure, registry
from layerscope.results import comparison
from layerscope.results.library import all_runs, all_series, load, profile_run
from layerscope.results.profile.run import PROPERTY, ProfileRun
from layerscope.results.run import Stored
from layerscope.results.series import Series
from layerscope.results.series import label as member_label
from layerscope.results.share import captions

_HEADLINE = ("id", "overlap_label", "overlap_next")
_WIDTHS = (1.5, 20)  # inches


class Overlay:
    def __init__(
        self, runs: Sequence[ProfileRun], k: int | None = None, label: str | None = None
    ) -> None:
        """A run without this k or label uses its own."""
        self.k, self.label = k, label
        self.series = _series_of(runs)
        self.steps = _steps(self.series, runs) if self.series else []
        rest = sorted((run for run in runs if run not in self.steps), key=comparison.is_control)
        self.runs = [*self.steps, *rest]
        self.names = _names(self.runs, self.series)
        self.table = comparison.overlay(self.runs, k, label)
        self.table["run"] = self.table["run_id"].map(self.names)

    @cached_property
    def colours(self) -> dict[str, str]:
        """A progression lies on the ramp, a control is grey, and a model has one colour always."""
        known = comparison.model_order([*all_runs(self.runs[0].workspace.root)[0], *self.runs])
        colours = dict(
            zip((run.id for run in self.steps), style.ramp(len(self.steps)), strict=True)
        )
        for run in self.runs[len(self.steps) :]:
            own = style.model_colour(comparison.model_key(run), known)
            free = [colour for colour in (own, *style.PALETTE) if colour not in colours.values()]
            colours[run.id] = style.GREY if comparison.is_control(run) else (*free, own)[0]
        return {self.names[run]: colour for run, colour in colours.items()}

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """All that can be drawn, whether or not these runs hold them. Each property is one."""
        curves = {name: each for name, each in registry().items() if each.is_curve}
        entry = curves.pop("properties", None)
        for column in dict.fromkeys(column for run in self.runs for column in run.properties):
            assert entry
            name = PROPERTY + column
            curves[name] = replace(entry, name=name, title=f"Prediction of {column}")
        return curves

    def holds(self, measure: str) -> bool:
        return bool(self.table[measure].notna().any())

    def headline(self) -> list[str]:
        """The paper's curves, then what the user asked for with --property and --probe."""
        asked = [n for n in self.measures if n.startswith(PROPERTY) or n == "probe_accuracy"]
        return [name for name in (*_HEADLINE, *asked) if self.holds(name)] or ["id"]

    def lacking(self, measure: str) -> list[ProfileRun]:
        """The runs that are older than this measure."""
        return [run for run in self.runs if measure in [m.name for m in run.missing_measures()]]

    def why_not(self, measure: str) -> str:
        """Cause and remedy, for a measure that none of the runs holds."""
        entry = self.measures[measure]
        if older := self.lacking(measure):
            cause = f"the run is older than this measure.{_how_to_add(older)}"
        elif entry.needs == "labels" and self.table["label"].isna().all():
            cause = "give the run a label column with --label."
        elif measure == "probe_accuracy":
            cause = "it is computed for the run's own label, and only with --probe."
        else:
            cause = "the run's notes say why."
        return f"{entry.title} is not available: {cause}"

    def findings(self) -> pd.DataFrame:
        found = comparison.findings(self.runs, self.k, self.label)
        return found.assign(run=list(self.names.values()))

    def published(self, measure: str) -> list[published.Published]:
        return published.beside(self.table, measure)

    def left_out(self) -> str:
        """Why proteins have no published overlap beside them, if so."""
        if self.published("overlap_label") or "protein" not in set(self.table["kind"]):
            return ""
        return (
            "The published overlap is left out: it holds for k = 10 and SCOPe superfamilies, "
            "without neighbours of the same family."
        )

    def curves(self, measure: str, x: str | None = None, *, published: bool = False) -> Curves:
        """By default against the layer where all runs are equally deep, and else against depth."""
        beside = self.published(measure) if published else []
        depths = {run.last_layer for run in self.runs} | {each.blocks for each in beside}
        x = x or ("layer" if len(depths) == 1 else "depth")
        if x not in DEPTHS:
            raise InputError(f"There is no axis '{x}'. Use {listing(DEPTHS)}.")
        return Curves(self.table, self.measures[measure], self.colours, x, beside)

    def panels(
        self, y: str | Sequence[str], x: str | None = None, *, published: bool = False
    ) -> list[Curves]:
        """For measures as a user names them: a property also by its column, or all of them."""
        own = [name for name in self.measures if name.startswith(PROPERTY)]
        known = {name.removeprefix(PROPERTY): [name] for name in own}
        known |= {name: [name] for name in self.measures} | ({"properties": own} if own else {})
        names = []
        for name in [y] if isinstance(y, str) else y:
            if name not in known:
                raise InputError(
                    f"There is no measure '{name}' here. Use {listing(self.measures, 30)}. "
                    "A numeric column becomes one with --property."
                )
            names += known[name]
        if not names:
            raise InputError("Name at least one measure, such as id.")
        for name in names:
            if not self.holds(name):
                raise InputError(self.why_not(name))
        return [self.curves(name, x, published=published) for name in dict.fromkeys(names)]

    def warnings(self, panels: Sequence[Curves] = ()) -> list[str]:
        """What a reader of the figure would not see by itself."""
        notes = []
        if differing := comparison.differences(self.runs, self.table):
            notes.append(
                f"These runs are not like for like. They differ in {', '.join(differing)}."
            )
        for panel in panels:
            if absent := [name for name in self.colours if name not in set(panel.values["run"])]:
                remedy = _how_to_add(self.lacking(panel.measure.name))
                notes.append(f"{panel.measure.title} is missing for {listing(absent)}.{remedy}")
        return notes

    def caption(self, panels: Sequence[Curves], *, heat: bool = False) -> str:
        """What each panel shows, then each run's sample size, k, pooling and model revision."""
        parts = []
        for place, panel in enumerate(panels):
            letter = f"({chr(ord('a') + place % 26)}) " * (len(panels) > 1)
            parts.append(f"{letter}{panel.axis} by {DEPTHS[panel.x].lower()}.")
            parts += [] if heat else [panel.key()]
        choices = {name: str(v) for name, v in (("k", self.k), ("label", self.label)) if v}
        return " ".join(filter(None, [*parts, captions.caption(self.runs, choices, self.names)]))

    def command(self, panels: Sequence[Curves], *, heat: bool = False) -> list[str]:
        """The words of the `plot` command that draws these."""
        whole = self.series and {*self.series.runs} == {*self.runs}
        words = [self.series.id] if self.series and whole else [run.id for run in self.runs]
        words += [word for panel in panels for word in ("-y", panel.measure.name)]
        words += ["-x", panels[0].x] + ["-k", str(self.k)] * bool(self.k)
        words += ["--label", self.label] if self.label else []
        words += ["--published"] * any(p.published for p in panels) + ["--heat-map"] * heat
        return ["layerscope", "plot", *words, "-o", "figure.pdf"]


def overlay(
    runs: Stored | str | Sequence[Stored | str],
    k: int | None = None,
    label: str | None = None,
    workspace: str | Path | None = None,
) -> Overlay:
    """Of runs and series, or their ids or names. Some run must have the k and the label."""
    found: dict[str, ProfileRun] = {}
    for each in [runs] if isinstance(runs, str | Stored) else runs:
        stored = load(each, workspace) if isinstance(each, str) else each
        if not isinstance(stored, Stored):
            raise InputError(f"{stored!r:.60} is not a run. Give runs, series, or their ids.")
        members = stored.runs if isinstance(stored, Series) else [stored]
        found |= {run.id: profile_run(run) for run in members}
    if not found:
        raise InputError("There is no run to draw. Give at least one profile.")
    ks = sorted({k for run in found.values() for k in run.ks})
    if k is not None and k not in ks:
        raise InputError(f"These runs have no k = {k}. Use {listing(ks)}.")
    labels = list(dict.fromkeys(name for run in found.values() for name in run.labels))
    return Overlay(list(found.values()), k, label and find_column(label, labels))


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
    if not _WIDTHS[0] <= width <= _WIDTHS[1]:
        raise InputError(f"--width is {width}. Use {_WIDTHS[0]} to {_WIDTHS[1]} inches.")
    drawn = overlay(runs, k, label, workspace)
    panels = drawn.panels(y, x, published=published and not heat_map)
    chart, notes = paper.fitted(panels, width, heat=heat_map), drawn.warnings(panels)
    if published and any(p.measure.name == "overlap_label" for p in panels) and drawn.left_out():
        notes.append(drawn.left_out())
    elif published and not any(panel.published for panel in panels):
        notes.append("No published curve is drawn: none matches these runs and measures.")
    chart.description = drawn.caption(panels, heat=heat_map)
    chart.usermeta = chart.usermeta | {"notes": notes}
    return chart


def overview(runs: Sequence[ProfileRun]) -> Any:
    """The headline curves in a row, for a notebook."""
    drawn = Overlay(runs)
    charts = [drawn.curves(name).chart(height=200, columns=2) for name in drawn.headline()]
    for chart in charts:
        chart.width = 280
        chart.params = chart.config = chart.padding = alt.Undefined  # for whole figures only
    return alt.hconcat(*charts).resolve_scale(color="independent", shape="independent")


def _series_of(runs: Sequence[ProfileRun]) -> Series | None:
    """The smallest series that holds all these runs, apart from controls."""
    ids = {run.id for run in runs if not comparison.is_control(run)}
    if len(runs) < 2:
        return None
    holding = [s for s in all_series(runs[0].workspace.root) if ids <= {run.id for run in s.runs}]
    return min(holding, key=lambda series: len(series.runs), default=None)


def _varied(series: Series, runs: Sequence[ProfileRun]) -> dict[str, dict[str, Any]]:
    """By id, of the members among `runs` that are no controls."""
    ids = {run.id for run in runs if not comparison.is_control(run)}
    return {r.id: own for r, own in zip(series.runs, series.varied, strict=True) if r.id in ids}


def _steps(series: Series, runs: Sequence[ProfileRun]) -> list[ProfileRun]:
    varied, by_id = _varied(series, runs), {run.id: run for run in runs}
    return [by_id[list(varied)[place]] for place in progression(list(varied.values())) or []]


def _names(runs: Sequence[ProfileRun], series: Series | None) -> dict[str, str]:
    """Short enough for a legend: what all the names share is left to the caption."""
    names = comparison.display_names(runs)
    endings = {re.sub(r"^.*? on | \(.*", "", name) for name in names.values()}
    if runs[1:] and len(endings) == 1:
        names = {run: name.replace(f" on {min(endings)}", "") for run, name in names.items()}
    varied = _varied(series, runs) if series else {}
    short = dict(names)
    for run, own in varied.items():
        differing = [n for n in own if any(each.get(n) != own[n] for each in varied.values())]
        if series and differing == ["model"] and series.record.hub_models:
            continue  # their own names say it, as do those of any run beside them
        short[run] = (
            member_label({name: own[name] for name in differing}) if differing else names[run]
        )
    return short if len(set(short.values())) == len(short) else names


def _how_to_add(older: Sequence[ProfileRun]) -> str:
    """Precomputed runs have no vectors to measure."""
    own = [run.id for run in older if not run.in_gallery]
    return f" Add it: layerscope measure {own[0]}" if own else ""
