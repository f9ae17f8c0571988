"""The public members of runs and series are those that the docs name."""

import re

from layerscope.results.profile.run import ProfileRun
from layerscope.results.profile.series import ProfileSeries
from layerscope.results.states.series import SeedSeries, StatesSeries
from layerscope.startup import APP_FOLDER
from tests.support import planted

DOCS = "\n".join((APP_FOLDER / f"docs/{page}.md").read_text() for page in ("commands", "states"))


def named(text):
    return set(re.findall(r"`([a-z_]+)[`(.]", text))


def row(title):
    return named(re.search(rf"(?m)^\| {title} \|(.*)", DOCS)[1])


def table(heading):
    """The members in its first column, and the calls anywhere in it or the paragraph below."""
    rows, below = DOCS.split(f"| {heading} |")[1].split("\n\n")[:2]
    calls = re.findall(r"`([a-z_]+)\(", rows + below)
    return named(" ".join(re.findall(r"(?m)^\|([^|]*)", rows))) | set(calls)


def test_the_docs_name_every_public_member_and_no_other():
    series = planted.series(dict.fromkeys([0, 1], planted.tokens(8)))
    run, common = series.runs[0], row("Any run or series")
    of_states = row("States") | table("Method of a states run") | {"validation"}
    of_series = common | row("A series")
    for kind, instance, documented in [
        (ProfileRun, run, common | row("A profile")),
        (type(run), run, common | of_states),
        (ProfileSeries, series, of_series),
        (StatesSeries, series, of_series),
        (SeedSeries, series, of_series | row("A series over seeds")),
        (
            type(series),
            series,
            of_series | row("A series over layers") | table("Method of the series"),
        ),
    ]:
        public = {name for name in [*dir(kind), *vars(instance)] if not name.startswith("_")}
        assert public == documented, kind
