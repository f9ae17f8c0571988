"""The State map, the Layer explorer's map and Transitions: what the browser is sent."""

import re

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.results.profile.atlas import atlas_of
from layerscope.results.states import atlas as state_map
from tests.support import corpus, planted
from tests.support.pages import messages, sent, table_with, visit
from tests.support.planted import STATE
from tests.support.shipped import IDS, format_1

BERT = IDS["BERT on 20 Newsgroups, last layer"]


def classes(view):
    return np.array([entry["name"] for entry in view["legend"]])[view["paint"]["codes"]]


@pytest.mark.parametrize("name", ["positional", "raw", "protein"])
def test_every_kind_of_run_has_every_view(runs, name):
    run, validation = runs[name], name == "raw"
    states = run.scope(validation).states()
    view = sent(visit("state_map", states=run.id, validation=validation))
    assert len(view["paint"]["codes"]) == states["count"].sum() + len(states)
    kinds = {"around": "around", "overview": "grammar", "constructions": "chains", "top": "network"}
    for scope, kind in kinds.items():
        choices = {"states": run.id, "validation": validation, "scope": scope, "order": "count"}
        assert sent(visit("transitions", **choices))["kind"] == kind


def test_a_slim_run_shows_the_points_that_it_has(gallery):
    run, view = ls.load(BERT), sent(visit("state_map", states=BERT, colour="upos"))
    stored = np.r_[state_map.tokens(run)[["x", "y"]], run.states()[["x", "y"]]]
    plane = view["plane"]
    places = plane["places"].reshape(-1, 2) * plane["unit"] + plane["corner"]
    np.testing.assert_allclose(places, stored, atol=1e-4)
    assert "10,000 of 331,263 tokens" in view["caption"]
    of_states, aligned = classes(view)[10_000:], run.groundings()[0].aligned("upos")
    assert (of_states != "Not aligned").sum() == len(aligned) and "Rarer tags" in of_states


def test_a_released_run_shows_the_points_that_it_has():
    run = format_1("states-slim")
    plane = sent(visit("state_map", states=run.id))["plane"]
    stored = np.r_[run.table("token_map")[["x", "y"]], run.states()[["x", "y"]]]
    assert plane["places"].size == stored.size and plane["sizes"].all()


def test_an_edge_of_a_slim_run_adds_up(gallery):
    edge = ls.load(BERT).transitions().query("pairs > 50").iloc[0]
    app = visit(
        "transitions", scope="around", states=BERT, edge=f"{edge['source']}-{edge['target']}"
    )
    pairs = table_with(app, "bigram")
    assert pairs["count"].sum() == edge["count"] and pairs["bigram"].iloc[-1] == "(other pairs)"


def test_a_band_and_its_word_pair_each_have_their_own_count():
    table = planted.tokens()
    planted.run(table)
    june, walk = (table["piece"] == "june").sum(), f"{STATE['in']},{STATE['month']}"
    view = sent(visit("transitions", scope="around", state=STATE["in"], walk=walk))
    (band,) = view["sides"][1]["rows"]
    assert (band["figure"], band["pair"], band["pairCount"]) == ("60", "in june", june)
    assert [re.findall(r"(\d+) times", line) for line in band["tip"][1:]] == [["60"], [f"{june}"]]
    assert "in june" in band["tip"][2] and june < 60
    assert re.findall(r"\d+", view["trailNote"]) == ["60", f"{june}"]


def test_a_name_and_a_mark_appear_wherever_the_state_does():
    run, name = planted.run(planted.tokens()), "the article that comes before all the animals"
    run.mark(STATE["the"], "SYN", name)
    view = sent(visit("state_map", colour="mark"))
    assert view["names"]["stops"][0]["words"][0] == f"{name} [SYN]"
    assert (classes(view) == "SYN").sum() == run.words(STATE["the"])["count"].sum() + 1
    for scope in ("around", "overview", "constructions", "backbone"):
        role = run.grammar().states["role"][STATE["the"]]
        app = visit("transitions", scope=scope, state=STATE["thing"], role=role)
        assert f"{name} [SYN]" in str(sent(app)), scope
    assert [name, "SYN"] in table_with(app, "pagerank")[["name", "mark"]].to_numpy().tolist()


def test_ordered_labels_share_a_ramp_in_their_order():
    years = 1990 + np.arange(120) % 30
    ls.import_arrays(
        [np.random.default_rng(0).normal(size=(120, 5))], pd.DataFrame({"label": years})
    )
    names = [entry["name"] for entry in sent(visit("layers"))["legend"]]
    assert names == [f"{year} to {year + 2}" for year in range(1990, 2020, 3)]


def test_a_property_is_shown_in_bands_from_low_to_high():
    items = pd.DataFrame({"mass": [*range(-35, 35), None]})
    run = ls.import_arrays([np.random.default_rng(0).normal(size=(71, 5))], items, property="mass")
    bands = [f"{low} to {low + 9}" for low in range(-35, 35, 10)]
    view = sent(visit("layers", shade="mass"))
    assert [entry["name"] for entry in view["legend"]] == [*bands, "No value"]
    assert classes(view)[np.argsort(atlas_of(run).rows)].tolist() == [
        *np.repeat(bands, 10),
        "No value",
    ]


def test_a_word_is_marked_in_its_sentence(tiny):
    run = ls.profile(tiny("bert"), corpus.sentences(20), unit="word")
    texts = sent(visit("layers"))["texts"]
    lines = [part.tobytes().decode() for part in np.split(texts["text"], texts["textEnds"][:-1])]
    marked = [line[a:b] for line, a, b in zip(lines, texts["start"], texts["end"], strict=True)]
    assert [word.lower() for word in marked] == run.table("labels")["word"][
        atlas_of(run).rows
    ].tolist()


@pytest.mark.parametrize("junk", ["0_0_1.5_0_1_-1", "eNpjAAAAAQAB", "é"])
def test_nonsense_in_a_link_is_passed_over(junk):
    planted.run(planted.tokens())
    view = sent(app := visit("state_map", lasso=junk, only=junk))
    assert (view["lit"], view["only"]) == (None, None) and "selection" in messages(app)
    assert len(sent(visit("transitions", scope="around", walk=junk, step=junk))["trail"]) == 1


def test_a_search_or_a_walk_that_finds_nothing():
    ls.import_arrays([np.random.default_rng(0).normal(size=(40, 5))])
    assert not sent(visit("layers", find="nowhere"))["lit"].any()
    planted.run(planted.tokens())
    walk = f"{STATE['month']},{STATE['seem']},{STATE['month']}"
    app = visit("transitions", scope="around", state=STATE["month"], walk=walk)
    assert len(sent(app)["trail"]) == 3
    assert not any("<mark>" in each.proto.body for each in app.get("html"))


def test_a_missing_run_or_word_is_named():
    planted.run(planted.tokens())
    assert "0" * 12 in messages(visit("state_map", states="0" * 12))
    assert "zebra" in messages(visit("state_map", word="zebra"))
