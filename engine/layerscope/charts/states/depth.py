"""States through depth: their curves, the flow of some tokens, a sentence, and where to look."""

import textwrap
from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from layerscope.analysis.states.depth import OTHER
from layerscope.analysis.states.naming import KINDS
from layerscope.charts import style
from layerscope.nouns import Nouns

_PANELS = {  # measure: panel, line
    "id": ("ID", "words"),
    "id_deduped": ("ID", "words without near-copies"),
    "id_items": ("ID", "whole sentences"),
    "overlap": ("Tag overlap", ""),
    "accuracy": ("Accuracy", ""),
    "bits": ("Bits", "about the next state"),
    "one_word": ("Share", "one-word states"),
    "kept": ("Share", "kept"),
    "loss_recovered": ("Share", "loss recovered"),
    "steering": ("Steering", "swaps that predict like their target"),
}
_METHODS = {
    "states": "states",
    "kmeans": "fresh k-means",
    "word": "word baseline",
    "random": "random step",
}
_DASHES = dict(zip(_METHODS.values(), [[1, 0], [6, 3], [1, 3], [6, 2, 1, 2]], strict=True))
_NO_TAG = "(no tag)"
_BAR, _GAP = 0.2, 0.008  # half a branch's height in rows, and the space between two in widths
_MOST_CHANGES = 20


def curves(table: pd.DataFrame, nouns: Nouns) -> Any:
    """From `DepthSeries.curves`: panels one above the other, so a layer is one upright line."""
    parts = table["measure"].str.partition(":")
    about = parts[0].map(_PANELS)
    data = table.assign(
        panel=about.str[0],
        line=parts[2].mask(parts[2] == "", about.str[1].map(nouns.say)),
        method=table["method"].map(_METHODS),
    )
    names = [*dict.fromkeys(panel for panel, _ in _PANELS.values() if panel in set(data["panel"]))]
    lines = data.sort_values("panel", key=lambda own: own != "Accuracy", kind="stable")["line"]
    colours = dict(zip(lines.unique(), style.PALETTE * len(lines), strict=False))
    layers = sorted(data["layer"].unique().tolist())
    methods = [each for each in _DASHES if each in set(data["method"])]
    panels = [
        _panel(data[data["panel"] == name], name, colours, methods, layers, name == names[-1])
        for name in names
    ]
    chart = alt.vconcat(*panels, spacing=6, resolve={"scale": {"color": "independent"}})
    reading = "Read down a layer to see what its geometry and its states do together."
    if "Steering" in names:
        reading += " Steering rises partly because less of the model is left to disagree."
    return style.finish(chart, "Curves through depth", reading, alt.Undefined)


def _panel(
    data: pd.DataFrame,
    name: str,
    colours: dict[str, str],
    methods: list[str],
    layers: list[int],
    is_last: bool,
) -> Any:
    own = data["line"].unique().tolist()
    axis = alt.Axis(values=layers, format="d", labels=is_last, ticks=is_last, grid=True)
    span = alt.Scale(domain=[layers[0], layers[-1]], nice=False, padding=10)
    key = alt.Legend(orient="top", direction="horizontal", offset=0, labelLimit=300)
    base = alt.Chart(data, height=130 if name == "Accuracy" else 72).encode(
        alt.X("layer:Q", title="Layer" if is_last else None, axis=axis, scale=span),
        alt.Y(
            "value:Q",
            title=name,
            scale=alt.Scale(zero=name not in ("Accuracy", "Bits")),
            axis=alt.Axis(tickCount=3, minExtent=30),
        ),
        alt.Color(
            "line:N",
            title=None,
            legend=key,
            scale=alt.Scale(domain=own, range=[colours[line] for line in own]),
        ),
        tooltip=["layer:Q", "line:N", "method:N", alt.Tooltip("value:Q", format=".3f")],
    )
    dashes = alt.Legend(orient="bottom", symbolSize=400, symbolStrokeColor=style.GREY)
    kinds = alt.Scale(domain=methods, range=[_DASHES[each] for each in methods])
    drawn = base.mark_line(strokeWidth=1.7).encode(
        strokeDash=alt.StrokeDash("method:N", scale=kinds, legend=dashes, title=None)
    )
    size = alt.when(alt.datum.method == "states").then(alt.value(34)).otherwise(alt.value(10))
    return drawn + base.mark_circle(opacity=1).encode(size=size)


def flow(branches: pd.DataFrame, links: pd.DataFrame, title: str, tagset: str | None) -> Any:
    """From `DepthSeries.river` or `family`. Depth runs down, which leaves room for the names."""
    layers = branches["layer"].unique().tolist()
    total = int(branches["count"].sum()) // len(layers)
    by_layer = branches.groupby("layer")
    unit = (1 - _GAP * (by_layer.size().max() - 1)) / total  # the width of one token
    width = branches["count"] * unit
    gaps = _GAP * (
        by_layer.cumcount() + (by_layer.size().max() - by_layer["count"].transform("size")) / 2
    )
    bars = branches.assign(
        row=by_layer.ngroup(), right=width.groupby(branches["layer"]).cumsum() + gaps
    )
    bars = bars.assign(
        left=bars["right"] - width,
        top=bars["row"] - _BAR,
        bottom=bars["row"] + _BAR,
        share=bars["count"] / total,
        text=bars["name"] + (" · " + bars["mark"]).where(bars["mark"] != "", ""),
        tag=bars["tag"].replace("", _NO_TAG),
    )
    ribbons = _ribbons(bars, links.assign(tag=links["tag"].replace("", _NO_TAG)), unit)
    common = pd.concat([bars, ribbons[:0], links]).groupby("tag")["count"].sum()
    order = common.drop(["", _NO_TAG], errors="ignore").sort_values(ascending=False).index
    shown = [*order[: len(style.PALETTE)]]
    rest = [style.OTHER] if len(order) > len(shown) else []
    rest += [_NO_TAG] if _NO_TAG in common else []
    for table in (bars, ribbons):
        table["colour"] = table["tag"].where(table["tag"].isin(shown + rest), style.OTHER)
    greys = [style.GREY if tagset else style.CONTENT] * len(rest)
    scale = alt.Scale(domain=shown + rest, range=[*style.PALETTE[: len(shown)], *greys])
    key = alt.Legend(
        orient="top", columns=12, symbolOpacity=1, symbolStrokeWidth=0, titleOrient="left"
    )
    colour = alt.Color("colour:N", scale=scale, title=tagset, legend=key if tagset else None)
    across = alt.X("left:Q", axis=None, scale=alt.Scale(domain=[0, 1]))
    rows = alt.Axis(values=[*range(len(layers))], labelExpr=f"{layers}[datum.value]", grid=False)
    span = alt.Scale(domain=[len(layers) - 1 + _BAR, -_BAR], nice=False)
    down = alt.Y("top:Q", title="Layer", axis=rows, scale=span)
    streams = alt.Chart(ribbons).mark_area(orient="horizontal", interpolate="basis", opacity=0.33)
    pick = style.click("layer", "state")
    tips = [
        "layer:Q",
        "state:O",
        "name:N",
        "mark:N",
        alt.Tooltip("count:Q", title="of these tokens"),
        alt.Tooltip("share:Q", format=".0%"),
    ]
    if tagset:
        tips += ["tag:N", alt.Tooltip("tag_share:Q", title="with this tag", format=".0%")]
    blocks = alt.Chart(bars).mark_rect(cursor="pointer", cornerRadius=2, stroke=style.MARKED)
    blocks = blocks.encode(
        across,
        down,
        colour,
        x2="right:Q",
        y2="bottom:Q",
        opacity=alt.when(alt.datum.state == OTHER).then(alt.value(0.4)).otherwise(alt.value(0.75)),
        strokeWidth=alt.when(pick).then(alt.value(3)).otherwise(alt.value(0)),
        tooltip=tips,
    )
    room = alt.ExprRef("max(1, scale('x', datum.right) - scale('x', datum.left) - 6)")
    names = alt.Chart(bars[bars["share"] >= 0.04]).mark_text(
        align="left", dx=4, fontSize=12, color=style.INK, limit=room, cursor="pointer"
    )
    chart = alt.layer(
        streams.encode(across, down, colour, x2="right:Q", detail="link:N"),
        blocks.add_params(pick),
        names.encode(across, y="row:Q", text="text:N", tooltip=tips),
    )
    tinted = ", in the colour of their commonest tag" if tagset else ""
    reading = f"Each bar is a state, as wide as its share of these tokens{tinted}; click one."
    return style.finish(chart, title, reading, 110 + 46 * len(layers), f"{total:,} tokens")


def _ribbons(bars: pd.DataFrame, links: pd.DataFrame, unit: float) -> pd.DataFrame:
    """Four points along each link. At either end, links lie in the order of their other ends."""
    places = bars.set_index(["layer", "state"])[["left", "row"]]
    table = links.join(places, on=["layer", "state"])
    table = table.join(places.add_prefix("next_"), on=["next_layer", "next"])
    table = table.sort_values(["layer", "left", "next_left"])
    width = table["count"] * unit
    start, end = (
        table[side] + width.groupby([table["layer"], table[side]]).cumsum() - width
        for side in ("left", "next_left")
    )
    points = zip((start, start, end, end), (_BAR, 0.42, 0.58, 1 - _BAR), strict=True)
    return pd.concat(
        table[["tag"]].assign(link=table.index, left=x, right=x + width, top=table["row"] + y)
        for x, y in points
    )


def grid(cells: pd.DataFrame, most: int) -> Any:
    """From `DepthSeries.grid`. Layers that give a piece the same name share one cell."""
    layers, pieces = cells["layer"].unique().tolist(), int(cells["position"].max()) + 1
    data = cells[cells["position"] < most].sort_values(["position", "layer"])
    data["text"] = data["name"] + (" · " + data["mark"]).where(data["mark"] != "", "")
    differs = data[["position", "text"]].ne(data[["position", "text"]].shift()).any(axis=1)
    data["left"] = data["layer"].map(layers.index) - 0.5
    data["right"] = data["left"].groupby(differs.cumsum()).transform("max") + 1
    data = data[differs].fillna({"kind": "unseen"})
    letters = ((data["right"] - data["left"]) * 190 / len(layers)).astype(int)
    lines = [
        textwrap.wrap(text, max(n, 4), max_lines=3, placeholder="…", break_on_hyphens=False)
        for text, n in zip(data["text"], letters, strict=True)
    ]
    data = data.assign(lines=["\n".join(each) for each in lines], above=[len(n) - 1 for n in lines])
    data["token"] = data["position"].astype(str) + " " + data["piece"]
    columns = alt.Axis(
        values=[*range(len(layers))], labelExpr=f"{layers}[datum.value]", grid=False, orient="top"
    )
    span = alt.Scale(domain=[-0.5, len(layers) - 0.5], nice=False)
    words = alt.Axis(labelExpr="slice(datum.value, indexof(datum.value, ' '))", labelFontSize=13)
    base = alt.Chart(data).encode(
        alt.X("left:Q", title="Layer", axis=columns, scale=span),
        alt.Y("token:N", title=None, sort=data["token"].unique().tolist(), axis=words),
        tooltip=["piece:N", "layer:Q", "state:O", "name:N", "mark:N", "kind:N"],
    )
    kinds = alt.Scale(
        domain=list(KINDS), range=[style.GREY, *style.PALETTE[1::-1], style.PALETTE[3]]
    )
    key = alt.Legend(orient="top", symbolOpacity=0.5)
    blocks = base.mark_bar(fillOpacity=0.3, stroke=alt.ExprRef("background"), cursor="pointer")
    blocks = blocks.encode(alt.Color("kind:N", scale=kinds, legend=key, title=None), x2="right:Q")
    names = base.mark_text(
        align="left",
        dx=3,
        dy=alt.ExprRef("-5.5 * datum.above"),
        fontSize=10,
        lineHeight=11,
        lineBreak="\n",
        color=style.INK,
        limit=alt.ExprRef("scale('x', datum.right) - scale('x', datum.left) - 4"),
        cursor="pointer",
    )
    chart = blocks.add_params(style.click("layer", "state")) + names.encode(text="lines:N")
    reading = "Each row is a piece, and each cell names its state; click one for its family."
    shown = min(pieces, most)
    subtitle = style.sampled(shown, pieces, "pieces")
    return style.finish(chart, "States through depth", reading, 130 + 42 * shown, subtitle)


def changes(table: pd.DataFrame, layers: Sequence[int], nouns: Nouns) -> Any:
    """From `DepthSeries.splits` or `merges`: the first rows, each at the layer where it happens."""
    data, is_merge = table.head(_MOST_CHANGES), "other" in table
    data = data.assign(words=data["word"] + " + " + data["other"] if is_merge else data["word"])
    gain = "Share of states gained" if is_merge else "Bits gained"
    span = alt.Scale(domain=[layers[0], layers[-1]], nice=False, padding=12)
    fields = ["word", "layer", "state"] if is_merge else ["word", "layer"]
    chart = alt.Chart(data).mark_circle(color=style.CONTENT, opacity=0.9, cursor="pointer")
    chart = chart.encode(
        alt.X("layer:Q", title="Layer", scale=span, axis=alt.Axis(values=layers, format="d")),
        alt.Y("words:N", title=None, sort=None, axis=alt.Axis(grid=True, labelFontSize=13)),
        alt.Size("gain:Q", legend=None, scale=alt.Scale(range=[0, 220])),
        tooltip=["words:N", "layer:Q", "count:Q", alt.Tooltip("gain:Q", title=gain, format=".2f")],
    ).add_params(style.click(*fields))
    title = nouns.say("Unlike words that merge" if is_merge else "Words that split most")
    reading = (
        "The largest change is on top, at the layer by which half of it has happened; click one."
    )
    subtitle = style.sampled(len(data), len(table), "pairs" if is_merge else f"{nouns.word}s")
    return style.finish(chart, title, reading, 110 + 23 * len(data), subtitle)
