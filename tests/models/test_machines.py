"""What other systems and devices do, imitated at the point where they differ from this one."""

import os
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from layerscope import tensors
from layerscope.cli import serve
from layerscope.errors import InputError, is_out_of_memory
from layerscope.options import ALLOW_WRITES
from layerscope.pipelines.machine import tasks
from layerscope.store import files


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Invalid buffer size: 18.00 GB", True),
        ("MPS backend out of memory (MPS allocated: 17 GB)", True),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", True),
        ("DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes.", True),
        ("CUDA error: no kernel image is available for execution on the device", False),
    ],
)
def test_a_lack_of_memory_is_known_in_each_devices_words(said, expected):
    assert is_out_of_memory(RuntimeError(said)) == expected


def test_a_gpu_that_cannot_compute_is_passed_over_with_a_warning(monkeypatch, caplog):
    if torch.cuda.is_available() or torch.backends.mps.is_available():
        pytest.skip("this machine's GPU works")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(tensors, "_best_device", tensors._best_device.__wrapped__)
    assert tensors.choose_device() == torch.device("cpu")
    assert "'cuda'" in caplog.text and "CPU" in caplog.text
    with pytest.raises(InputError, match=r"'cuda'.*--device"):
        tensors.choose_device("cuda")


def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_free(tmp_path, monkeypatch):
    replace, denials = Path.replace, [3]

    def as_on_windows(source, target):
        denials[0] -= 1
        if denials[0] >= 0:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    files.write_bytes(tmp_path / "job", b"new")
    denials[0] = 1000
    with pytest.raises(InputError, match="Access is denied"):
        files.write_bytes(tmp_path / "job", b"newer")
    assert [path.read_bytes() for path in tmp_path.glob("*job*")] == [b"new"]


def test_on_windows_the_command_waits_for_the_server(tmp_path, monkeypatch, cli):
    (tmp_path / "streamlit.py").write_text(
        "import pathlib, sys; pathlib.Path(__file__).with_name('got').write_text(sys.argv[2]); "
        "sys.exit(7)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv(ALLOW_WRITES, "")  # so that it is restored
    monkeypatch.setattr(os, "execv", lambda *_: pytest.fail("execv does not wait on Windows"))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(serve, "APP_FOLDER", tmp_path / "Program Files")
    monkeypatch.setattr(serve, "sys", SimpleNamespace(platform="win32", executable=sys.executable))
    assert cli("app", "--no-browser").returncode == 7
    assert (tmp_path / "got").read_text() == str(tmp_path / "Program Files" / "app.py")


def test_a_cluster_whose_workers_have_ended_is_not_awaited_for_ever(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(tasks, "_WORKER_SECONDS", 0.2)
    empty = LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address=None)
    with empty, pytest.raises(InputError, match=r"worker.*walltime"):
        tasks.run_tasks([int], "Embedding", empty.scheduler_address)
