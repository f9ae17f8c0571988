"""Work stays on the device of its inputs."""

import torch

import layerscope as ls
from layerscope import tensors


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
        states = ls.induce_states(tiny("bert"), files / "toy.conllu", layer="last", **small)
        ls.induce_states(
            tiny("bert"), files / "toy.conllu", control="random", candidates=4, samples=2, **small
        )
    assert text.curves.equals(runs["bert"].curves)
    assert states.summary() == runs["last"].summary()


def test_the_fast_product_equals_the_plain_one_with_its_gradients(monkeypatch):
    monkeypatch.setattr(tensors, "_ONEDNN", torch.backends.mkldnn.is_available())
    torch.manual_seed(0)
    inputs = [
        torch.randn(shape, requires_grad=True) for shape in ((5, 60, 200), (400, 200), (400,))
    ]
    ours, plain = tensors.linear(*inputs), torch.nn.functional.linear(*inputs)
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=1e-4)
    with torch.no_grad():
        torch.testing.assert_close(tensors.linear(*inputs), plain, atol=1e-4, rtol=1e-4)
    gradients = (torch.autograd.grad(y.sin().sum(), inputs) for y in (ours, plain))
    torch.testing.assert_close(*gradients, atol=2e-3, rtol=1e-4)
