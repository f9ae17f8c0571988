import re

import pytest

from tests.support import planted
from tests.support.pages import drawn, text, visit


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
    assert "--each seed=0,1,2" in text(app)


def test_poor_states_are_told_what_to_change():
    table = planted.tokens()
    app = visit("training", states=planted.run(table.assign(state=table["state"] % 2)).id)
    assert grades(app)[0] == "poor"
    assert "--states" in text(app)
