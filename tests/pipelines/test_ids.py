"""A run's id, and the names of what it caches, follow facts and versions, never wording."""

import numpy as np
import pytest

import layerscope as ls
from layerscope.data.dataset import Dataset
from layerscope.geometry.moments import Moments
from layerscope.geometry.neighbours import Space
from layerscope.models.identity import identify
from layerscope.options import ModelOptions
from layerscope.pipelines.profile import plan
from layerscope.pipelines.vectors.tokens import TokenSource
from layerscope.store.workspace import Workspace
from tests.support import corpus

X = np.random.default_rng(0).normal(size=(2, 120, 4)).astype("f4")


def test_a_new_version_computes_neighbours_and_cka_anew(monkeypatch):
    old, search = ls.import_arrays(X), Space.search

    def first_is_itself(space, *arguments, **keywords):
        found = search(space, *arguments, **keywords)
        found.index[0, 0] = 0
        return found

    monkeypatch.setattr(plan, "VERSION", plan.VERSION + 1)
    monkeypatch.setattr(Moments, "alignment", lambda x, y: 1.0)
    monkeypatch.setattr(Space, "search", first_is_itself)
    new = ls.import_arrays(X)
    assert new.id != old.id
    assert (old.table("cka")["cka"].min() < 0.5) and (new.table("cka")["cka"] == 1).all()
    assert old.neighbours(0)[0, 0] != 0 == new.neighbours(0)[0, 0]


def test_rewording_a_note_keeps_every_id(monkeypatch, tiny, files):
    def ids():
        states = ls.induce_states(tiny("bert"), files / "toy.conllu", limit=30, epochs=1)
        grounding = ls.ground(states, files / "toy.conllu", limit=20)
        return ls.import_arrays(X, limit=100).id, states.id, grounding.folder.path

    before, sample = ids(), Dataset.sample

    def reworded(self, *arguments):
        drawn = sample(self, *arguments)
        drawn.notes = ["Took some."]
        return drawn

    monkeypatch.setattr(Dataset, "sample", reworded)
    assert ids() == before


def test_any_layers_come_from_one_pass(tiny, workspace, tmp_path, model_passes):
    items = corpus.sentences(30)
    data, spec = Dataset("text", items, items), identify(tiny("bert"), ModelOptions())
    together, apart = (TokenSource.of(spec, data, Workspace(w)) for w in (workspace, tmp_path))
    model_passes.clear()
    together.extract([0, 1, 3])
    found = {layer: together.layer(layer).load(0) for layer in (0, 1, 3)}
    assert model_passes == [30]
    assert all(np.array_equal(x, apart.layer(layer).load(0)) for layer, x in found.items())


@pytest.mark.parametrize(
    "given", [{"k": "5"}, {"k": 2.5}, {"untrained": "false"}, {"dedupe": "false"}]
)
def test_an_option_of_the_wrong_type_is_named_before_any_work(given, tiny, files, model_passes):
    with pytest.raises(ls.InputError, match=f"-{next(iter(given))} is "):
        ls.profile(tiny("bert"), files / "toy.csv", **given)
    assert not model_passes
