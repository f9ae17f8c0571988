"""Pages run without a browser, and what they show."""

import html
import json
import re
from functools import cache

import altair
import pyarrow
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from layerscope.startup import APP_FOLDER
from pages.widgets.shell import PAGES, url
from tests.support.reports import unpacked

GEOMETRY, STATES = ([url(file) for file in PAGES[group]] for group in ("Geometry", "States"))
EVERY = [url(file) for group in PAGES.values() for file in group]


def at(page):
    """The app at a page's URL, before its first run. `switch_page` would want the file's name."""
    app = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=120)
    app._page_hash = calc_hash(page)
    app._bidi_component_manager = BidiComponentManager()  # or it searches every installed package
    return app


def visit(page, draft=None, /, **query):
    """`draft` is what the form of New run holds."""
    app = at(page)
    app.session_state["draft"] = draft or {}
    app.session_state["choices"] = {name: str(value) for name, value in query.items()}
    return checked(app.run())


def checked(app):
    assert not app.exception, app.exception[0]
    assert app.header
    for chart in app.get("vega_lite_chart"):
        _validate(chart.proto.spec)
    return app


@cache
def _validate(spec):
    """The pages leave this out, for speed."""
    altair.TopLevelSpec.validate(json.loads(spec))


def press(app, label):
    return checked(next(each for each in app.button if each.label == label).click().run())


def messages(app):
    bodies = (each.proto.body for each in app.get("html"))
    return " ".join(
        m for body in bodies for m in re.findall(r'class="ls-message">(.*?)</div>', body)
    )


def shows_data(app):
    return bool(app.get("vega_lite_chart") or app.dataframe or views(app))


def views(app):
    """The elements of the page's canvas, without the bar's slider and the maps sent for it."""
    packed = (each for each in app.get("bidi_component") if each.proto.bytes)
    return [each for each in packed if each.proto.component_name != "layerscope_ahead"]


def text(app):
    """All the prose on the page."""
    bodies = [each.proto.body for each in app.get("html")] + [each.value for each in app.caption]
    prose = re.sub(r"</?dfn[^>]*>", "", " ".join(bodies))
    return html.unescape(re.sub(r"<[^>]*>", " ", prose))


def table_with(app, column):
    return next(table.value for table in app.dataframe if column in table.value)


def drawn(app, title, *columns):
    """The data with these columns, of the chart with this title."""
    for chart in app.get("vega_lite_chart"):
        if json.loads(chart.proto.spec)["title"]["text"] == title:
            tables = (pyarrow.ipc.open_stream(each.data.data) for each in chart.proto.datasets)
            return next(t for t in tables if {*columns} <= {*t.schema.names}).read_pandas()
    raise AssertionError(f"No chart is titled {title}")


def sent(app):
    """The fields of the page's last view, with those of its parts under their names."""
    parts = {}
    for element in views(app):
        data = element.proto.bytes
        parts[int.from_bytes(data[:4], "little")] = fields = unpacked(data)
    return fields | {name: parts[stamp] for name, stamp in fields["parts"].items()}
