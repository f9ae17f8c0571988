"""The bar: what follows the reader from layer to layer, from run to run and from page to page."""

import json

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.results import glossary, related
from layerscope.results.run import sendable
from tests.support import planted
from tests.support.pages import checked, visit

MONTHS = 40


@pytest.fixture
def series():
    return planted.series(planted.layers())


def choose(app, **choices):
    """As the slider does."""
    app.session_state["choices"] |= {name: str(value) for name, value in choices.items()}
    return shown(checked(app.run()))


def shown(app):
    page = app.session_state["page"]
    return page.used | page.of_part


def test_the_slider_keeps_the_tokens_in_view_there_and_back(series):
    june = planted.layers()[0].query("piece == 'june'")["state"].iloc[0]
    app = visit("histograms", states=series.at(3).id, validation=True)
    assert len(app.selectbox("control:states").options) == 1
    slider = json.loads(app.get("bidi_component")[0].proto.json)
    assert ([stop["layer"] for stop in slider["stops"]], slider["layer"]) == ([0, 1, 3, 4], 3)
    choose(checked(app.switch_page("pages/states.py").run()), state=MONTHS)
    for layer, state in ((4, 41 - MONTHS), (0, june), (3, MONTHS)):
        wanted = {"states": series.at(layer).id, "state": str(state), "validation": "True"}
        assert wanted.items() <= choose(app, layer=layer).items()


def test_a_layer_from_another_page_is_taken_at_once(series):
    assert shown(visit("histograms", layer=4))["states"] == series.at(4).id


def test_a_state_that_merges_is_found_again(series):
    october = str(planted.layers()[0].query("piece == 'october'")["state"].iloc[0])
    app = visit("states", states=series.at(0).id, state=october)
    assert [choose(app, layer=layer)["state"] for layer in (1, 0)] == [str(MONTHS), october]


def test_the_heir_holds_most_tokens_also_where_only_words_are_kept(series):
    months = planted.tokens().query("role == 'month'")["piece"]
    june = planted.layers()[0].query("piece == 'june'")["state"].iloc[0]
    for copy in (lambda run: run, lambda run: sendable(run)):
        heir = related.heir(copy(series.at(1)), MONTHS, copy(series.at(0)))
        assert heir == (june, pytest.approx((months == "june").mean()))
        assert related.heir(copy(series.at(1)), 99, copy(series.at(0))) is None


def test_an_item_stays_chosen_in_a_run_on_the_same_items():
    x = np.random.default_rng(0).normal(size=(2, 40, 4))
    items = pd.DataFrame({"text": [f"item {n}" for n in range(40)]})
    first, same = (ls.import_arrays([layer], items, text="text") for layer in x)
    other = ls.import_arrays([x[0, :30]], items[10:], text="text")
    app = visit("layers", run=first.id, item=3)
    for run, item in ((same, "3"), (other, None)):
        assert (
            shown(checked(app.selectbox("control:run").set_value(run.id).run())).get("item") == item
        )


def test_a_term_is_explained_once_where_it_occurs():
    said = "The ID of active states, kept in the State of the Union by 'chance', id 3. Peaks of ID."
    parts = list(glossary.explained(said))
    assert "".join(words for words, _ in parts) == said
    assert {words: meaning for words, meaning in parts if meaning} == {
        "ID": glossary.TERMS["ID"],
        "active states": glossary.TERMS["active state"],
        "Peaks": glossary.TERMS["peak"],
    }
