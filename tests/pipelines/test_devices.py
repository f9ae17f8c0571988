"""Work stays on its device, gives the CPU's results there, and seldom waits for the host."""

import json

import numpy as np
import torch

from layerscope import tensors
from tests.support import device_runs, forks


def test_a_second_device_gives_the_same_results(tiny, files, tmp_path):
    inputs = [files, *map(tiny, device_runs.FAMILIES)]
    guest = forks.Fork(device_runs.visit, tmp_path / "guest", *inputs)
    with torch.device("meta"):  # where a tensor made without a device would land, and fail
        expected = dict(device_runs.figures("cpu", tmp_path / "host", *inputs))
    ended = guest.result()
    assert ended.returncode == 0, ended.stderr
    visit = json.loads(ended.stdout)
    for name, values in expected.items():
        np.testing.assert_allclose(visit["figures"][name], values, 1e-3, 1e-5, err_msg=name)
    assert "device" in visit.get("refusal", ""), "the guest took vectors left on the host"

    # A search waits twice for each strip, and for its lists. An import adds short searches of
    # subsets, and the measures.
    waits = visit["waits"]
    assert 0 < len(waits["search"]) <= 2 * device_runs.STRIPS + 8
    assert len(waits["import"]) < 220

    # Training waits when it takes a shard and when an epoch ends, and never within a step.
    training = {callers[0] for callers in waits["chain"] if "Trainer.train" in callers}
    at_the_end = {"Trainer._report", "Trainer._revive", "draw", "Corpus.blocks", "Corpus.gather"}
    assert {"Corpus._vectors"} <= training <= {"Corpus._vectors", *at_the_end}


def test_tf32_is_off_for_every_kind_of_product():
    settings = (torch.backends.cuda.matmul, torch.backends.cudnn.conv, torch.backends.cudnn.rnn)
    before = [setting.fp32_precision for setting in settings]
    with tensors.full_precision():
        assert {setting.fp32_precision for setting in settings} == {"ieee"}
    assert [setting.fp32_precision for setting in settings] == before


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
