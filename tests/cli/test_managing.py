import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.store.workspace import Workspace


@pytest.fixture
def arrays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", np.random.default_rng(0).normal(size=(2, 120, 8)).astype("f4"))
    return "x.npy"


def test_a_second_name_renames_nothing(arrays, cli):
    cli("import", arrays, "--name", "first")
    assert "exists as 'first'" in cli("import", arrays, "--name", "second").stdout
    assert ls.load("first").name == ls.load("second").name == "first"
    cli("rename", "first", "third")
    assert ls.load("third").name == "third"


def test_a_deleted_runs_name_goes_with_it(arrays, cli):
    cli("import", arrays, "--name", "theirs")
    cli("export", "theirs", "run.zip")
    cli("rename", "theirs", "mine")
    cli("rm", "mine")
    assert ls.load(cli("import", "run.zip", "--json").json["run"]).name == "theirs"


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
        with pytest.raises(ls.InputError, match=r"no such table.*layer_overlap"):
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
        cli("runs"),
        cli("rename", red, f"again{red}"),
    ]
    said = [result.stdout + result.stderr for result in results]
    assert not set("".join(said)) & set("\x1b\x9b\x07")
    assert all("\\x1b[31m" in text for text in said[:2] + said[3:])


def test_numbers_as_a_label_and_one_scale_are_named(arrays, cli):
    from layerscope.results.share.methods import methods

    years = pd.DataFrame({"year": np.arange(120) % 30 + 1990})
    run = ls.import_arrays(arrays, years, label="year")
    assert any("unordered classes" in note for note in run.notes)
    assert run.summary()["suggested"] is None
    assert [row["id_error"] for row in run.summary()["layers"]] == [None, None]
    assert "at one scale" in methods(run) and "random splits" not in methods(run)
    assert "computed on cpu" in cli("show", run.id).stdout or run.record.device != "cpu"
