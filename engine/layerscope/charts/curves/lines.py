"""Measures against depth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import TYPE_CHECKING, Any

import altair as alt
import numpy as np
import pandas as pd

from layerscope.analysis.curves.phases import find_phases
from layerscope.analysis.curves.published import Published
from layerscope.charts import style

if TYPE_CHECKING:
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
_GUIDES = {  # column: its name, its dashes, and their picture in the legend
    "deduped": ("without near-copies", [6, 3], "M-1.6-.2h1.3v.4h-1.3zM.3-.2h1.3v.4H.3z"),
    "chance": ("chance", [1, 3], "M-1.4-.2h.4v.4h-.4zM-.2-.2h.4v.4h-.4zM1-.2h.4v.4H1z"),
}
_PARTS = ("low", "high", "band", "chance")  # `band` names what lies between the first two
_MARKER = "marker"
_NEUTRAL, _MOST_ENTRIES = "#777777", 12


@dataclass(frozen=True)
class Curves:
    """One measure of several runs."""

    table: pd.DataFrame  # from an `Overlay`
    measure: "Measure"
    colours: Mapping[str, str]  # by the name of a run, in the legend's order
    x: str = "depth"
    published: Sequence[Published] = ()
    lead: str = ""  # the id of the run whose phases are shaded

    @property
    def axis(self) -> str:
        return _AXES.get(self.measure.name, self.measure.title)

    @cached_property
    def values(self) -> pd.DataFrame:
        """The measure as `value`, its band from `low` to `high`, `chance` and `deduped`."""
        table, name = self.table, self.measure.name
        parts = {name: "value"} | {f"{name}_{part}": part for part in _PARTS}
        data = table.reindex(columns=["run", "run_id", *DEPTHS, *parts]).rename(columns=parts)
        if ":" in name:  # a property, whose name is the user's: year_low may be another
            data = data.assign(low=np.nan, high=np.nan, band=None, chance=0.0)
        data["band"] = (
            data["band"].astype("str").fillna("a 95% interval").where(data["low"].notna())
        )
        data["deduped"] = np.nan
        if name == "id":
            matters = table.groupby("run_id")["lowered"].transform("any")
            data["deduped"] = table["id_deduped"].where(matters)
        return data.dropna(subset="value")

    def key(self) -> str:
        """What the bands, the broken lines and the crosses are."""
        data = self.values
        bands = data.groupby("band")["run"].unique()
        said = [f"{n} for {', '.join(own)}" if len(bands) > 1 else n for n, own in bands.items()]
        lines = [f"The band is {', and '.join(said)}."] if said else []
        if data["deduped"].notna().any():
            lines.append("The dashed line is the ID without near-copies.")
        if data["chance"].notna().any():
            lines.append("The dotted line is chance.")
        if self.measure.name == "id" and self.table["id_error"].isna().all():
            lines.append("No drift is known: so few points give one scale only.")
        if len(self._phases):
            lines.append(f"Shaded are the phases of {self._of_lead()['run'].iloc[0]}.")
        return " ".join(lines + self._crosses())

    def _of_lead(self) -> pd.DataFrame:
        return self.table[self.table["run_id"] == self.lead]

    @cached_property
    def _phases(self) -> pd.DataFrame:
        is_shaded = self.lead and self.measure.name == "id"
        return _stretches(self._of_lead(), self.x) if is_shaded else pd.DataFrame()

    def _crosses(self) -> list[str]:
        return [f"Crosses: {each.source} ({each.about})." for each in self.published]

    def extras(self) -> dict[str, str]:
        """The legend's entries after the runs, with their shapes."""
        guides = (_GUIDES[name] for name in _GUIDES if self.values[name].notna().any())
        return {each.source: "cross" for each in self.published} | {g[0]: g[2] for g in guides}

    def marks(self, extras: Mapping[str, str], legend: Mapping[str, Any] | None, size: int) -> Any:
        """The layers of the chart, with the points on top. `extras` are those of all panels.

        A colour and a shape tell each run apart, so that the figure survives in grey.
        """
        names = [*self.colours, *extras]
        shapes = [shape for shape, _ in zip(cycle(_SHAPES), self.colours)]
        inks = alt.Scale(domain=names, range=[*self.colours.values(), *[_NEUTRAL] * len(extras)])
        forms = alt.Scale(domain=names, range=[*shapes, *extras.values()])
        along, up = self.along(), self._up("value")
        colour = alt.Color("run:N", scale=inks, legend=None)
        data = self.values.drop(columns=["band", *_GUIDES])
        base = alt.Chart(data).encode(along, colour)
        layers = [
            base.mark_area(opacity=0.15).encode(self._up("low"), y2="high:Q"),
            base.mark_line().encode(up),
        ]
        for name, (words, dashes, _) in _GUIDES.items():
            guide = (
                self.values[["run", self.x]].assign(value=self.values[name], guide=words).dropna()
            )
            ink = colour
            if name == "chance" and guide["value"].nunique() == 1:  # all runs share it
                guide, ink = guide.sort_values(self.x).iloc[[0, -1]], alt.value(_NEUTRAL)
            if len(guide):
                line = alt.Chart(guide).mark_line(strokeDash=dashes)
                layers.insert(0, line.encode(along, up, color=ink))
        key = legend and alt.Legend(**legend, values=[*_thinned(list(self.colours)), *extras])
        points = alt.Chart(pd.concat([data, *(each.points() for each in self.published)]))
        points = points.mark_point(size=size, opacity=1, filled=True, cursor="pointer").encode(
            along,
            up,
            alt.Color("run:N", scale=inks, legend=key, title=None),
            alt.Shape("run:N", scale=forms, legend=key, title=None),
            tooltip=self._tips("low", "high"),
        )
        shading = [_shading(self._phases, self.x)] if len(self._phases) else []
        return [*shading, *layers, points]

    def _up(self, column: str) -> Any:
        """From zero, unless chance is there to be the floor."""
        scale = alt.Scale(zero=not self.values["chance"].notna().any())
        return alt.Y(f"{column}:Q", title=self.axis, scale=scale)

    def along(self) -> Any:
        ticks = alt.Axis(tickMinStep=1, format="d") if self.x == "layer" else alt.Axis(tickCount=5)
        scale = alt.Scale(nice=False, zero=False, padding=8)
        return alt.X(f"{self.x}:Q", title=DEPTHS[self.x], axis=ticks, scale=scale)

    def _tips(self, *more: str) -> list[Any]:
        value = alt.Tooltip("value:Q", title=self.measure.title, format=".3f")
        return ["run:N", "layer:Q", value, *(alt.Tooltip(f"{n}:Q", format=".3f") for n in more)]

    def cells(self, title: str | None = None) -> Any:
        """A row for each run, and a cell for each of its layers."""
        data = self.values[["run", "run_id", *DEPTHS, "value"]]
        half = self.table.groupby("run")[self.x].agg(lambda own: own.diff().min() / 2).fillna(0.5)
        half = data["run"].map(half)
        data = data.assign(start=data[self.x] - half, end=data[self.x] + half)
        axis = alt.Axis(tickMinStep=1 if self.x == "layer" else 0.25, grid=False)
        scale = alt.Scale(nice=False, zero=False)
        key = alt.Legend(orient="top", gradientThickness=6, gradientLength=140, tickCount=3)
        return (
            alt.Chart(data)
            .mark_rect(cursor="pointer")
            .encode(
                alt.X("start:Q", title=DEPTHS[self.x], scale=scale, axis=axis),
                alt.X2("end:Q"),
                alt.Y("run:N", title=None, sort=list(self.colours)[::-1]).axis(labelOverlap=True),
                alt.Color("value:Q", title=title).scale(scheme="viridis").legend(key),
                tooltip=self._tips(),
            )
        )

    def marker(self, layer: int) -> dict[str, pd.DataFrame]:
        """The table that puts a chart's upright line at this layer of the leading run."""
        own = self._of_lead()
        return {_MARKER: own.loc[own["layer"] == layer, [self.x]]}

    def chart(self, height: int = 320, columns: int = 3, *, marked: bool = False) -> Any:
        """For a page. If `marked`, it takes a `marker`, which moves without a new chart."""
        longest = max(map(len, self.colours))
        columns = max(1, min(columns, 24 * columns // (longest + 4)))  # 24 letters to a column
        legend = style.legend(columns).to_dict()
        *layers, points = self.marks(self.extras(), legend, 70)
        if marked:
            rule = alt.Chart(alt.NamedData(_MARKER)).mark_rule(color=style.GREY)
            layers.insert(0, rule.encode(self.along()))
        chart = joined([*layers, points.add_params(style.click("run_id", "layer"))])
        rows = -(-(min(len(self.colours), _MOST_ENTRIES) + len(self.extras())) // columns)
        reading = f"{self.measure.meaning} {self.key()}".strip()
        return style.finish(chart, self.measure.title, reading, height + 16 * rows)

    def heat_map(self) -> Any:
        """For a page."""
        chart = self.cells().add_params(style.click("run_id", "layer"))
        height = min(620, 170 + 26 * len(self.colours))
        return style.finish(chart, self.measure.title, self.measure.meaning, height)


def joined(layers: Sequence[Any]) -> Any:
    return alt.layer(*layers, resolve={"scale": {"color": "independent", "shape": "independent"}})


def _thinned(names: list[str]) -> list[str]:
    """A long series is named at even steps along its ramp; its controls come last."""
    if len(names) <= _MOST_ENTRIES:
        return names
    places = np.linspace(0, len(names) - 3, _MOST_ENTRIES - 2).round().astype(int)
    return [names[place] for place in places] + names[-2:]


def _stretches(curves: pd.DataFrame, x: str) -> pd.DataFrame:
    if (phases := find_phases(curves)).peak is None:
        return pd.DataFrame()
    places = curves.set_index("layer", drop=False)[x]
    before, after = ((places + 0.48 * (places.shift(n) - places)).fillna(places) for n in (1, -1))
    stretches = {"peak": (phases.peak,) * 2, "plateau": phases.plateau, "ascent": phases.ascent}
    rows = [
        {"phase": name, x: before[span[0]], "end": after[span[1]]}
        for name, span in stretches.items()
        if span
    ]
    return pd.DataFrame(rows)


def _shading(stretches: pd.DataFrame, x: str) -> Any:
    base = alt.Chart(stretches).encode(alt.X(f"{x}:Q", title=DEPTHS[x]))
    words = base.mark_text(align="left", baseline="top", dx=3, dy=3, color=style.GREY, y=0)
    shade = base.mark_rect(color=style.GREY, opacity=0.12).encode(x2="end:Q")
    return shade + words.encode(text="phase:N")
