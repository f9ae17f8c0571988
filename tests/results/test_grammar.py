"""A run's grammar, its picture, and what the model adds to the words."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

import layerscope as ls
from layerscope.analysis.states import words_alone
from layerscope.errors import InputError
from layerscope.results.canvas.grammar import finding, scene
from layerscope.results.canvas.states import anchor
from layerscope.results.scorecard import verdicts
from layerscope.results.share.export import graphml
from layerscope.results.states import sentences
from layerscope.results.states.diagram import END, START, Diagram
from layerscope.store.slim import slim_copy
from tests.support import planted
from tests.support.planted import STATE
from tests.support.shipped import format_1

BERT_8, BERT_9 = (f"bert-base-uncased, layer {layer}, on sotu" for layer in (8, 9))


@pytest.fixture
def run():
    return planted.run(planted.tokens())


def steps(table, column):
    following = table.groupby("sentence")[column].shift(-1)
    return pd.DataFrame({"source": table[column], "target": following}).dropna().astype(int)


@pytest.mark.parametrize("validation", [False, True])
def test_a_grammar_counts_the_tokens_of_its_scope(run, validation):
    found, pieces = run.scope(validation).grammar(roles=6), run.table("pieces")
    assert found.states.equals(run.grammar(roles=6).states)
    pieces = (pieces.query("validation") if validation else pieces).merge(found.states, how="left")
    pairs = steps(pieces, "role")
    counted = found.transitions.set_index(["source", "target"])["count"]
    assert counted.to_dict() == pairs.value_counts().to_dict()
    assert found.bits == pytest.approx(mutual_info_score(*pairs.T.to_numpy()) / np.log(2))
    known = pieces.groupby("role")["state"].agg(["nunique", "size"]).reset_index()
    assert found.roles[["role", "states", "tokens"]].values.tolist() == known.values.tolist()


def test_a_role_is_named_as_a_state_is_and_stands_in_the_graphml(run):
    found = run.grammar()  # there are fewer states than roles, so each is its own
    named = found.states.merge(found.roles).set_index("state")
    assert named["name"].to_dict() == run.states().set_index("state")["name"].to_dict()
    nodes = nx.read_graphml(io.BytesIO(graphml(run)), int).nodes
    assert dict(nodes(data="role")) == named["role"].to_dict()
    assert list(run.ranked(role=named["role"][STATE["as"]])["state"]) == [STATE["as"]]


@pytest.mark.parametrize("roles", [0, 97, 2.5, "8"])
def test_an_impossible_number_of_roles_is_refused(run, roles):
    with pytest.raises(InputError, match="96"):
        run.grammar(roles)


def test_a_slim_copy_has_the_same_grammar_and_figures(run, tmp_path):
    slim = type(run)(slim_copy(run.folder, tmp_path), run.workspace)
    assert slim.grammar(6).states.equals(run.grammar(6).states)
    assert slim.summary()["grammar"] == run.summary()["grammar"]
    assert slim.transitions()["expected"].equals(run.transitions()["expected"])
    assert Diagram(slim).steps() == pytest.approx(Diagram(run).steps())


def test_word_endings_are_folded_into_their_words(run):
    folded, role = Diagram(run), Diagram(run).role
    do, ing, stop = (role[STATE[name]] for name in ("do", "ing", "."))
    assert set(Diagram(run, folded=False).boxes().index) - set(folded.boxes().index) == {ing}
    assert set(folded.word_pairs(do, stop)["words"]) == {"walking .", "talking .", "singing ."}
    path = folded.shown(sentences.path_of(run, 3))
    assert "".join(sentences.spanned(path)) == path["text"].iloc[0].replace(" ", "")


def test_a_word_that_starts_in_a_folded_role_does_not_join_the_word_before(run):
    pieces = sentences.path_of(run, 3)
    plain = scene(Diagram(run), pieces).shown
    states = pieces["state"].mask(pieces.index == pieces.index[1], STATE["ing"])
    odd = scene(Diagram(run), pieces.assign(state=states)).shown
    assert [each["word"] for each in odd["tokens"]] == [each["word"] for each in plain["tokens"]]
    first, _, third = (each["role"] for each in plain["tokens"][:3])
    assert (first, third) in {(step["source"], step["target"]) for step in odd["steps"]}


def test_every_band_has_its_own_sentences(run):
    diagram = Diagram(run, 8)
    bands = diagram.bands()
    assert {START, END} <= {*bands["source"], *bands["target"]}
    for band in bands.itertuples():
        assert diagram.word_pairs(band.source, band.target)["count"].sum() == band.count


def test_beyond_the_words_finds_the_word_that_knows_what_follows():
    table = planted.tokens(800)
    # "the" takes one of four states by the state that follows, which the next word alone tells.
    kind = table["piece"].map({"otter": 0, "heron": 0, "badger": 1, "goat": 1, "beetle": 2})
    kind = kind.mask(table["piece"].isin(["salmon", "wren"]), 2).fillna(3).astype(int)
    is_thing = table["role"] == "thing"
    table["piece"] += pd.Series(table.index % 3).astype(str).where(is_thing, "")
    table["state"] = table["state"].mask(is_thing, 20 + kind)
    table["state"] = table["state"].mask(table["role"] == "the", 30 + kind.shift(-1, fill_value=0))
    run = planted.run(table)
    found = run.transitions("beyond")
    assert {*map(tuple, found[["source", "target"]].values)} == {(30 + k, 20 + k) for k in range(4)}
    assert found["beyond"].is_monotonic_decreasing
    share = found["count"] / is_thing.sum()
    assert found["expected"].tolist() == pytest.approx((found["count"] * share).tolist())
    assert run.constructions(2, "beyond")["states"][0] == [*found.loc[0, ["source", "target"]]]
    longer = run.constructions(3, "beyond")
    assert len(longer) and all(max(path) >= 30 for path in longer["states"])


def accuracy_of_roles(run):
    tags = run.table("state_tags").query("tagset == 'upos'").merge(run.grammar().states)
    by_role = tags.groupby(["role", "tag"])["count"].sum()
    return by_role.groupby("role").max().sum() / by_role.sum()


def test_berts_roles_are_parts_of_speech(gallery):
    run = ls.load(BERT_8)
    assert run.grammar().bits >= 1.05 and accuracy_of_roles(run) >= 0.74


def test_berts_roles_stand_in_the_order_of_a_whole_clause(gallery):
    run = ls.load(BERT_8)
    order = ["pronouns", "auxiliaries", "verbs", "prepositions"]
    order += ["determiners", "adjectives", "nouns", "punctuation"]
    for diagram in (Diagram(run), Diagram(run, anchor=anchor(run))):
        column = diagram.boxes().groupby("heading")["column"].mean()
        assert (np.diff(column[order]) > 0).all()
        assert [*filter(None, diagram.boxes()["heading"][diagram.busiest()])] == order


def test_the_busiest_way_skips_no_role_where_most_have_no_heading(gallery, monkeypatch):
    diagram = Diagram(ls.load(BERT_8))
    boxes, way = diagram.boxes(), diagram.busiest()
    closed = boxes["heading"].isin(["pronouns", "determiners", "punctuation"])  # known without tags
    untagged = boxes.assign(heading=boxes["heading"].where(closed, ""))
    monkeypatch.setattr(Diagram, "boxes", lambda _: untagged)
    assert all(f"“{words[0]}”" in finding(diagram)[0] for words in boxes["words"][way])


def test_a_slim_copy_folds_the_endings_though_it_lists_few_of_them(gallery):
    run = ls.load("Multilingual DistilBERT on German")
    shown = Diagram(run).boxes()["words"].map(lambda own: pd.Series(own).str.match("-.").mean())
    assert Diagram(run).hidden.sum() >= 6 and (shown < 0.5).all()


def test_bert_reads_as_english(gallery):
    run = ls.load(BERT_8)
    found, figures = run.grammar(), run.summary()["grammar"]
    assert (found.bits, accuracy_of_roles(run)) == pytest.approx((1.17, 0.766), abs=0.02)
    assert figures == pytest.approx({"bits": 4.76, "bits_words_alone": 3.85}, abs=0.01)
    first = run.constructions(order="beyond").iloc[0]
    assert first["slots"][0] == ["the"] and {"past", "next"} < set(first["slots"][1])

    here, later = Diagram(run).boxes(), ls.load(BERT_9)
    there = Diagram(later, anchor=run).boxes()
    both = pd.crosstab(*(r.table("pieces")["state"].map(Diagram(r).role) for r in (run, later)))
    jaccard = both / (np.add.outer(both.sum(axis=1).values, both.sum().values) - both)
    same = [(a, b) for a, b in np.argwhere(jaccard > 0.6) if a in here.index]
    look = ["colour", "column", "row"]
    assert len(same) > 5 and all(here.loc[a, look].equals(there.loc[b, look]) for a, b in same)


def test_an_older_slim_run_has_roles_but_not_the_words_alone():
    run = format_1("states-slim")
    assert run.summary()["grammar"]["bits_words_alone"] is None
    assert run.transitions()["expected"].isna().all() and len(run.grammar(6).roles) == 6
    with pytest.raises(InputError, match="layerscope states"):
        run.constructions(order="beyond")


def test_the_bits_are_judged_and_drawn_through_depth():
    series = planted.series(planted.layers())
    drawn = series.curves().table.query("measure == 'bits'")
    bits = drawn.pivot(index="layer", columns="method", values="value")
    added = bits["states"] - bits["word"]
    # At layer 3 the state before tells which of two uses "like" has: 1 bit in 120 of 1,260 steps.
    assert added[0] == pytest.approx(0) and added[3] == pytest.approx(120 / 1260, abs=0.01)
    assert series.chart().to_dict()
    for layer, grade in ((0, "poor"), (3, "fair")):
        figure = f"{bits['states'][layer]:.2f} bits"
        found = [each.grade for each in verdicts(series.at(layer)) if figure in each.finding]
        assert found == [grade]


def test_a_new_run_stores_what_an_older_one_derives(runs):
    run = runs["last"]
    pieces, stored = run.table("pieces"), pd.read_parquet(run.folder.path / "transitions.parquet")
    assert run.record.grammar == words_alone.information(pieces, run.record.options.seed)
    assert stored["expected"].equals(words_alone.with_expected(stored, pieces)["expected"])
