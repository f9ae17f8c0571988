"""Kinds, names, searches, uses and constructions, on states whose meaning is known."""

import math
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerscope as ls
from layerscope.analysis.states import constructions, counts, naming
from layerscope.results.share.pictures import picture
from layerscope.results.states import sentences, steps, views, words
from layerscope.results.states.steps import OTHER_PAIRS
from layerscope.store.slim import slim_copy
from tests.support import planted
from tests.support.planted import STATE


@pytest.fixture
def run():
    return planted.run(planted.tokens())


@pytest.fixture
def slim(run, tmp_path):
    slim_copy(run.folder, tmp_path / "laptop/runs")
    return ls.load(run.id, tmp_path / "laptop")


def test_kinds_names_and_scores(run, slim):
    for each in (run, slim):
        states = each.states().set_index("state").rename({n: role for role, n in STATE.items()})
        assert states.loc[["month", "enjoy", "as", "the"], ["name", "kind"]].values.tolist() == [
            ["months: june, march, october", "a class"],
            ["like, after a pronoun", "a use of a word"],
            ["like, after a verb", "a use of a word"],
            ["the", "one word"],
        ]
        assert states["score"][["thing", "as", "the", "."]].is_monotonic_decreasing
        assert each.best(2)["states"]["state"].iloc[0] == STATE["thing"]


def test_the_limits_of_each_kind():
    lists = {
        0: {"a": 80, "b": 20},
        1: {"c": 79, "d": 21},
        2: {f"w{n}": 2 for n in range(51)},
        3: {f"v{n}": 2 for n in range(50)},
        4: {"e": 60},
        5: {"e": 40},
    }
    rows = [(state, piece, n) for state, own in lists.items() for piece, n in own.items()]
    table = counts.folded(pd.DataFrame(rows, columns=["state", "piece", "count"]))
    assert naming.kinds(table.groupby("state")["count"].sum(), table).tolist() == [
        naming.ONE_WORD, naming.CLASS, naming.MIXED, naming.CLASS, naming.USE, naming.USE,
    ]  # fmt: skip


def test_a_name_leads_with_the_typical_word_not_the_commonest():
    table = planted.tokens()
    strays = table.index[table["role"] == "the"][:45]
    table.loc[strays, "state"] = STATE["month"]
    run = planted.run(table)
    assert run.words(STATE["month"])["piece"][0] == "the"
    assert run.states().set_index("state")["label"][STATE["month"]] == "june"


def test_a_users_name_and_mark_follow_the_state(run):
    state = STATE["as"]
    run.mark(state, "SYN", "simile")
    for table in (
        run.states(),
        run.uses("like"),
        views.frequencies(run).table,
        run.ranked(search="simile")[:1],
    ):
        assert table.set_index("state").loc[state, ["name", "mark"]].tolist() == ["simile", "SYN"]
    assert "simile → the" in set(views.frequencies(run, "transition").table["name"])


def test_a_name_is_found_before_the_pieces_that_spell_it(run):
    run.mark(STATE["month"], name="the otter")
    assert run.ranked(search="the otter")["state"].tolist() == [
        STATE[r] for r in ("month", "the", "thing")
    ]


def test_a_word_is_found_by_its_pieces(run):
    for text, roles in {
        "can't": ["can", "'", "t"],
        "Can\u2019t": ["can", "'", "t"],
        "ing": ["ing"],
        "-ing": ["ing"],
        "walking": ["do", "ing"],
        "LIKE": ["enjoy", "as"],
        "zebra": [],
        "(": [],
    }.items():
        assert words.states_of(run, text)["state"].tolist() == [STATE[r] for r in roles], text


def test_filters(run):
    def listed(**filters):
        return set(run.ranked(**filters)["state"])

    assert listed(kind=naming.USE) == {STATE["enjoy"], STATE["as"]}
    assert listed(tag="upos: ADP") == {STATE["as"], STATE["in"]}
    assert listed(least=181) == {STATE["."]}
    assert listed(search="like", tag="upos: ADP") == {STATE["as"]}
    with pytest.raises(ls.InputError, match="200"):
        run.ranked(search="a" * 10**6)


def test_the_uses_of_a_word(run):
    enjoy, simile = run.uses("like").to_dict("records")
    assert (enjoy["share"], enjoy["tags"], enjoy["after"]) == (0.5, "VERB", "the")
    assert (simile["tags"], set(simile["before"].split(" · "))) == (
        "ADP",
        {"looks", "sounds", "feels"},
    )
    assert run.most_uses()[["word", "uses", "count"]].values.tolist() == [["like", 2, 120]]


def test_a_concordance_lights_the_word_and_sets_strays_apart():
    table = planted.tokens()
    stray = table.index[table["role"] == "left"][0]
    table.loc[stray, "state"] = STATE["thing"]
    found = planted.run(table).concordance(STATE["thing"])
    assert [t[a:b] for t, a, b in found[["text", "start", "end"]].values] == list(found["piece"])
    groups = found.groupby("group")["piece"].agg(list)
    assert set(groups["typical"]) == set(planted.ROLES["thing"][1].split())
    assert groups["borderline"] == ["left"]
    assert set(planted.run(table).concordance(STATE["."])["group"]) == {"typical"}


def test_constructions_leave_out_fixed_phrases_and_steps_inside_a_word(run):
    found = run.constructions(most=99)
    paths = [tuple(planted.ROLES)[a] + " " + tuple(planted.ROLES)[b] for a, b in found["states"]]
    assert {"seem as", "in month"} <= set(paths)
    assert not {"left in", "do ing", "can '"} & set(paths)
    assert found["npmi"].is_monotonic_decreasing
    seem = found.iloc[paths.index("seem as")]
    assert (seem["npmi"], seem["count"], seem["fillings"]) == (pytest.approx(1), 60, 3)
    assert (set(seem["slots"][0]), seem["slots"][1]) == ({"looks", "sounds", "feels"}, ["like"])
    examples = sentences.examples(run, seem["states"], 3)
    lit = {text[a:b] for text, a, b in examples[["text", "start", "end"]].values}
    assert lit == {"looks like", "sounds like", "feels like"}
    assert sentences.examples(run, [STATE["month"], *seem["states"], STATE["month"]] * 2, 3).empty
    assert run.constructions(order="count")["count"][0] == 180


def test_a_slot_says_when_its_words_are_not_all_that_were_counted(run):
    found = run.constructions(order="count", most=99)
    by_path = found.set_index(found["states"].map(tuple).rename("path")).to_dict("index")
    assert by_path[STATE["in"], STATE["month"]]["pattern"] == "in + june|march|october"
    animals = by_path[STATE["the"], STATE["thing"]]  # of eight kinds
    assert animals["pattern"].endswith("|…") and animals["slots"][1][6:] == ["…"]


def test_a_scope_counts_its_own_sentences_under_the_names_of_all(run):
    table = planted.tokens().query("sentence % 3 == 0")
    held_out, month = run.scope(validation=True), STATE["month"]
    sizes = held_out.states().set_index("state")
    assert sizes["count"].to_dict() == Counter(table["state"])
    assert sizes["name"].to_dict() == run.states().set_index("state")["name"].to_dict()
    own = Counter(table.loc[table["state"] == month, "piece"])
    assert dict(held_out.words(month).to_numpy()) == own
    assert held_out.transitions()["count"].sum() == len(table) - table["sentence"].nunique()
    path = [STATE["left"], STATE["in"], month]
    found = held_out.constructions(3, "count", most=99)
    assert found.loc[found["states"].map(path.__eq__), "count"].item() == own.total()
    examples = sentences.examples(held_out, path, 99)
    lit = Counter(text[a:b] for text, a, b in examples[["text", "start", "end"]].values)
    assert lit == {f"left in {word}": count for word, count in own.items()}
    assert set(held_out.concordance(month)["sentence"]) <= set(table["sentence"])
    assert held_out.scope().states().equals(run.states())
    assert run.words(month)["count"].sum() == 60


def test_a_map_names_states_by_a_word_and_its_axes_by_its_method():
    run = planted.run(planted.tokens(), map="umap")
    texts = set(re.findall(r">([^<>]+)</text>", picture(run.chart(), "svg").decode()))
    assert {"june", "UMAP 1"} <= texts and not {"months:", "t-SNE 1"} & texts


corpora = st.lists(st.lists(st.integers(0, 2), min_size=3, max_size=9), min_size=2, max_size=8)


@given(corpus=corpora, length=st.integers(3, 5))
def test_repeated_paths_equal_brute_force(corpus, length):
    rows = [(number, "w", state) for number, states in enumerate(corpus) for state in states]
    seen = Counter(tuple(s[at : at + length]) for s in corpus for at in range(len(s) - length + 1))
    total = seen.total()

    def npmi(path):
        apart = [sum(n for p, n in seen.items() if p[i] == s) / total for i, s in enumerate(path)]
        joint = seen[path] / total
        return (
            math.log(joint / math.prod(apart)) / ((1 - length) * math.log(joint))
            if joint < 1
            else 1
        )

    found = constructions.repeated(
        pd.DataFrame(rows, columns=["sentence", "piece", "state"]), length
    )
    found = found.set_index(list(range(length)))
    expected = {path: n for path, n in seen.items() if n > 1 and len(set(path)) > 1}
    assert found["count"].to_dict() == expected
    assert found["npmi"].to_dict() == pytest.approx({path: npmi(path) for path in expected})


def test_an_edges_bigrams_add_up_in_a_slim_copy(tmp_path):
    run = planted.run(planted.tokens(40))
    slim_copy(run.folder, tmp_path / "laptop/runs")
    rows = steps.bigram_list(ls.load(run.id, tmp_path / "laptop"), STATE["the"], STATE["thing"])
    assert (rows["count"].sum(), rows["bigram"].iloc[-1]) == (30, OTHER_PAIRS)
    assert OTHER_PAIRS not in set(steps.bigram_list(run, STATE["the"], STATE["thing"])["bigram"])


@pytest.mark.parametrize("bundle", ["states.zip", "states-slim.zip"])
def test_released_runs_gain_the_columns(bundle, cli):
    cli("import", Path(__file__).parents[1] / "store/format-1" / bundle)
    run = ls.load(cli("runs", "--json").json["runs"][0]["run"])
    assert run.states()[["name", "kind", "score"]].notna().all(axis=None)
    edges = run.transitions()
    bigrams = edges.pivot(index="source", columns="target", values="count").fillna(0)
    joint, top = bigrams / edges["count"].sum(), edges.iloc[0]
    both = joint.loc[top["source"], top["target"]]
    apart = joint.loc[top["source"]].sum() * joint[top["target"]].sum()
    assert top["npmi"] == pytest.approx(np.log(both / apart) / -np.log(both))
    assert edges["pairs"].between(1, edges["count"]).all()
    assert run.record.depth == run.layer and list(run.table("state_map")) == ["state", "x", "y"]


def test_a_protein_state_shows_its_motif_and_its_places():
    table = planted.residues()
    run = planted.run(table, kind="protein")
    logo = run.logo(1)
    bits = logo.groupby("offset")["bits"].sum()
    assert bits.index.tolist() == list(range(-7, 8))
    assert logo.loc[logo["offset"].isin([0, 3]), "residue"].tolist() == ["C", "C"]
    assert bits[3] == pytest.approx(math.log2(15) - 19 / (2 * math.log(2) * 80))
    assert bits.drop([0, 3]).max() < 0.3
    places = run.places(1).query("in_state")
    expected = table.groupby("sentence").cumcount()[table["state"] == 1] + 1
    assert places["position"].tolist() == expected.iloc[places["protein"] - 1].tolist()
    assert set(places["tag"]) == {"H"}
    shares = views.frequencies(run, tagset="ss3").table
    assert shares["share H"].tolist() == pytest.approx([3 / 29, 1])


@pytest.mark.parametrize("shape", ["one state", "one token a sentence", "only rare words"])
def test_degenerate_states_can_be_read(shape, tmp_path):
    table = planted.tokens(12)
    changes = {
        "one state": {"state": 0},
        "one token a sentence": {"sentence": table.index},
        "only rare words": {"piece": "w" + table.index.astype(str)},
    }
    run = planted.run(table.assign(**changes[shape]))
    slim_copy(run.folder, tmp_path / "laptop/runs")
    for each in (run, ls.load(run.id, tmp_path / "laptop")):
        best = each.best()
        assert best["states"]["score"].between(0, 1).all() and best["constructions"].empty
        assert (
            each.most_uses().empty
            and each.uses("zebra").empty
            and each.ranked(search="zebra").empty
        )
        assert views.frequencies(each).table["count"].sum() == len(table)
        assert views.frequencies(each, "transition").table["name"].notna().all()
        assert steps.phrases(each, 0, 12)["count"].sum() <= 2 * len(table)
    assert run.constructions(3).empty and len(run.concordance(0))
