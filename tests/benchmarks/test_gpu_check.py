"""All of `make gpu-check` but the GPU. The `meta` device stands in where two are needed."""

import subprocess

import numpy as np
import pytest
import torch

from benchmarks.gpu import check
from benchmarks.gpu.stages import STAGES, Bench, Stage
from benchmarks.gpu.watch import watching
from layerscope.startup import APP_FOLDER


@pytest.fixture
def results(tmp_path):
    def of(stage, device):
        return [row.result for row in check.compare("x", stage, Bench(tmp_path, 0), device)]

    return of


def product(device, factor=1.0):
    torch.ones(30, 30, device=device) @ torch.ones(30, 30, device=device)
    return {"": np.array([factor, np.nan])}


def test_every_stage_is_seen_at_work_and_gives_numbers(tmp_path):
    bench = Bench(tmp_path, 0)
    bench.prepare()
    for name, stage in STAGES.items():
        with watching() as seen:
            values = stage.work(bench, "cpu")
        assert seen and values, name
        assert not any(check.difference(value, value) for value in values.values()), name


def test_the_table_has_a_row_for_each_stage(capsys, monkeypatch):
    monkeypatch.setattr(Bench, "prepare", lambda _: None)  # these stages read no file
    skipped = [name for name in STAGES if name not in ("CRF", "Viterbi")]
    assert check.main(["--device", "cpu", "--scale", "0", "--skip", *skipped]) == 0
    rows = capsys.readouterr().out.splitlines()[2:-1]
    results = {row[:32].split(":")[0].strip(): row.split()[-1] for row in rows}
    assert results == {name: "skipped" if name in skipped else "ok" for name in STAGES}


def test_the_target_installs_nothing():
    planned = subprocess.check_output(["make", "-nB", "gpu-check"], cwd=APP_FOLDER, text=True)
    assert "benchmarks.gpu.check" in planned and "pip" not in planned


def test_a_fall_back_to_the_cpu_fails(results):
    assert results(Stage(lambda _, device: product(device), 0), "meta") == ["ok"]
    partly = Stage(lambda _, device: product(device) | product("cpu"), 0)
    assert results(partly, "meta") == ["FAILED: on the CPU (mm)"]
    by_numpy = Stage(lambda *_: {"": np.ones((30, 30)) @ np.ones((30, 30))}, 0)
    assert results(by_numpy, "meta") == ["FAILED: on the CPU (everything)"]


def test_faiss_on_the_cpu_is_seen(results):
    stage = Stage(lambda bench, _: STAGES["search by faiss"].work(bench, "cpu"), 0)
    assert "faiss" in results(stage, "meta")[0]


@pytest.mark.parametrize(("factor", "result"), [(1.005, "ok"), (1.02, "FAILED: differs")])
def test_another_result_fails(results, factor, result):
    stage = Stage(lambda _, device: product(device, factor if device == "meta" else 1), 0.01)
    assert results(stage, "meta") == [result]


def test_differences():
    assert check.difference([1, 2, 3, 4], [1, 2, 3, 900]) == 0.25
    assert check.difference([3.0, 4.0], [3.0, 4.5]) == 0.1
    assert check.difference([0.0, 1.0], [np.nan, 1.0]) == np.inf
