"""Every kind of run on one device. As a program, it does them on the guest and prints JSON."""

import json
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

import layerscope as ls
from layerscope.induction.corpus import Corpus
from tests.support import corpus


def figures(device, workspace, bert, vit, esm2, files):
    here, files = {"device": device, "workspace": workspace}, Path(files)
    small = {"epochs": 2, "states": 24, "limit": 80, **here}
    proteins = {"exclude_same": "family", "label": "superfamily", "neighbors": "faiss"}
    cloud = np.random.default_rng(0).normal(size=(2, 2500, 8)).astype("f4")  # of several strips
    cloud[:, :50] = cloud[:, 50:100] + 1e-4
    profiles = {
        "import": ls.import_arrays(cloud, **here),
        "queries": ls.import_arrays(cloud, queries=200, **here),
        "text": ls.profile(bert, files / "toy.csv", probe=True, **here),
        "images": ls.profile(vit, files / "images", **here),
        "proteins": ls.profile(esm2, files / "toy.fa", **proteins, **here),
    }
    chain = ls.induce_states(bert, files / "toy.conllu", layer="1,2", **small)
    control = ls.induce_states(
        bert, files / "toy.conllu", control="random", candidates=4, samples=2, **small
    )
    other = corpus.write_conllu(Path(workspace) / "other.conllu", 30, seed=5)
    scored = {"chain": chain.runs[1], "control": control}
    scored["ground"] = ls.ground(chain.runs[0], other, **here)
    curves = {name: run.curves.select_dtypes("number") for name, run in profiles.items()}
    return {name: own.to_numpy(float).ravel().tolist() for name, own in curves.items()} | {
        name: [tags["accuracy"] for tags in each.summary()["grounding"].values()]
        for name, each in scored.items()
    }


def _visit(workspace, bert, vit, esm2, files):
    from tests.support import guest

    def left_on_the_host(self, shard):
        return torch.from_numpy(self.load(shard))

    with guest.visiting() as waits:
        found = {"figures": figures("guest", workspace, bert, vit, esm2, files), "waits": waits[:]}
        with patch.object(Corpus, "_vectors", left_on_the_host):
            try:
                ls.induce_states(bert, corpus.sentences(60), device="guest", workspace=workspace)
            except RuntimeError as error:
                found["refusal"] = str(error)
    return found


if __name__ == "__main__":
    print(json.dumps(_visit(*sys.argv[1:])))
