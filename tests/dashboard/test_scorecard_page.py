import re

import pytest

from layerscope.analysis.states import verdicts
from layerscope.store.manifest import Baselines, Scores
from tests.support import planted
from tests.support.pages import checked, drawn, table_with, text, visit


def grades(app):
    """Of the verdicts. The first is on whether the states beat the word."""
    return re.findall(r'title="(\w+)"', " ".join(each.proto.body for each in app.get("html")))


def test_states_that_tell_the_uses_of_a_word_apart_beat_it():
    run = planted.run(planted.tokens())
    app = visit("training", states=run.id)
    assert grades(app)[0] == "good"
    bars = drawn(app, "What the states say about tags", "accuracy").set_index("method")["accuracy"]
    held_out = run.table("words").query("validation")
    assert bars["States"] == 1
    assert bars["The word alone"] == pytest.approx(1 - (held_out["word"] == "like").mean() / 2)
    assert "seed=0,1,2" in text(app)


def test_poor_states_are_told_what_to_change():
    table = planted.tokens()
    app = visit("training", states=planted.run(table.assign(state=table["state"] % 2)).id)
    assert grades(app)[0] == "poor"
    assert "“States”" in text(app)


def test_a_run_has_one_accuracy_and_a_cleared_run_stays_away():
    table = planted.tokens()
    table = table.assign(tag=table["tag"].where(table["role"].isin(["as", "month"]), ""))
    run, other = planted.run(table.assign(state=table["state"] % 3)), planted.run(table)
    app = visit("training", states=run.id, grounded=other.id)
    bars = drawn(app, "What the states say about tags", "accuracy").set_index("method")["accuracy"]
    scores = table_with(app, "coverage").set_index("run_id")
    own = scores.loc[run.id]
    assert [own["accuracy"], own["word baseline"]] == [bars["States"], bars["The word alone"]]
    assert own["with untagged words"] != own["accuracy"] and len(scores) == 2
    checked(app.multiselect("control:grounded").set_value([]).run())
    assert table_with(checked(app.run()), "coverage")["run_id"].tolist() == [run.id]


@pytest.mark.parametrize(
    ("ours", "grade"),
    [((0.9, 0.9), "good"), ((0.9, 0.795), "fair"), ((0.9, 0.5), "fair"), ((0.8, 0.5), "poor")],
)
def test_a_card_says_yes_only_if_every_score_is_above_its_baseline(ours, grade):
    def figures(*values):
        return {tags: {"accuracy": value} for tags, value in zip("ab", values, strict=True)}

    record, baseline = planted.run(planted.tokens(8)).record, figures(0.8, 0.8)
    scores = Scores(figures(*ours), Baselines(word=baseline, kmeans=baseline), [])
    found = verdicts.beyond_the_word(record, scores)
    assert (found.grade, found.finding.startswith("Yes")) == (grade, grade == "good")
