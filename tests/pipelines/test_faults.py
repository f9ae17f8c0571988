"""Each fault is done to a real process."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.results.library import all_runs
from tests.support import corpus, processes
from tests.support.processes import refusal, wait_for


@pytest.fixture(scope="module")
def long_table(tmp_path_factory):
    return corpus.write_csv(tmp_path_factory.mktemp("long") / "long.csv", 4000)


def written(workspace, pattern):
    return {
        path: path.stat().st_mtime_ns for path in workspace.glob(f"arrays/*/{pattern}.safetensors")
    }


def interrupt(words, ready, how):
    process = processes.start(
        *words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_for(ready, pause=0.002)
    process.send_signal(how)
    said = process.communicate()[1]
    assert process.returncode == (130 if how == signal.SIGINT else -9), said
    assert "Traceback" not in said
    assert all_runs() == ([], [])


def test_an_interrupted_profile_resumes(tiny, long_table, workspace, tmp_path, cli):
    words = ["profile", tiny("bert"), long_table, "--json"]
    interrupt(words, lambda: written(workspace, "vectors-*"), signal.SIGKILL)
    early = written(workspace, "vectors-*")
    interrupt(words, lambda: written(workspace, "*-neighbours-*"), signal.SIGINT)
    assert cli(*words).json == cli(*words, "--workspace", tmp_path / "unbroken").json
    assert early.items() < written(workspace, "vectors-*").items()


def test_interrupted_training_resumes(tiny, files, workspace, tmp_path, cli):
    words = ["states", tiny("bert"), files / "toy.conllu", "--states", 20, "--epochs", 12, "--json"]
    interrupt(words, lambda: written(workspace, "checkpoint"), signal.SIGKILL)
    first = written(workspace, "checkpoint")
    interrupt(words, lambda: written(workspace, "checkpoint") != first, signal.SIGINT)
    resumed, unbroken = cli(*words), cli(*words, "--workspace", tmp_path / "unbroken")
    assert "Epoch 2 of" not in resumed.stderr and "Epoch 12 of" in resumed.stderr
    ours, theirs = (
        ls.load(resumed.json["run"]),
        ls.load(unbroken.json["run"], tmp_path / "unbroken"),
    )
    assert ours.manifest["states_hash"] == theirs.manifest["states_hash"]
    assert ours.table("training").equals(theirs.table("training"))


def test_processes_share_a_workspace_and_its_work(tiny, long_table, workspace, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    started = [
        processes.start("profile", tiny("bert"), long_table, "--json", "-k", k) for k in (5, 5, 7)
    ]
    versions = set()
    while any(process.poll() is None for process in started):
        versions |= written(workspace, "*").items()
        time.sleep(0.02)
    first, twin, other = (json.loads(process.communicate()[0]) for process in started)
    assert first == twin and other["k"] == 7
    assert len(all_runs()[0]) == 2
    assert len(versions) == len(written(workspace, "*"))  # no shard was written twice


def test_a_disk_that_fills_up(runs, tiny, files, workspace):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    words = [
        "profile",
        tiny("bert"),
        files / "toy.csv",
        "-k",
        3,
    ]  # the arrays are there; the run fails
    assert "layerscope cache" in refusal(processes.run(*words, preexec_fn=limit_file_size))
    assert not list(workspace.rglob("*.partial"))
    assert len(all_runs()[0]) == len(runs)


def test_a_read_only_workspace(runs, tiny, files, workspace, require):
    as_user = []
    if os.geteuid() == 0:  # root may write anywhere, unless it gives that up
        require(shutil.which("setpriv"), "setpriv is needed to run this as root")
        as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    words = ["profile", tiny("bert"), files / "toy.csv"]
    subprocess.run(["chmod", "-R", "a-w", workspace], check=True)
    try:
        assert runs["bert"].id in processes.run(*words, prefix=as_user).stdout
        assert "--workspace" in refusal(processes.run(*words, "-k", 3, prefix=as_user))
    finally:
        subprocess.run(["chmod", "-R", "u+w", workspace], check=True)


SHORT_OF_MEMORY = """
import resource, sys, numpy, psutil
from layerscope.models import extraction, identity, loading
from layerscope.options import ModelOptions
from tests.support import corpus

model = loading.load(identity.identify(sys.argv[1], ModelOptions()), "text")
items = model.encoder.encode(corpus.sentences(100))
ample = extraction.pooled_layers(model, items, "norm", "mean")
sizes, collate = [], model.encoder.collate
model.encoder.collate = lambda part: sizes.append(len(part)) or collate(part)
room = psutil.Process().memory_info().vms + 200_000_000
resource.setrlimit(resource.RLIMIT_AS, (room, room))
scarce = extraction.pooled_layers(model, items, "norm", "mean")
numpy.testing.assert_allclose(scarce, ample, atol=1e-4)
print(*sizes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_out_of_memory_halves_the_batch(tmp_path):
    from tests.support.tiny_models import build

    build("bert", tmp_path, intermediate_size=160_000, num_hidden_layers=1)
    result = subprocess.run(
        [sys.executable, "-c", SHORT_OF_MEMORY, tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    sizes = list(map(int, result.stdout.split()))
    failed = [size for size, then in pairwise(sizes) if then == size // 2]
    assert 0 < sum(sizes) - 100 <= sum(failed)  # each batch that was tried twice was halved


def test_a_cluster_gives_the_local_result_even_if_a_worker_dies(
    tiny, files, long_table, workspace, tmp_path
):
    from distributed import Client, LocalCluster

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        before = set(client.run(os.getpid).values())
        process = processes.start(
            "profile", tiny("bert"), long_table, "--json", "--scheduler", cluster.scheduler_address
        )
        wait_for(lambda: written(workspace, "vectors-*"), pause=0.002)
        os.kill(min(before), signal.SIGKILL)
        assert process.poll() is None, process.communicate()[1]
        out, said = process.communicate()
        assert process.returncode == 0, said
        assert any(client.run(lambda: "transformers" in sys.modules).values())

        def take_another_device():
            from layerscope import tensors

            tensors._best_device = lambda: tensors.torch.device("cpu:0")

        client.wait_for_workers(2)
        client.run(take_another_device)
        x = np.random.default_rng(0).normal(size=(2, 30, 3))
        assert ls.import_arrays(x, scheduler=cluster.scheduler_address).record.device == "cpu:0"
        small = {"epochs": 1, "states": 8, "limit": 50}
        states = ls.induce_states(
            tiny("bert"), files / "toy.conllu", scheduler=cluster.scheduler_address, **small
        )
        assert "cpu:0" in states.record.device
    local = ls.profile(tiny("bert"), long_table, workspace=tmp_path / "local")
    assert json.loads(out)["run"] == local.id
    pd.testing.assert_frame_equal(ls.load(local.id).curves, local.curves, rtol=1e-4)
    assert (
        states.summary()
        == ls.induce_states(
            tiny("bert"), files / "toy.conllu", workspace=tmp_path / "local", **small
        ).summary()
    )
