import gc
import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

import layerscope as ls
from layerscope.api.runs import induce_conditions
from layerscope.cli import main
from layerscope.startup import collect_seldom, reuse_memory
from tests.support import corpus, processes

collect_seldom()
reuse_memory()
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each collection of garbage would walk all that is imported


def missing(reason):
    """CI must have everything; elsewhere a test may skip."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def require():
    return lambda found, reason: found or missing(reason)


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("LAYERSCOPE_TEST_DATA")
    if not folder or not (Path(folder) / "reference").is_dir():
        missing("LAYERSCOPE_TEST_DATA does not name the folder of test data")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Each test has its own workspace, and no gallery."""
    folder = tmp_path.resolve() / "workspace"
    monkeypatch.setenv("LAYERSCOPE_WORKSPACE", str(folder))
    monkeypatch.setenv("LAYERSCOPE_GALLERY", str(tmp_path / "no-gallery"))
    yield folder
    if (folder / "jobs").exists():
        processes.stop_workers(folder)


@pytest.fixture
def gallery(monkeypatch):
    monkeypatch.delenv("LAYERSCOPE_GALLERY")


@pytest.fixture(scope="session")
def _once(tmp_path_factory):
    """(name, fill) -> a folder that the first of the test processes to want it fills."""
    root = tmp_path_factory.getbasetemp()
    root = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "once"
    root.mkdir(exist_ok=True)

    def folder(name, fill):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                (root / name).mkdir(exist_ok=True)
                fill(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return folder


@pytest.fixture(scope="session")
def tiny(_once):
    """family -> the folder of a small random model."""

    def folder(family):
        from tests.support.tiny_models import build

        return str(_once(f"tiny-{family}", partial(build, family)))

    return folder


@pytest.fixture(scope="session")
def files(_once):
    def fill(folder):
        corpus.write_csv(folder / "toy.csv")
        corpus.write_conllu(folder / "toy.conllu")
        corpus.write_fasta(folder / "toy.fa")
        corpus.write_images(folder / "images")

    return _once("files", fill)


def _compute(tiny, files, parent):
    folder = parent / "workspace"
    here, small = {"workspace": folder}, {"workspace": folder, "epochs": 2, "states": 24}
    runs = {
        "bert": ls.profile(tiny("bert"), files / "toy.csv", **here),
        "gpt2": ls.profile(tiny("gpt2"), files / "toy.csv", **here),
        "unlabelled": ls.profile(tiny("bert"), corpus.sentences(40), pool="cls", **here),
        "images": ls.profile(tiny("vit"), files / "images", **here),
        "raw": ls.induce_states(tiny("gpt2"), corpus.sentences(200), layer="last", **small),
        "protein": ls.induce_states(tiny("esm2"), files / "toy.fa", layer="last", **small),
    }
    conditions = induce_conditions(tiny("bert"), files / "toy.conllu", **small).runs
    names = ("positional", "random", "first", "last", "untrained")
    runs |= dict(zip(names, conditions, strict=True))
    (parent / "ids.json").write_text(json.dumps({name: run.id for name, run in runs.items()}))


@pytest.fixture(scope="session")
def _computed(_once, tiny, files):
    parent = _once("computed", partial(_compute, tiny, files))
    return parent / "workspace", json.loads((parent / "ids.json").read_text())


@pytest.fixture
def runs(_computed, workspace):
    """Finished runs of every sort, copied into this test's workspace."""
    folder, ids = _computed
    shutil.copytree(folder, workspace, dirs_exist_ok=True)
    return {name: ls.load(run_id) for name, run_id in ids.items()}


@pytest.fixture
def threads():
    """Sets the number of torch's threads for this test. The suite runs on one."""
    import torch

    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.fixture
def model_passes(monkeypatch):
    """The number of items in each pass of a model in this process, from now on."""
    from layerscope.models import extraction

    passes, real = [], extraction.visits

    def counted(model, items, *rest):
        passes.append(len(items))
        return real(model, items, *rest)

    monkeypatch.setattr(extraction, "visits", counted)
    return passes


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process. With --json, the result has `.json`."""

    def run(*words):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["layerscope", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        result = subprocess.CompletedProcess(words, ended.value.code or 0, *capsys.readouterr())
        if "--json" in words and not result.returncode:
            result.json = json.loads(result.stdout, parse_constant=pytest.fail)
        return result

    return run
