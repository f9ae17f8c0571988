"""The pages that list, count, ground and mark states."""

import json
import re

import pytest
from streamlit import config

import layerscope as ls
from layerscope.results.states import marks
from layerscope.store.slim import slim_copy
from tests.support import corpus, planted
from tests.support.pages import STATES, checked, drawn, messages, table_with, text, visit
from tests.support.planted import STATE


@pytest.fixture
def run():
    return planted.run(planted.tokens())


def html(app):
    return " ".join(each.proto.body for each in app.get("html"))


@pytest.mark.parametrize("name", ["positional", "raw", "protein"])
def test_computed_runs_are_shown(runs, name):
    run = runs[name].scope(validation=name == "raw")
    chosen = {"states": run.id, "validation": run.validation}
    best, commonest = run.ranked().iloc[0], run.states().iloc[0]
    assert f"State {best['state']}: {best['name']}" in text(visit("states", **chosen))
    assert f"{commonest['count']:,} tokens" in text(visit("histograms", **chosen))
    assert f"State {marks.unjudged(run)['state'].iloc[0]}:" in text(
        visit("states", marked=marks.QUEUE, **chosen)
    )


def test_word_lists_open_on_the_best_state_with_its_sentences(run):
    app = visit("states")
    assert f"State {STATE['thing']}: nouns: " in text(app)
    assert table_with(app, "score")["score"].is_monotonic_decreasing
    assert "<mark>heron</mark>" in html(app)
    assert "<mark>&lt;b&gt;fox&lt;/b&gt;</mark>" in html(app) and "<b>fox" not in html(app)
    labels = {each.proto.label for each in app.get("download_button")}
    assert {"CSV", "Verbatim CSV"} <= labels


def test_search_and_filters(run):
    app = visit("states", search="can't")
    assert table_with(app, "score")["name"].tolist() == ["can", "'", "t"]
    assert "can ' t" in text(app)
    app = visit("states", state_kind="a class", tag="upos: PROPN")
    assert table_with(app, "score")["name"].tolist() == ["months: june, march, october"]


def test_a_words_uses_stand_side_by_side(run):
    said = text(visit("states", browse="uses"))
    assert "2 states" in said and said.count("50%") == 2
    assert "like, after a pronoun" in said and "like, after a verb" in said
    assert "zebra" in messages(visit("states", browse="uses", word="zebra"))


def test_a_name_and_a_mark_stand_wherever_the_state_does(run):
    state = STATE["as"]
    run.mark(state, "SYN", "simile")
    assert f"State {state}: simile" in text(visit("states", marked="SYN"))
    for table in (
        table_with(visit("training"), "validation words in the state"),
        drawn(visit("histograms"), "State frequencies", "name", "mark"),
        table_with(visit("states", state=STATE["the"]), "similarity"),
    ):
        assert ["simile", "SYN"] in table[["name", "mark"]].values.tolist()


def test_a_protein_state_has_a_logo_and_bars_split_by_tag():
    planted.run(planted.residues(), kind="protein")
    logo = drawn(visit("states", state=1), "Sequence logo", "offset", "residue")
    assert logo.loc[logo["offset"] == 3, "residue"].tolist() == ["C"]
    bars = drawn(visit("histograms"), "State frequencies", "part", "share").query("rank == 2")
    assert bars.set_index("part")["share"].to_dict() == {"C": 0, "H": 1, "(other or untagged)": 0}


@pytest.mark.parametrize("page", ["training", "states", "transitions"])
def test_the_labels_of_a_protein_run_speak_of_residues(page):
    planted.run(planted.residues(), kind="protein")
    app = visit(page, scope="around")
    charts = [json.loads(each.proto.spec)["title"] for each in app.get("vega_lite_chart")]
    meanings = re.findall(r'aria-description="([^"]*)"', html(app))
    said = f"{text(app)} {charts} {meanings}"
    assert "residue" in said.lower()
    assert not re.findall(r"(?<![\w.-])(?:word|sentence|phrase)s?\b.{0,30}", said.lower())


def test_each_state_says_whether_it_recurs_with_other_seeds(tiny):
    small = {"states": 8, "epochs": 1, "each": {"seed": [0, 1]}}
    run, other = ls.induce_states(tiny("bert"), corpus.sentences(60), **small).runs
    app = visit("states", states=run.id)
    best = table_with(app, "recurrence").iloc[0]
    own, theirs = run.table("pieces")["state"] == best["state"], other.table("pieces")["state"]
    jaccard = max((own & (theirs == s)).sum() / (own | (theirs == s)).sum() for s in set(theirs))
    assert best["recurrence"] == pytest.approx(jaccard)
    assert f"{jaccard:.2f}" in text(app)


def test_a_lone_slim_run_without_tags(runs, tmp_path, monkeypatch):
    slim_copy(runs["raw"].folder, tmp_path / "laptop/runs")
    monkeypatch.setenv("LAYERSCOPE_WORKSPACE", str(tmp_path / "laptop"))
    apps = {page: visit(page) for page in STATES}
    for app in (visit("transitions", scope="sentence"), apps["states"]):
        assert "Set up this run" in [button.label for button in app.button]
    assert "CoNLL-U" in messages(apps["states"])
    assert "spaCy" in messages(apps["training"])
    assert "New run" in messages(apps["context"])


def test_a_name_typed_after_a_mark_goes_to_the_same_state(runs):
    run = runs["raw"]
    first, second = run.states()["state"][:2]
    app, key = visit("states", states=run.id, marked=marks.QUEUE), f"mark:{run.id}:{first}"
    checked(app.segmented_control(f"{key}:category").set_value("SYN").run())
    checked(app.text_input(f"{key}:name").set_value("articles").run())
    assert run.marks() == {first: {"category": "SYN", "name": "articles"}}
    tally = re.findall(r"\d+", " ".join(app.selectbox("control:marked").options))
    assert list(map(int, tally)) == [len(run.states()) - 1, 1, 0, 1, 0, 0]
    following = next(each for each in app.button if each.label == "Next to judge")
    assert f"State {second}:" in text(checked(following.click().run()))


def test_two_tabs_keep_each_others_part_of_a_mark(run):
    one, two = (visit("states", state=0) for _ in range(2))
    checked(one.text_input(f"mark:{run.id}:0:name").set_value("people").run())
    checked(two.segmented_control(f"mark:{run.id}:0:category").set_value("SEM").run())
    assert run.marks() == {0: {"category": "SEM", "name": "people"}}


def test_off_loopback_nothing_can_be_marked(runs):
    config.set_option("server.address", "0.0.0.0")  # a setting only: AppTest opens no socket
    assert [each.label for each in visit("states").segmented_control] == ["Browse"]
