"""Profiles drawn together. Curves, `plot`, `compare`, notebooks and reports come through here."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import altair as alt
import pandas as pd

from layerscope.analysis.curves import findings, published
from layerscope.analysis.curves.steps import progression
from layerscope.analysis.curves.table import PROPERTY
from layerscope.charts import style
from layerscope.charts.curves.lines import DEPTHS, Curves
from layerscope.errors import InputError, listing
from layerscope.measures import Measure, registry
from layerscope.results import comparison
from layerscope.results.profile import curves, stored
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import Run, Stored
from layerscope.store import upgrade
from layerscope.store.manifest import RunManifest, SeriesManifest

_HEADLINE = ("id", "overlap_label", "overlap_next")


class Overlay:
    def __init__(
        self,
        runs: Sequence[StoredProfile],
        known: Sequence[Stored],
        series: Stored | None = None,
        k: int | None = None,
        label: str | None = None,
    ) -> None:
        """The workspace's `known` runs and series settle each run's colour. `series` holds all
        `runs` but the controls. A run without this k or label uses its own."""
        self.known, self.series, self.k, self.label = known, series, k, label
        record = series.folder.record_of(SeriesManifest) if series else None
        real = {run.id: run for run in runs if not comparison.is_control(run)}
        varied = {m.run: m.varied for m in record.members if m.run in real} if record else {}
        self.steps = [real[list(varied)[n]] for n in progression(list(varied.values())) or []]
        rest = sorted((run for run in runs if run not in self.steps), key=comparison.is_control)
        self.runs = [*self.steps, *rest]
        self.names = _names(self.runs, varied, of_hub=bool(record and record.hub_models))
        self.table = pd.concat(map(self._curves_of, self.runs), ignore_index=True)

    def _curves_of(self, run: StoredProfile) -> pd.DataFrame:
        k, label = curves.own(run, self.k, self.label)
        return curves.at(run, k, label).assign(
            run=self.names[run.id],
            run_id=run.id,
            model=comparison.model_key(run),
            control=comparison.is_control(run),
            kind=run.record.data.kind,
            k=k,
            label=label,
            excluded=run.record.options.exclude_same,
        )

    @cached_property
    def colours(self) -> dict[str, str]:
        """A run of a progression has its place on the ramp, a control is grey, and any other run
        has its model's colour if that is free. So a further run changes no colour."""
        models = comparison.model_order(
            [r for r in (*self.known, *self.runs) if isinstance(r, Run)]
        )
        ramped: dict[str, str] = {}
        for each in filter(None, [*self.known, self.series]):
            ramped |= _on_the_ramp(each)
        colours: dict[str, str] = {}
        for run in self.runs:
            own = ramped.get(run.id) or style.model_colour(comparison.model_key(run), models)
            free = [colour for colour in (own, *style.PALETTE) if colour not in colours.values()]
            colours[run.id] = style.GREY if comparison.is_control(run) else (*free, own)[0]
        return {self.names[run]: colour for run, colour in colours.items()}

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """All that can be drawn, whether or not these runs hold them. Each property is one."""
        found = {name: each for name, each in registry().items() if each.is_curve}
        entry = found.pop("properties", None)
        for column in (column for run in self.runs for column in curves.properties(run)):
            assert entry
            name, title = PROPERTY + column, f"Prediction of {style.axis_title(column)}"
            found[name] = replace(entry, name=name, title=title)
        return found

    @cached_property
    def _banded(self) -> pd.DataFrame:
        return upgrade.drift_as_band(self.table)

    def holds(self, measure: str) -> bool:
        return bool(self.table[measure].notna().any())

    def headline(self) -> list[str]:
        """The paper's curves, then what the user asked for with --property and --probe."""
        asked = [n for n in self.measures if n.startswith(PROPERTY) or n == "probe_accuracy"]
        return [name for name in (*_HEADLINE, *asked) if self.holds(name)] or ["id"]

    def lacking(self, measure: str) -> list[StoredProfile]:
        """The runs that are older than this measure."""
        return [r for r in self.runs if measure in [m.name for m in stored.missing_measures(r)]]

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
        """A row for each run: its phases and its suggested layer."""
        by_run = self.table.groupby("run", sort=False)
        rows = [{"run": name, **findings.in_cells(own)} for name, own in by_run]
        return pd.DataFrame(rows).fillna("")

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

    def panel(
        self, measure: str, x: str | None = None, *, published: bool = False, lead: str = ""
    ) -> Curves:
        """By default against the layer where all runs are equally deep, and else against depth.

        The phases are those of the run `lead`, by default of the only one that is no control.
        """
        real = [run.id for run in self.runs if not comparison.is_control(run)]
        lead = lead or (real[0] if len(real) == 1 else "")
        beside = self.published(measure) if published else []
        depths = {stored.layers(run)[-1] for run in self.runs} | {each.blocks for each in beside}
        x = x or ("layer" if len(depths) == 1 else "depth")
        if x not in DEPTHS:
            raise InputError(f"There is no axis '{x}'. Use {listing(DEPTHS)}.")
        entry = replace(self.measures[measure], function=None, evidence=None)  # plain data only
        return Curves(self._banded, entry, self.colours, x, beside, lead)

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


def overview(runs: Sequence[StoredProfile], series: Stored | None = None) -> Any:
    """The headline curves in a row, for a notebook."""
    place = runs[0].workspace
    known = [Run(each, place) for each in place.runs()[0] if isinstance(each.record, RunManifest)]
    drawn = Overlay(runs, known, series)
    charts = [drawn.panel(name).chart(height=200, columns=2) for name in drawn.headline()]
    for chart in charts:
        chart.width = 280
        chart.params = chart.config = chart.padding = alt.Undefined  # for whole figures only
    return alt.hconcat(*charts).resolve_scale(color="independent", shape="independent")


def _on_the_ramp(entry: Stored) -> dict[str, str]:
    """By id, the colours of a series' runs, if they form a progression."""
    if not isinstance(entry.record, SeriesManifest):
        return {}
    real = {run.id for run in entry.runs if not comparison.is_control(run)}
    members = [member for member in entry.record.members if member.run in real]
    steps = [members[n].run for n in progression([each.varied for each in members]) or []]
    return dict(zip(steps, style.ramp(len(steps)), strict=True))


def _names(
    runs: Sequence[StoredProfile], varied: dict[str, dict[str, Any]], *, of_hub: bool
) -> dict[str, str]:
    """Short enough for a legend: what all the names share is left to the caption."""
    names = comparison.display_names(runs)
    endings = {re.sub(r"^.*? on | \(.*", "", name) for name in names.values()}
    if runs[1:] and len(endings) == 1:
        names = {run: name.replace(f" on {min(endings)}", "") for run, name in names.items()}
    short = dict(names)
    for run, own in varied.items():
        differing = [n for n in own if any(each.get(n) != own[n] for each in varied.values())]
        # Hub models keep their own names, as do those of any run beside them.
        if differing and not (of_hub and differing == ["model"]):
            short[run] = comparison.varied_label({name: own[name] for name in differing})
    chosen = short if len(set(short.values())) == len(short) else names
    return {run: style.printable(name) for run, name in chosen.items()}


def _how_to_add(older: Sequence[StoredProfile]) -> str:
    """Precomputed runs have no vectors to measure."""
    own = [run.id for run in older if not run.in_gallery]
    return f" Add it: layerscope measure {own[0]}" if own else ""
