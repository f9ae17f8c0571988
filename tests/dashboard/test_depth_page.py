"""Through depth: a series' views, and any two runs."""

import re

import pytest

import layerscope as ls
from layerscope.jobs.requests import Sentence
from layerscope.results.look import with_tables
from layerscope.results.states.sentences import pieces_of
from pages.widgets import figures
from tests.support import corpus, planted
from tests.support.pages import checked, drawn, messages, shows_data, table_with, text, visit

MONTHS = 40


@pytest.fixture
def series():
    return planted.series(planted.layers())


def button(app, label):
    return next(each for each in app.button if each.label == label)


def test_it_opens_on_the_word_that_splits_most(series):
    app = visit("context", branch="3:41")
    bars = drawn(app, "The river of “like”", "name", "tag").query("layer == 3")
    assert set(bars["name"]) == {"like, as a verb", "like, as a preposition"}
    assert "Layer 3: like, as a preposition" in text(app) and "ADP 100%" in text(app)
    family = checked(button(app, "Its family").click().run())
    assert re.search(r"line\D+41\D+3\D+4", text(family))
    look = visit("context", along="look")
    assert drawn(look, "Unlike words that merge", "words")["words"].tolist() == ["june + march"]


def test_a_chart_is_made_again_only_when_what_it_shows_changes(series, monkeypatch):
    visit("context", word="like")
    made = []
    monkeypatch.setattr(figures, "with_tables", lambda c: made.append(c) or with_tables(c))
    visit("context", word="like", branch="3:41")
    assert not made
    series.at(3).mark(41, name="akin to")
    bars = drawn(visit("context", word="like"), "The river of “like”", "name")
    assert len(made) == 1 and "akin to" in set(bars["name"])


def test_a_name_is_carried_along_a_line(series):
    run = series.at(3)
    app = visit("context", along="family", states=run.id, state=MONTHS)
    assert button(app, "Carry them along its line").disabled
    checked(app.text_input(f"mark:{run.id}:{MONTHS}:name").set_value("calendar").run())
    checked(button(app, "Carry them along its line").click().run())
    assert re.findall(r"\d+", messages(app)) == ["1", "4"]
    bars = drawn(app, "The family of state 40 at layer 3", "name")
    assert bars.query("name == 'calendar'")["layer"].tolist() == [1, 3, 4]


def test_any_two_runs_are_still_compared(series):
    pair = {"states": series.at(1).id, "beside": series.at(0).id, "token": "june"}
    app = visit("context", chain="pair", **pair)
    assert table_with(app, "change")["piece"][0] == "march"
    assert [table.value["name"][0][:6] for table in app.dataframe[1:]] == ["june", "months"]
    assert messages(missing := visit("context", chain="0123")) and not shows_data(missing)


def test_the_depth_axis_of_curves_is_not_taken_for_a_series(series):
    assert shows_data(visit("context", depth="layer"))


def test_a_typed_sentence_is_decoded_at_every_layer(tiny, workspace):
    small = {"states": 8, "epochs": 1, "each": {"layer": [0, "last"]}}
    series = ls.induce_states(tiny("bert"), corpus.sentences(60), **small)
    assert button(visit("context", along="sentence", typed="the fox"), "Decode it")
    Sentence(series.id, "the fox").execute(workspace)
    app = visit("context", along="sentence", typed="the fox")
    cells = drawn(app, "States through depth", "piece", "state").query("layer == 0")
    assert cells["state"].tolist() == pieces_of(series.at(0), "the fox")["state"].tolist()
    assert len(series.grid("the fox").table) == 4
