"""Work stays on the device of its inputs, and CUDA gives what the CPU gives."""

import numpy as np
import pandas as pd
import pytest
import torch

import layerscope as ls
from layerscope import tensors
from layerscope.geometry.backends import STRIP
from layerscope.geometry.neighbours import Space
from tests.support import corpus

cuda = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]


def on_cuda(test):
    return cuda[0](cuda[1](test))


def test_no_tensor_strays_to_the_default_device(runs, tiny, files, tmp_path):
    """A tensor made without a device lands on `meta` here, and fails when it meets the others."""
    here = {"device": "cpu", "workspace": tmp_path / "again"}
    small = {"epochs": 2, "states": 24, **here}
    with torch.device("meta"):
        text = ls.profile(tiny("bert"), files / "toy.csv", **here)
        ls.profile(tiny("vit"), files / "images", **here)
        ls.profile(
            tiny("esm2"),
            files / "toy.fa",
            exclude_same="family",
            label="superfamily",
            neighbors="faiss",
            **here,
        )
        states = ls.induce_states(tiny("bert"), files / "toy.conllu", **small)
        ls.induce_states(
            tiny("bert"), files / "toy.conllu", control="random", candidates=4, samples=2, **small
        )
    assert text.curves.equals(runs["bert"].curves)
    assert states.summary() == runs["last"].summary()


def test_the_fast_product_equals_the_plain_one_with_its_gradients():
    torch.manual_seed(0)
    inputs = [
        torch.randn(shape, requires_grad=True) for shape in ((5, 60, 200), (400, 200), (400,))
    ]
    ours, plain = tensors.linear(*inputs), torch.nn.functional.linear(*inputs)
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=1e-4)
    gradients = (torch.autograd.grad(y.sin().sum(), inputs) for y in (ours, plain))
    torch.testing.assert_close(*gradients, atol=2e-3, rtol=1e-4)


@on_cuda
@pytest.mark.parametrize(
    ("family", "data"),
    [("bert", "toy.csv"), ("gpt2", "toy.csv"), ("esm2", "toy.fa"), ("vit", "images")],
)
@pytest.mark.parametrize("neighbors", ["torch", "faiss"])
def test_a_profile_on_cuda(tiny, files, tmp_path, family, data, neighbors):
    found = [
        ls.profile(
            tiny(family), files / data, device=d, neighbors=neighbors, workspace=tmp_path / d
        )
        for d in ("cpu", "cuda")
    ]
    np.testing.assert_allclose(*(run.vectors().layer(3) for run in found), atol=1e-4)
    pd.testing.assert_frame_equal(*(run.curves for run in found), rtol=0.01, atol=0.005)


@on_cuda
def test_states_on_cuda(tiny, files, tmp_path):
    """The two devices draw other random numbers, so training is compared by its accuracy."""
    other = corpus.write_conllu(tmp_path / "other.conllu", 80, seed=5)
    found = [
        ls.induce_states(
            tiny("bert"),
            files / "toy.conllu",
            validation=other,
            states=40,
            device=d,
            workspace=tmp_path / d,
        )
        for d in ("cpu", "cuda")
    ]
    on_cpu, on_gpu = (run.summary()["grounding"] for run in found)
    assert on_gpu["upos"]["accuracy"] == pytest.approx(on_cpu["upos"]["accuracy"], abs=0.05)
    decoded = ls.ground(found[0], other, device="cuda").summary()["grounding"]
    assert decoded["upos"]["accuracy"] == pytest.approx(on_cpu["upos"]["accuracy"], abs=0.005)


@on_cuda
def test_a_search_of_several_strips_on_cuda():
    x = torch.randint(30, (3 * STRIP + 7, 4), generator=torch.Generator().manual_seed(0)).float()
    assert torch.equal(Space(x.cuda()).search(12).index.cpu(), Space(x).search(12).index)
