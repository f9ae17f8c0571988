"""Every view works on some run of the gallery, with no job and no model."""

import pytest

import layerscope as ls
from layerscope.jobs.queue import Queue
from layerscope.results.findings import findings
from tests.support.pages import sent, shows_data, table_with, text, visit
from tests.support.shipped import IDS

BERT, PROTEINS = IDS["bert-base-uncased, layer 8, on sotu"], IDS["ESM-2 35M on SCOPe"]
CHAIN = {"chain": IDS["BERT through all layers"], "states": BERT}
VIEWS = [
    ("curves", {"runs": PROTEINS, "y": "id_gride"}),
    ("state_map", {"states": IDS["Multilingual DistilBERT on German"], "colour": "upos"}),
    ("states", {"states": BERT, "browse": "word"}),
    ("histograms", {"states": BERT}),
    *(
        ("transitions", {"states": BERT, "scope": scope})
        for scope in ("around", "constructions", "backbone", "top")
    ),
    *(("context", CHAIN | {"along": each}) for each in ("river", "family", "sentence", "look")),
]


def whole(page, **query):
    """The page, which neither lacks anything nor asks for work."""
    app = visit(page, **query)
    offers = [each.label for each in app.button if each.label.startswith(("Set up", "Compute"))]
    assert shows_data(app) and not offers and not app.code and not Queue.here().jobs()
    return app


def charts(app):
    return " ".join(each.proto.spec for each in app.get("vega_lite_chart"))


@pytest.mark.parametrize(("page", "query"), VIEWS)
def test_a_view(gallery, page, query):
    whole(page, **query)


def test_homes_findings_open_maps_groups_suspects_predictions_and_the_grammar(gallery):
    forming, predicting, grammar = (whole(each.page, **each.choices) for each in findings())
    assert len(table_with(forming, "doubt")) and len(table_with(forming, "name"))
    chosen = findings()[1].choices
    first = ls.load(chosen["states"]).predictions(int(chosen["state"])).iloc[0]
    assert f"{first['probability']:.1%}" in text(predicting)
    assert f"{ls.load(findings()[2].choices['states']).grammar().bits:.2f}" in text(grammar)


def test_whether_a_state_recurs_with_another_seed(gallery):
    app = visit("states", states=IDS["Multilingual DistilBERT on German"])  # it lacks the sentences
    listed = table_with(app, "recurrence")
    assert listed["recurrence"].between(0, 1).all() and listed["recurrence"].nunique() > 10


def test_a_sentences_path(gallery):
    assert sent(visit("transitions", states=BERT, scope="sentence"))["roles"]


def test_a_fine_tune_beside_its_base(gallery):
    base, tuned = ls.load("DistilBERT before and after fine-tuning").runs
    app = whole("compare", run=base.id, other=tuned.id, layer=6)
    assert len(table_with(app, "kept")) and "CKA" in charts(app)
    whole("layers", run=tuned.id, map="tsne")


def test_steering_and_places_along_proteins(gallery):
    run = ls.load("gpt2, layer 10, on sotu")
    steering = run.summary()["quality"]["states"]["steering"]
    assert f"{steering:.0%}" in text(whole("training", states=run.id))
    app = visit("states", states=IDS["ESM-2 35M and secondary structure"])  # it lacks the sequences
    assert '"position"' in charts(app) and '"offset"' in charts(app)
