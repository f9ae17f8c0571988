"""Measures against depth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from layerscope.analysis.phases import Phases
from layerscope.analysis.published import Published
from layerscope.charts import style
from layerscope.measures import Measure

DEPTHS = {"depth": "Relative depth", "layer": "Layer"}
_AXES = {  # where the measure's title does not say what its numbers are
    "id": "ID (TwoNN)",
    "id_gride": "ID (Gride)",
    "overlap_label": "Label overlap",
    "overlap_next": "Overlap with next layer",
}
_SHAPES = (
    "circle", "square", "triangle-up", "diamond", "triangle-down", "triangle-right", "triangle-left"
)  # fmt: skip
_PUBLISHED, _MOST_ENTRIES = "#777777", 12


@dataclass(frozen=True)
class Curves:
    """One measure of several runs."""

    table: pd.DataFrame  # from `comparison.overlay`
    measure: Measure
    colours: Mapping[str, str]  # by the name of a run, in the legend's order
    x: str = "depth"
    published: Sequence[Published] = ()

    @property
    def axis(self) -> str:
        return _AXES.get(self.measure.name, self.measure.title)

    @cached_property
    def values(self) -> pd.DataFrame:
        """The measure as `value`, its band from `low` to `high`, `chance` and `deduped`."""
        table, name = self.table, self.measure.name
        parts = {name: "value"} | {f"{name}_{part}": part for part in ("low", "high", "chance")}
        data = table.reindex(columns=["run", "run_id", *DEPTHS, *parts]).rename(columns=parts)
        if ":" in name:  # a property, whose name is the user's: year_low may be another
            data = data.assign(low=np.nan, high=np.nan, chance=0.0)
        data["band"] = np.where(data["low"].notna(), "a 95% interval", "")
        data["deduped"] = np.nan
        if name == "id":
            drifts = data["low"].isna() & table["id_error"].notna()  # runs that hold no interval
            data.loc[drifts, "low"] = table["id"] - table["id_error"]
            data.loc[drifts, "high"] = table["id"] + table["id_error"]
            data.loc[drifts, "band"] = "the drift between scales"
            matters = table.groupby("run_id")["lowered"].transform("any")
            data["deduped"] = table["id_deduped"].where(matters)
        return data.dropna(subset="value")

    def key(self) -> str:
        """What the bands, the broken lines and the crosses are."""
        data = self.values
        bands = data[data["band"] != ""].groupby("band")["run"].unique()
        said = [kind + f" for {', '.join(own)}" * (len(bands) > 1) for kind, own in bands.items()]
        lines = [f"The band is {', and '.join(said)}."] * bool(said)
        if data["deduped"].notna().any():
            lines.append("The dashed line is the ID without near-copies.")
        if data["chance"].notna().any():
            lines.append("The dotted line is chance.")
        if self.measure.name == "id" and self.table["id_error"].isna().all():
            lines.append("No drift is known: so few points give one scale only.")
        return " ".join(lines + self._crosses())

    def _crosses(self) -> list[str]:
        return [f"Crosses: {each.source} ({each.about})." for each in self.published]

    def marks(self, sources: Sequence[str], legend: Mapping[str, Any] | None, size: int) -> Any:
        """The layers of the chart, with the points on top. `sources` are all that get crosses.

        A colour and a shape tell each run apart, so that the figure survives in grey.
        """
        names = [*self.colours, *sources]
        shapes = [shape for shape, _ in zip(cycle(_SHAPES), self.colours)]
        inks = alt.Scale(domain=names, range=[*self.colours.values(), *[_PUBLISHED] * len(sources)])
        forms = alt.Scale(domain=names, range=[*shapes, *["cross"] * len(sources)])
        along, up = self.along(), alt.Y("value:Q", title=self.axis)
        colour = alt.Color("run:N", scale=inks, legend=None)
        data = self.values.drop(columns=["band", "chance", "deduped"])
        base = alt.Chart(data).encode(along, colour)
        layers = [
            base.mark_area(opacity=0.15).encode(alt.Y("low:Q", title=self.axis), y2="high:Q"),
            base.mark_line().encode(up),
        ]
        layers[:0] = self._guide("chance", "chance", [1, 3], colour)
        layers[:0] = self._guide("deduped", "without near-copies", [6, 3], colour)
        key = legend and alt.Legend(**legend, values=_thinned(names))
        points = alt.Chart(pd.concat([data, *(each.points() for each in self.published)]))
        points = points.mark_point(size=size, opacity=1, filled=True, cursor="pointer").encode(
            along,
            up,
            alt.Color("run:N", scale=inks, legend=key, title=None),
            alt.Shape("run:N", scale=forms, legend=key, title=None),
            tooltip=self._tips("low", "high"),
        )
        return [*layers, points]

    def _guide(self, column: str, words: str, dash: list[int], colour: Any) -> list[Any]:
        """Broken lines that are named in place. A level that all runs share is drawn once."""
        data = self.values[["run", self.x]].assign(value=self.values[column], guide=words).dropna()
        if data.empty:
            return []
        if data["value"].nunique() == 1 and column == "chance":
            data, colour = data.sort_values(self.x).iloc[[0, -1]], alt.value(_PUBLISHED)
        place = (self.along(), alt.Y("value:Q", title=self.axis))
        ends = data[data[self.x] == data[self.x].max()].nlargest(1, "value")
        name = alt.Chart(ends).mark_text(text=words, align="right", baseline="bottom", dy=-3)
        line = alt.Chart(data).mark_line(strokeDash=dash).encode(*place, color=colour)
        return [line, name.encode(*place, color=alt.value(_PUBLISHED))]

    def along(self) -> Any:
        ticks = alt.Axis(tickMinStep=1, format="d") if self.x == "layer" else alt.Axis(tickCount=5)
        scale = alt.Scale(nice=False, zero=False, padding=8)
        return alt.X(f"{self.x}:Q", title=DEPTHS[self.x], axis=ticks, scale=scale)

    def _tips(self, *more: str) -> list[Any]:
        value = alt.Tooltip("value:Q", title=self.measure.title, format=".3f")
        return ["run:N", "layer:Q", value, *(alt.Tooltip(f"{n}:Q", format=".3f") for n in more)]

    def cells(self) -> Any:
        """A row for each run, and a cell for each of its layers."""
        data = self.values[["run", "run_id", *DEPTHS, "value"]]
        half = self.table.groupby("run")[self.x].agg(lambda own: own.diff().min() / 2).fillna(0.5)
        half = data["run"].map(half)
        data = data.assign(start=data[self.x] - half, end=data[self.x] + half)
        axis = alt.Axis(tickMinStep=1 if self.x == "layer" else 0.25, grid=False)
        scale = alt.Scale(nice=False, zero=False)
        return (
            alt.Chart(data)
            .mark_rect(cursor="pointer")
            .encode(
                alt.X("start:Q", title=DEPTHS[self.x], scale=scale, axis=axis),
                alt.X2("end:Q"),
                alt.Y("run:N", title=None, sort=list(self.colours)[::-1]).axis(labelOverlap=True),
                alt.Color("value:Q", title=self.axis).scale(scheme="viridis").legend(orient="top"),
                tooltip=self._tips(),
            )
        )

    def chart(
        self, phases: tuple[Phases, pd.DataFrame] | None = None, height: int = 320, columns: int = 3
    ) -> Any:
        """For a page. `phases` come with their run's curves."""
        legend = style.legend(columns).to_dict()
        *layers, points = self.marks([each.source for each in self.published], legend, 70)
        if phases and phases[0].peak is not None:
            layers.insert(0, _shading(*phases, self.x))
        chart = joined([*layers, points.add_params(style.click("run_id", "layer"))])
        rows = -(-min(len(self.colours), _MOST_ENTRIES) // columns)
        reading = f"{self.measure.meaning} {self.key()}".strip()
        return style.finish(chart, self.measure.title, reading, height + 16 * rows)

    def heat_map(self) -> Any:
        """For a page."""
        chart = self.cells().add_params(style.click("run_id", "layer"))
        height = min(620, 170 + 26 * len(self.colours))
        return style.finish(chart, self.measure.title, self.measure.meaning, height)


def joined(layers: Sequence[Any]) -> Any:
    return alt.layer(*layers).resolve_scale(color="independent", shape="independent")


def _thinned(names: list[str]) -> list[str]:
    """A long series is named at even steps along its ramp; controls and crosses come last."""
    if len(names) <= _MOST_ENTRIES:
        return names
    places = np.linspace(0, len(names) - 4, _MOST_ENTRIES - 3).round().astype(int)
    return [names[place] for place in places] + names[-3:]


def _shading(phases: Phases, curves: pd.DataFrame, x: str) -> Any:
    places = curves.set_index("layer", drop=False)[x]
    before, after = ((places + 0.48 * (places.shift(n) - places)).fillna(places) for n in (1, -1))
    stretches = {"peak": (phases.peak,) * 2, "plateau": phases.plateau, "ascent": phases.ascent}
    rows = [
        {"phase": name, x: before[span[0]], "end": after[span[1]]}
        for name, span in stretches.items()
        if span
    ]
    base = alt.Chart(pd.DataFrame(rows)).encode(alt.X(f"{x}:Q", title=DEPTHS[x]))
    words = base.mark_text(align="left", baseline="top", dx=3, dy=3, color=style.GREY, y=0)
    shade = base.mark_rect(color=style.GREY, opacity=0.12).encode(x2="end:Q")
    return shade + words.encode(text="phase:N")
