"""A chart as a file, with its caption beneath it."""

import textwrap
from typing import Any

import vl_convert

from layerscope.charts import style

FORMATS = ("pdf", "svg", "png")
_PPI = 300
_OF_THE_WHOLE = ("$schema", "autosize", "config", "datasets", "padding", "params", "usermeta")


def picture(chart: Any, format: str, caption: str = "") -> bytes:
    """In one of `FORMATS`. A pixel of the chart is a point, 1/72 inch."""
    spec = style.specification(chart)
    if caption:
        spec = _captioned(spec, style.printable(caption))
    if format == "svg":
        return vl_convert.vegalite_to_svg(spec).encode()
    if format == "pdf":
        return vl_convert.vegalite_to_pdf(spec)
    return vl_convert.vegalite_to_png(spec, ppi=_PPI)


def _captioned(spec: dict[str, Any], caption: str) -> dict[str, Any]:
    whole = {key: spec.pop(key) for key in _OF_THE_WHOLE if key in spec}
    width = spec.get("width") or whole.get("usermeta", {}).get("width", style.EXPORT_WIDTH)
    size = 9 if width > style.EXPORT_WIDTH / 2 else 6
    lines = textwrap.wrap(caption, int(2.1 * width / size))
    look = {"orient": "bottom", "anchor": "start", "fontSize": size, "fontWeight": 400, "offset": 8}
    return whole | {"vconcat": [spec], "title": {"text": lines, "color": "#444", **look}}
