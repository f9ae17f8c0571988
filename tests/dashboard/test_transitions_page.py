"""Transitions: the sentence that it follows, and the sentences of a band."""

import re

from layerscope.jobs.requests import Sentence
from layerscope.results.states.diagram import Diagram
from tests.support import planted
from tests.support.pages import checked, messages, sent, table_with, visit
from tests.support.planted import STATE
from tests.support.shipped import IDS


def words(app):
    return " ".join(token["word"] for token in sent(app)["tokens"])


def marked(app):
    return re.findall("<mark>(.*?)</mark>", " ".join(each.proto.body for each in app.get("html")))


def test_the_sentence_given_last_is_the_one_that_is_lit(runs):
    run, typed = runs["last"], "the fox " * 400
    Sentence(run.id, typed.strip()).execute(run.workspace.root)
    app = visit("transitions", scope="sentence", states=run.id, typed=typed)
    assert "Cut 1 " in messages(app) and words(app).startswith("the fox the fox")
    checked(app.text_input(key="control:contains").set_value("quiet").run())
    assert "quiet" in words(app).lower() and not app.text_input(key="control:typed").value


def test_a_run_that_cannot_decode_does_not_offer_to():
    planted.run(planted.tokens())
    app = visit("transitions", scope="sentence", typed="we like", sentence=2)
    assert "Decode it" not in [each.label for each in app.button] and len(app.text_input) == 1
    assert "Set up this run" in [each.label for each in app.button] and " left in " in words(app)


def test_a_band_shows_its_own_sentences():
    role = Diagram(planted.run(planted.tokens())).role
    seem, like = STATE["seem"], STATE["as"]
    for choices in (
        {"scope": "around", "state": like, "edge": f"{seem}-{like}"},
        {"scope": "top", "edge": f"{seem}-{like}"},
        {"band": f"{role[seem]},{role[like]}"},
    ):
        found = set(marked(visit("transitions", **choices)))
        assert found == {"looks like", "sounds like", "feels like"}


def test_a_role_filters_the_word_lists_and_colours_the_map():
    role = Diagram(planted.run(planted.tokens())).role[STATE["month"]]
    assert table_with(visit("states", of_role=role), "score")["state"].tolist() == [STATE["month"]]
    colours = [box["colour"] for box in sent(visit("transitions", endings=True))["roles"]]
    assert [each["colour"] for each in sent(visit("state_map", colour="role"))["legend"]] == colours


def test_a_slim_run_and_a_protein_run_have_a_grammar(gallery):
    for run in (IDS["BERT on 20 Newsgroups, last layer"], IDS["ESM-2 35M and secondary structure"]):
        steps = sent(visit("transitions", states=run, validation=True))["steps"]
        first = next(step for step in steps if min(step["source"], step["target"]) >= 0)
        band = f"{first['source']},{first['target']}"
        pairs = table_with(visit("transitions", states=run, validation=True, band=band), "words")
        assert 0 < pairs["count"].sum() <= first["count"]
