"""Every kind of run on one device. `visit` does them on the guest, and prints JSON."""

import json
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

import layerscope as ls
from layerscope.geometry.backends import STRIP
from layerscope.geometry.neighbours import Space
from layerscope.induction.corpus import Corpus
from tests.support import corpus

FAMILIES = ("bert", "gpt2", "vit", "esm2")
STRIPS = 3  # of the cloud


def cloud():
    points = np.random.default_rng(0).normal(size=(2, (STRIPS - 1) * STRIP + 50, 8)).astype("f4")
    points[:, :50] = points[:, 50:100] + 1e-4
    return points


def figures(device, workspace, files, bert, gpt2, vit, esm2):
    """Yields the name and the numbers of each run in turn."""
    here, files = {"device": device, "workspace": workspace}, Path(files)

    def curves(run):
        return run.curves.select_dtypes("number").to_numpy(float).ravel().tolist()

    def scores(run):
        return [tags["accuracy"] for tags in run.summary()["grounding"].values()]

    def swapped(run, text):
        table = ls.swap(run, text, at=2, to="none", **here).sort_values("piece")
        return table[["before", "after", "control"]].to_numpy().ravel().tolist()

    yield "import", curves(ls.import_arrays(cloud(), **here))
    yield "queries", curves(ls.import_arrays(cloud()[:, :600], queries=200, **here))
    yield "text", curves(ls.profile(bert, files / "toy.csv", probe=True, limit=40, **here))
    yield "images", curves(ls.profile(vit, files / "images", **here))
    proteins = {"exclude_same": "family", "label": "superfamily", "neighbors": "faiss"}
    yield "proteins", curves(ls.profile(esm2, files / "toy.fa", **proteins, **here))

    train = partial(ls.induce_states, data=files / "toy.conllu", states=12, limit=60, **here)
    first, chained = train(bert, layer="1,2", epochs=2).runs
    yield "chain", scores(chained)
    yield "control", scores(train(bert, control="random", candidates=4, samples=2, epochs=1))
    other = corpus.write_conllu(Path(workspace) / "other.conllu", 30, seed=5)
    yield "ground", scores(ls.ground(first, other, **here))
    [text] = corpus.sentences(1)
    yield "masked swap", swapped(first, f"{text} [MASK] the")
    yield "causal swap", swapped(train(gpt2, layer=1, epochs=1), text)


def visit(workspace, files, bert, *others):
    from tests.support import guest

    def left_on_the_host(self, shard):
        return torch.from_numpy(self.load(shard))

    found = {"figures": {}, "waits": {}}
    with guest.visiting() as waits:
        Space.of(cloud()[0], guest.DEVICE).search(30)
        found["waits"]["search"], waits[:] = waits[:], []
        for name, values in figures("guest", workspace, files, bert, *others):
            found["figures"][name], found["waits"][name], waits[:] = values, waits[:], []
        with patch.object(Corpus, "_vectors", left_on_the_host):
            try:
                ls.induce_states(bert, corpus.sentences(60), device="guest", workspace=workspace)
            except RuntimeError as error:
                found["refusal"] = str(error)
    print(json.dumps(found))
