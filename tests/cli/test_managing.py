import shutil

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.api.runs import induce_conditions
from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Profile
from layerscope.store.files import locked
from layerscope.store.workspace import Workspace


@pytest.fixture
def arrays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", np.random.default_rng(0).normal(size=(2, 120, 8)).astype("f4"))
    return "x.npy"


def test_a_second_name_renames_nothing(arrays, cli):
    cli("import", arrays, "--name", "first")
    assert "'first'" in cli("import", arrays, "--name", "second").stdout
    assert ls.load("first").name == ls.load("second").name == "first"
    cli("rename", "first", "third")
    assert ls.load("third").name == "third"


@pytest.mark.parametrize("name", ["first", " second ", "id", "a\x1b[31m", "a\nb", "a\udc80"])
def test_a_name_in_use_or_unprintable_is_refused_before_any_work(arrays, cli, name):
    first = ls.import_arrays(arrays, name="first")
    ls.import_arrays(arrays, name="second")
    other, name = ls.import_arrays(arrays, k=3), first.id if name == "id" else name
    assert cli("rename", other.id, name).returncode == 2
    assert cli("import", arrays, "-k", 4, "--name", name).returncode == 2
    assert set(first.workspace.run_paths()) == {first.id, other.id}
    assert ls.load("first").id == ls.load("second").id == first.id


def test_a_name_is_free_again_once_its_run_is_renamed_or_gone(arrays, cli):
    first, other = ls.import_arrays(arrays, name="a"), ls.import_arrays(arrays, k=3)
    ls.import_arrays(arrays, name="b")
    cli("rename", "a", "c")
    cli("rename", other.id, "b")
    assert ls.load("b").id == other.id
    shutil.rmtree(first.folder.path)
    cli("rename", other.id, "c")
    assert ls.load("c").id == other.id


@pytest.mark.parametrize(
    ("call", "option"),
    [
        (lambda **o: ls.profile("minilm", "sotu", **o), {"axes": "items,width"}),
        (lambda **o: ls.induce_states("minilm", "sotu", **o), {"keys": "x"}),
        (lambda **o: induce_conditions("minilm", "sotu", **o), {"layer": 3}),
        (lambda **o: ls.import_arrays("x.npy", **o), {"tag": ["pos=2"]}),
        (lambda **o: ls.search("run", ["a"], **o), {"keys": "x"}),
        (lambda **o: ls.measure("run", **o), {"seed": 1}),
    ],
)
def test_an_option_without_effect_is_refused(call, option):
    with pytest.raises(ls.InputError, match=f"^--{next(iter(option))} "):
        call(**option)


def test_an_exported_run_takes_no_measuring_option(arrays, cli):
    cli("export", ls.import_arrays(arrays).id, "run.zip")
    failed = cli("import", "run.zip", "-k", 3)
    assert failed.returncode == 2 and "-k" in failed.stderr


@pytest.mark.parametrize("state", ["queued", "cancelled", "failed", "done"])
def test_pruning_keeps_the_upload_of_a_job_that_can_run(state, cli):
    queue = Queue.here()
    upload = queue.workspace.keep_upload("é.txt", b"text")
    job = Job("job", Profile("minilm", str(upload)))
    with locked(queue.worker_lock):
        queue.submit(job)
    with queue.editing(job.id) as stored:
        stored.state = state
    cli("cache", "--prune")
    assert upload.exists() == (state != "done")


def test_a_deleted_runs_name_goes_with_it(arrays, cli):
    cli("import", arrays, "--name", "theirs")
    cli("export", "theirs", "run.zip")
    cli("rename", "theirs", "mine")
    cli("rm", "mine")
    assert ls.load(cli("import", "run.zip", "--json").json["run"]).name == "theirs"


def test_an_export_is_not_added_under_a_name_in_use(arrays, cli):
    theirs = ls.import_arrays(arrays, name="theirs")
    cli("export", theirs.id, "run.zip")
    cli("rm", theirs.id)
    mine = ls.import_arrays(arrays, k=3, name="theirs")
    assert cli("import", "run.zip", "--name", "theirs").returncode == 2
    assert theirs.id not in mine.workspace.run_paths()
    assert cli("import", "run.zip", "--name", "free").returncode == 0
    assert (ls.load("free").id, ls.load("theirs").id) == (theirs.id, mine.id)


def test_damaged_names_give_a_warning_and_are_not_written_over(arrays, cli, workspace):
    run = cli("import", arrays, "--name", "first", "--json").json["run"]
    (names := workspace / "user/names.json").write_text('{"')
    listed, exported = cli("runs"), cli("export", run, "run.zip")
    assert (listed.returncode, exported.returncode) == (0, 0)
    assert "(imported)" in listed.stdout and "names.json" in listed.stdout
    assert "names.json" in exported.stderr
    assert cli("rename", run, "new").returncode == 2 and names.read_text() == '{"'


def test_pruning_clears_the_uploads_of_deleted_runs(arrays, cli, workspace, tmp_path):
    upload = Workspace(workspace).keep_upload("x.npy", (tmp_path / arrays).read_bytes())
    run = ls.import_arrays(upload)
    cli("cache", "--prune")
    assert upload.exists()
    cli("rm", run.id)
    cli("cache", "--prune")
    assert not upload.exists()


def test_a_slim_command_loses_only_folders(arrays, cli, tmp_path):
    pd.DataFrame({"pos/neg": ["a", "b"] * 60}).to_csv(table := tmp_path / "items.csv", index=False)
    run = ls.import_arrays(tmp_path / arrays, table, label="pos/neg")
    cli("export", run.id, "run.zip", "--slim")
    cli("import", "run.zip", "--workspace", "other")
    command = ls.load(run.id, "other").record.command
    assert command == "layerscope import x.npy --items items.csv --label pos/neg"


def test_a_missing_table_names_those_that_exist(arrays):
    for name in ("typo", "labels"):
        with pytest.raises(ls.InputError, match=r"table.*layer_overlap"):
            ls.import_arrays(arrays).table(name)


@pytest.mark.parametrize(("words", "said"), [(["export"], ".parquet"), (["report", "-o"], ".html")])
@pytest.mark.parametrize("file", ["x.pdf", "x"])
def test_an_unknown_suffix_is_refused(arrays, cli, tmp_path, words, said, file):
    failed = cli(words[0], ls.import_arrays(arrays).id, *words[1:], file)
    assert failed.returncode == 2 and said in failed.stderr
    assert not (tmp_path / file).exists()


def test_control_bytes_never_reach_the_terminal(arrays, cli):
    red = "\x1b[31m"
    table = {"text": [f"a {red}b {n}" for n in range(120)], f"c{red}": ["x\x9b", "y\x07"] * 60}
    pd.DataFrame(table).to_csv("items.csv", index=False)
    results = [
        cli("check", "items.csv"),
        cli("check", "items.csv", "--label", f"no{red}"),
        cli("import", arrays, "--items", "items.csv", "--name", red),
        cli("import", arrays, "--items", "items.csv"),
    ]
    said = [result.stdout + result.stderr for result in results]
    assert not set("".join(said)) & set("\x1b\x9b\x07")
    assert all("\\x1b[31m" in text for text in said[:2])


def test_numbers_as_a_label_and_one_scale_are_named(arrays, cli):
    from layerscope.results.share.methods import methods

    years = pd.DataFrame({"year": np.arange(120) % 30 + 1990})
    run = ls.import_arrays(arrays, years, label="year")
    assert any("unordered classes" in note for note in run.notes)
    assert run.summary()["suggested"] is None
    assert [row["id_error"] for row in run.summary()["layers"]] == [None, None]
    assert "at one scale" in methods(run) and "random splits" not in methods(run)
    assert "computed on cpu" in cli("show", run.id).stdout or run.record.device != "cpu"
