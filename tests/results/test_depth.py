"""A series over layers in which months merge at layer 1, and "like" splits at layer 3."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import layerscope as ls
from layerscope.analysis.states import depth
from layerscope.results.canvas.states import described
from layerscope.results.share.pictures import picture
from layerscope.results.states import atlas
from layerscope.results.states.depth import DepthSeries
from tests.support import planted
from tests.support.shipped import IDS

MONTHS, SIMILE = 40, 41
paths = st.lists(st.tuples(*[st.integers(0, 11)] * 3), min_size=1, max_size=60)


@pytest.fixture
def series():
    return planted.series(planted.layers())


@given(paths=paths)
def test_kept_equals_brute_force(paths):
    before, after, _ = np.array(paths).T
    best = [max(Counter(after[before == state]).values()) for state in set(before)]
    assert depth.kept(before, after) == pytest.approx(sum(best) / len(paths))


@settings(max_examples=12)
@given(paths=paths)
def test_a_flow_loses_no_token(paths):
    states = pd.DataFrame(paths, columns=[0, 4, 8])
    nodes, links = depth.flow(depth.branched(states), states[0].astype(str))
    sizes = nodes.set_index(["layer", "state"])["count"].to_dict()
    assert nodes.groupby("layer")["count"].sum().tolist() == [len(paths)] * 3
    for (layer, state), count in sizes.items():
        assert state == depth.OTHER or count == (states[layer] == state).sum()
    for end, lone in ((["layer", "state"], 8), (["next_layer", "next"], 0)):
        linked = {place: count for place, count in sizes.items() if place[0] != lone}
        assert links.groupby(end)["count"].sum().to_dict() == linked


def test_the_curves_and_the_summary(series):
    assert isinstance(series, DepthSeries)
    kept = pytest.approx(1 - 60 / len(planted.tokens()))
    assert series.summary()["depth"] == [
        {"layer": layer, "id": None, "kept": share}
        for layer, share in {0: None, 1: 1, 3: kept, 4: 1}.items()
    ]
    curves = series.curves().table.query("measure == 'accuracy:upos'")
    curves = curves.pivot(index="layer", columns="method", values="value")
    assert (curves["states"] == 1).tolist() == [False, False, True, True]
    assert (curves["word"] == curves["states"][0]).all()


def test_a_river_splits_into_the_uses_of_its_word(series):
    river = series.river("Like")
    assert river.table.groupby("layer")["count"].agg(list).tolist() == [[120]] * 2 + [[60, 60]] * 2
    assert set(map(tuple, river.table.query("layer == 3")[["name", "tag"]].values)) == {
        ("like, as a verb", "VERB"),
        ("like, as a preposition", "ADP"),
    }
    found = river.sentences(3, SIMILE)
    assert len(found) == 60
    assert {text[a - 2 : b] for text, a, b in found[["text", "start", "end"]].values} == {"s like"}
    assert series.river("ing").table["count"].tolist() == [60] * 4


def test_a_scope_holds_only_the_validation_sentences(series):
    held_out, pieces = series.scope(validation=True), series.at(3).table("pieces")
    own = pieces[pieces["validation"] & (pieces["piece"] == "like")]
    assert 0 < len(own) < 120
    river = held_out.river("like")
    counted = river.table.query("layer == 3").set_index("state")["count"].to_dict()
    assert counted == own["state"].value_counts().to_dict()
    assert set(river.sentences(3, SIMILE)["sentence"]) <= set(own["sentence"])
    assert held_out.family(3, SIMILE).table["count"].tolist() == [counted[SIMILE]] * 4
    assert held_out.splits().table["count"].tolist() == [len(own)]
    assert held_out.curves().table.equals(series.curves().table)
    assert series.river("like").table["count"].max() == 120


def test_a_family_shows_where_a_state_came_from(series):
    table = series.family(1, MONTHS).table
    assert set(table.query("layer == 0")["name"]) == {"june", "march", "october"}
    assert table.query("layer == 4")[["state", "count"]].values.tolist() == [[41 - MONTHS, 60]]


def test_a_sentence_as_a_grid(series):
    series.at(3).mark(SIMILE, "SYN", "simile")
    cells = series.grid(1).table.query("piece == 'like'")
    assert cells["name"].tolist() == ["like", "like", "simile", "like, as a preposition"]
    assert cells["kind"].tolist() == ["one word"] * 2 + ["a use of a word"] * 2


def test_where_to_look(series):
    assert series.splits().table[["word", "layer", "gain"]].values.tolist() == [
        ["like", 3, pytest.approx(1)]
    ]
    assert series.merges().table[["word", "other", "layer", "state", "gain"]].values.tolist() == [
        ["june", "march", 1, MONTHS, pytest.approx(1)]
    ]


def test_a_mark_is_carried_along_its_line_and_over_no_other(series):
    assert series.line(3, SIMILE) == {3: SIMILE, 4: 0}
    assert series.line(3, MONTHS) == {1: MONTHS, 3: MONTHS, 4: 1}
    series.at(3).mark(MONTHS, "SEM")
    series.at(1).mark(MONTHS, name="calendar")
    series.at(4).mark(1, "LEX")
    assert series.carry(3, MONTHS) == {"carried": [1], "differ": [4]}
    assert series.at(1).marks() == {MONTHS: {"category": "SEM", "name": "calendar"}}
    assert (series.at(0).marks(), series.at(4).marks()[1]["category"]) == ({}, "LEX")


def test_every_view_draws_its_data(series):
    views = {
        "fresh k-means": series.curves(),
        "like, as a preposition": series.river("like"),
        "october": series.family(1, MONTHS),
        "like, as a verb": series.grid(0),
        ">like<": series.splits(),
        "june + march": series.merges(),
    }
    for said, view in views.items():
        assert said in picture(view.chart(), "svg").decode()


def test_what_is_not_there_is_named(series):
    for call, said in [
        (lambda: series.river("zebra"), "zebra"),
        (lambda: series.river("can't"), "can ' t"),
        (lambda: series.river(" "), "word"),
        (lambda: series.river("like", "xpos"), "upos"),
        (lambda: series.family(2, 0), "0, 1, 3"),
        (lambda: series.family(0, MONTHS), "state 40"),
        (lambda: series.grid(240), "239"),
        (lambda: series.grid("we left"), "Through depth"),
        (lambda: series.carry(0, 0), "mark"),
    ]:
        with pytest.raises(ls.InputError, match=said):
            call()


def test_layers_in_which_nothing_happens():
    series = planted.series(dict.fromkeys([0, 1], planted.tokens(8)))
    assert series.splits().table.empty and series.merges().table.empty


def test_what_is_kept_between_clicks_follows_marks_choices_and_scope(series):
    run = series.at(3)

    def showing(name):
        tables = (run.states(), described(run, "kind")[0], series.river("like").table)
        return [name in set(each["name"]) for each in tables]

    for name in ("akin to", "much as"):
        assert not any(showing(name))
        run.mark(SIMILE, name=name)
        assert all(showing(name)) and atlas.naming_order(run).iloc[0] == SIMILE
    tokens = run.table("pieces")
    for validation, own in ((False, tokens), (True, tokens.query("validation"))):
        for word in ("like", "the"):
            river = series.scope(validation).river(word).table
            assert river.query("layer == 3")["count"].sum() == (own["piece"] == word).sum()


@pytest.mark.parametrize("colouring", ["commonest upos", "upos", "kind"])
def test_a_class_keeps_its_colour_through_the_layers(gallery, colouring):
    series = ls.load(IDS["BERT through all layers"])
    legends = [described(series.at(layer), colouring)[1] for layer in (0, 8)]
    first, later = ({each["name"]: each["colour"] for each in own} for own in legends)
    both = first.keys() & later.keys()
    assert len(both) > 2 and all(first[name] == later[name] for name in both)
