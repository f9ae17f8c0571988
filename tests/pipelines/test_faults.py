"""Each fault is done to a real process."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from itertools import pairwise

import dask
import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.results.library import all_runs
from tests.support import corpus, forks, processes
from tests.support.processes import refusal


@pytest.fixture(scope="module")
def long_table(tmp_path_factory):
    """Of three shards."""
    return corpus.write_csv(tmp_path_factory.mktemp("long") / "long.csv", 1100)


def written(workspace, pattern):
    return {
        path: path.stat().st_mtime_ns for path in workspace.glob(f"arrays/*/{pattern}.safetensors")
    }


def interrupt(how, pattern, words):
    ended = forks.Fork(forks.interrupted_command, how, pattern, *words).result()
    assert ended.returncode == (130 if how == signal.SIGINT else -9), ended.stderr
    assert "Traceback" not in ended.stderr
    assert all_runs() == ([], [])


def test_an_interrupted_profile_resumes(tiny, long_table, workspace, tmp_path, cli):
    words = ["profile", tiny("bert"), long_table, "--json"]
    interrupt(signal.SIGKILL, "vectors-*", words)
    early = written(workspace, "vectors-*")
    interrupt(signal.SIGINT, "*-neighbours-*", words)
    assert cli(*words).json == cli(*words, "--workspace", tmp_path / "unbroken").json
    assert early and early.items() < written(workspace, "vectors-*").items()


def test_interrupted_training_resumes(tiny, workspace, tmp_path, cli):
    toy = corpus.write_conllu(tmp_path / "toy.conllu", 100)
    words = ["states", tiny("bert"), toy, "--states", 20, "--epochs", 4, "--json"]
    interrupt(signal.SIGKILL, "checkpoint", words)
    interrupt(signal.SIGINT, "checkpoint", words)
    resumed, unbroken = cli(*words), cli(*words, "--workspace", tmp_path / "unbroken")
    assert set(re.findall(r"Epoch (\d)", resumed.stderr)) == {"3", "4"}
    ours, theirs = (
        ls.load(resumed.json["run"]),
        ls.load(unbroken.json["run"], tmp_path / "unbroken"),
    )
    assert ours.manifest["states_hash"] == theirs.manifest["states_hash"]
    assert ours.table("training").equals(theirs.table("training"))


def test_processes_share_a_workspace_and_its_work(tiny, long_table, workspace):
    words = ["profile", tiny("bert"), long_table, "--json", "-k"]
    started = [forks.Fork(forks.command, *words, k) for k in (5, 5, 7)]
    versions = set()
    while any(each.is_running() for each in started):
        versions |= written(workspace, "*").items()
        time.sleep(0.02)
    versions |= written(workspace, "*").items()
    first, twin, other = (json.loads(each.result().stdout) for each in started)
    assert first == twin and other["k"] == 7
    assert len(all_runs()[0]) == 2
    assert len(versions) == len(written(workspace, "*"))  # no shard was written twice


def test_a_disk_that_fills_up(runs, tiny, files, workspace):
    words = ["profile", tiny("bert"), files / "toy.csv", "-k", 3]  # its arrays are there already
    full = forks.Fork(forks.command_with_small_files, *words).result()
    assert "layerscope cache" in refusal(full)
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


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_out_of_memory_halves_the_batch(tmp_path):
    from tests.support.tiny_models import build

    build("bert", tmp_path, intermediate_size=160_000, num_hidden_layers=1)
    result = forks.Fork(forks.batches_when_short_of_memory, tmp_path).result()
    assert result.returncode == 0, result.stderr
    sizes = list(map(int, result.stdout.split()))
    failed = [size for size, then in pairwise(sizes) if then == size // 2]
    assert 0 < sum(sizes) - 100 <= sum(failed)  # each batch that was tried twice was halved


def test_a_cluster_gives_the_local_result_even_if_a_worker_dies(
    tiny, files, long_table, tmp_path, cli, model_passes
):
    from distributed import Client, LocalCluster

    forks.server()
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"}),
        LocalCluster(n_workers=2, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        before = client.run(os.getpid)
        client.run(forks.signal_at, signal.SIGKILL, 1, "*", workers=[min(before)])
        words = ["profile", tiny("bert"), long_table, "--scheduler", cluster.scheduler_address]
        found = cli(*words, "--json").json
        assert not model_passes
        client.wait_for_workers(2)
        assert len({*before.values()} & {*client.run(os.getpid).values()}) == 1

        def take_another_device():
            from layerscope import tensors

            tensors._best_device = lambda: tensors.torch.device("cpu:0")

        client.run(take_another_device)
        x = np.random.default_rng(0).normal(size=(2, 30, 3))
        assert ls.import_arrays(x, scheduler=cluster.scheduler_address).record.device == "cpu:0"
        small = {"epochs": 1, "states": 8, "limit": 50}
        states = ls.induce_states(
            tiny("bert"), files / "toy.conllu", scheduler=cluster.scheduler_address, **small
        )
        assert "cpu:0" in states.record.device
    local = ls.profile(tiny("bert"), long_table, workspace=tmp_path / "local")
    assert found["run"] == local.id
    pd.testing.assert_frame_equal(ls.load(local.id).curves, local.curves, rtol=1e-4)
    assert (
        states.summary()
        == ls.induce_states(
            tiny("bert"), files / "toy.conllu", workspace=tmp_path / "local", **small
        ).summary()
    )
