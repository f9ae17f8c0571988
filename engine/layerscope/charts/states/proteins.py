"""A protein state: its sequence logo, and its places along proteins."""

from typing import Any

import altair as alt
import pandas as pd

from layerscope.charts import style

_CHEMISTRY = {
    "hydrophobic": ("AVILMFWC", style.PALETTE[1]),
    "polar": ("STNQY", style.PALETTE[2]),
    "basic": ("KRH", style.PALETTE[0]),
    "acidic": ("DE", style.PALETTE[5]),
    "G, P and others": ("", style.PALETTE[3]),
}
_LOGO_HEIGHT = 280


def logo(table: pd.DataFrame) -> Any:
    """From `StatesRun.logo`. The axis is a root, or the centre would dwarf its flanks."""
    group = {letter: name for name, (letters, _) in _CHEMISTRY.items() for letter in letters}
    total = table.groupby("offset")["bits"].transform("sum")
    high = table.groupby("offset")["share"].cumsum() * total**0.5
    data = table.assign(
        high=high,
        low=high - table["share"] * total**0.5,
        chemistry=table["residue"].map(group).fillna(list(_CHEMISTRY)[-1]),
    )
    top = max(1.0, float(high.max()))
    data["middle"] = (data["high"] + data["low"]) / 2
    data["size"] = ((data["high"] - data["low"]) / top * _LOGO_HEIGHT * 0.55).clip(upper=34)
    colours = alt.Scale(domain=list(_CHEMISTRY), range=[paint for _, paint in _CHEMISTRY.values()])
    ticks = alt.Axis(
        values=[bits**0.5 for bits in (0, 0.1, 0.5, 1, 2, 4) if bits**0.5 <= top],
        labelExpr="format(datum.value * datum.value, '.1~f')",
        grid=False,
    )
    base = alt.Chart(data).encode(
        alt.X("offset:O", title="Offset from the state's residue", axis=alt.Axis(labelAngle=0)),
        tooltip=["offset:O", "residue:N", "count:Q", alt.Tooltip("share:Q", format=".0%")],
    )
    blocks = base.mark_bar(stroke=alt.ExprRef("background"), strokeWidth=0.5).encode(
        alt.Y("high:Q", title="Bits (root scale)", axis=ticks, scale=alt.Scale(domain=[0, top])),
        alt.Color("chemistry:N", scale=colours, legend=style.legend(), title=None),
        y2="low:Q",
    )
    letters = base.transform_filter("datum.size >= 5").mark_text(color="white", fontWeight="bold")
    letters = letters.encode(y="middle:Q", text="residue:N", size=alt.Size("size:Q", scale=None))
    reading = "A column is tall where its residues differ from those of all the proteins."
    count = int(table.loc[table["offset"] == 0, "count"].sum())
    return style.finish(
        blocks + letters, "Sequence logo", reading, _LOGO_HEIGHT + 40, f"{count:,} residues"
    )


def places(table: pd.DataFrame) -> Any:
    """From `StatesRun.places`."""
    tagged = (table["tag"] != "").any()
    groups, colours = style.grouped(table["tag"].replace("", "(none)"))
    base = alt.Chart(table.assign(tag=groups, before=table["position"] - 1)).encode(
        alt.Y("protein:N", title="Protein", sort=None),
        tooltip=[
            "protein:N",
            "description:N",
            "position:Q",
            *(["residue:N"] if "residue" in table else []),
            *(["tag:N"] if tagged else []),
        ],
    )
    paint = alt.Color("tag:N", scale=colours, legend=style.legend())
    chain = base.mark_bar(height=7, opacity=0.6, color=style.GREY).encode(
        alt.X("before:Q", title="Position", axis=alt.Axis(grid=False), scale=alt.Scale(nice=False)),
        *([paint] if tagged else []),
        x2="position:Q",
    )
    ticks = base.transform_filter("datum.in_state").transform_calculate(at="datum.position - 0.5")
    ticks = ticks.mark_tick(color=style.INK, thickness=2, size=17, opacity=1).encode(x="at:Q")
    reading = "Ticks are the state's residues, on the proteins that take it most often."
    height = 130 + 24 * table["protein"].nunique()
    return style.finish(chain + ticks, "Places along proteins", reading, height, canvas=True)
