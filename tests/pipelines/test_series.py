import shlex
import shutil

import pandas as pd
import pytest

import layerscope as ls
from layerscope import progress
from layerscope.pipelines.profile import run as profiling
from layerscope.store.workspace import Workspace


@pytest.fixture
def profile(cli, tiny, files):
    def run(*words, model=None):
        return cli("profile", model or tiny("bert"), files / "toy.csv", "--limit", 60, *words)

    return run


def test_each_gives_the_runs_that_single_commands_give(profile, model_passes, tmp_path, cli):
    series = profile("--each", "pool=mean,cls", "--each", "k=3,5", "--json").json
    varied = [run.pop("varied") for run in series["runs"]]
    assert varied == [{"pool": pool, "k": k} for pool in ("mean", "cls") for k in (3, 5)]
    assert model_passes == [60, 60]  # once for each pooling
    alone = profile("--pool", "cls", "-k", 3, "--workspace", tmp_path / "other", "--json").json
    assert series["runs"][2] == alone

    again = cli(*shlex.split(ls.load(series["series"]).record.command)[1:], "--json").json
    assert again["series"] == series["series"]


def test_the_commands_take_a_series(profile, tiny, cli, tmp_path):
    kept = profile("--json").json["run"]
    profile("--name", "two", model=f"{tiny('bert')},{tiny('gpt2')}")
    series = ls.load("two")
    assert [run.model for run in series.runs] == ["tiny-bert", "tiny-gpt2"]
    drawn = [row for rows in series.chart().to_dict()["datasets"].values() for row in rows]
    assert {row["run_id"] for row in drawn if "run_id" in row} == {run.id for run in series.runs}

    rows = cli("runs").stdout
    assert "series of 2" in rows and kept in rows and series.runs[1].id not in rows
    assert cli("runs", "--json").json["series"][0]["runs"] == [run.id for run in series.runs]
    assert all(run.id in cli("show", "two").stdout for run in series.runs)
    cli("export", "two", tmp_path / "all.csv")
    table = pd.read_csv(tmp_path / "all.csv")
    assert table["id"].tolist() == pytest.approx([v for r in series.runs for v in r.curves["id"]])
    assert set(table["model"]) == {tiny("bert"), tiny("gpt2")}
    cli("report", "two", "-o", tmp_path / "all.html")
    assert "tiny-gpt2" in (tmp_path / "all.html").read_text()
    assert series.runs[0].id in cli("export", "two", tmp_path / "x.npz", "--layer", 1).stderr

    cli("rm", "two")
    listed = cli("runs", "--json").json
    assert ([run["run"] for run in listed["runs"]], listed["series"]) == ([kept], [])


def test_a_member_that_fails_loses_no_other_and_joins_later(profile, tiny, tmp_path, cli):
    late = shutil.copytree(tiny("gpt2"), tmp_path / "late")
    whole = (late / "model.safetensors").read_bytes()
    (late / "model.safetensors").write_bytes(whole[:100])
    models = f"{late},{tiny('bert')}"
    first = profile("--name", "both", "--json", model=models).json
    assert [run["model"] for run in first["runs"]] == ["tiny-bert"]
    assert str(late) in first["notes"][0]

    (late / "model.safetensors").write_bytes(whole)
    second = profile("--json", model=models).json
    assert (second["series"], len(second["runs"]), second["notes"]) == (first["series"], 2, [])
    assert len(ls.load("both").runs) == 2


def at_stage(start, action):
    return progress.listen(lambda stage, *_: stage.startswith(start) and action())


def interrupt():
    raise KeyboardInterrupt


@pytest.fixture
def seeds(tiny, files):
    def run(*seeds, **options):
        return ls.profile(
            tiny("bert"), files / "toy.csv", limit=40, each={"seed": seeds}, **options
        )

    return run


def test_an_interrupted_series_says_so_has_its_name_and_resumes(seeds, cli, model_passes):
    with at_stage("Run 2", interrupt), pytest.raises(KeyboardInterrupt):
        seeds(0, 1, name="half")
    half = cli("show", "half", "--json").json
    assert (len(half["runs"]), half["unfinished"]) == (1, True)
    assert cli("runs", "--json").json["series"][0]["unfinished"]
    assert "unfinished" in cli("runs").stdout and "unfinished" in cli("show", "half").stdout

    whole = seeds(0, 1)
    assert (whole.id, len(whole.runs), whole.notes) == (half["series"], 2, [])
    assert model_passes == [40, 40] and "unfinished" not in cli("runs").stdout


def test_a_resumed_series_leaves_no_run_behind(seeds, monkeypatch, cli):
    """It is stopped between storing a run and hearing of it."""
    store = profiling.write_folder
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(profiling, "write_folder", lambda *parts: (store(*parts), interrupt()))
        seeds(0, 1)
    cli("rm", seeds(0, 1).id)
    assert not Workspace.locate().run_paths()


def test_nothing_is_removed_from_under_a_running_series(seeds):
    place, refused = Workspace.locate(), set()

    def remove_all():
        for key in place.run_paths():
            with pytest.raises(ls.InputError, match="computation"):
                place.remove(key)
            refused.add(key)

    with at_stage("Run 2", remove_all):
        series = seeds(0, 1)
    assert {series.id, series.runs[0].id} <= refused and len(series.runs) == 2


def test_a_series_takes_along_only_what_nobody_wants(seeds, profile, cli):
    series = seeds(0, 1, 2, 3)
    named, alone, shared, _ = (run.id for run in series.runs)
    cli("rename", named, "mine")
    assert profile("--limit", 40, "--seed", 1, "--json").json["run"] == alone
    other = seeds(2)
    (note,) = cli("rm", series.id, "--json").json["notes"]
    assert set(series.workspace.run_paths()) == {named, alone, shared, other.id}
    assert all(key in note for key in (named, alone, shared))
    cli("rm", other.id)
    assert set(series.workspace.run_paths()) == {named, alone}


def test_a_series_is_not_removed_while_its_names_are_unreadable(seeds, cli, workspace):
    series = seeds(0, name="one")
    (workspace / "user/names.json").write_text("{")
    assert cli("rm", series.id).returncode == 2 and len(series.workspace.run_paths()) == 2


def test_removing_a_member_is_told_and_shown(seeds, cli):
    series = seeds(0, 1)
    assert series.id in cli("rm", series.runs[0].id).stdout
    assert "unfinished" in cli("runs").stdout
    assert series.runs[0].id in cli("show", series.id, "--json").json["notes"][0]


def test_a_slim_and_then_a_full_import_leave_no_run_behind(seeds, cli, tmp_path):
    series, there = seeds(0, 1), ("--workspace", tmp_path / "other")
    cli("export", series.id, tmp_path / "slim.zip", "--slim")
    cli("export", series.id, tmp_path / "full.zip")
    cli("export", series.runs[1].id, tmp_path / "one.zip")
    for file in ("slim.zip", "full.zip", "one.zip"):
        cli("import", tmp_path / file, *there)
    cli("rm", series.id, *there)
    assert list(Workspace.locate(there[1]).run_paths()) == [series.runs[1].id]


def test_a_series_of_states(tiny, files, cli):
    words = ("states", tiny("bert"), files / "toy.conllu", "--limit", 40, "--epochs", 1)
    series = ls.load(cli(*words, "--each", "states=4,6", "--json").json["series"])
    assert series.table()["states"].tolist() == [run.record.states for run in series.runs] == [4, 6]
    assert "upos accuracy" in cli("show", series.id).stdout.replace("\n", " ")
    series.runs[1].mark(0, "SYN")
    cli("rm", series.id)
    assert list(series.workspace.run_paths()) == [series.runs[1].id]


def test_a_series_does_not_spell_out_sentences_given_in_python(tiny, files):
    options = {"limit": 20, "epochs": 1, "validation": ["the zebra runs .", "a zebra sleeps ."]}
    series = ls.induce_states(tiny("bert"), files / "toy.csv", each={"states": [4]}, **options)
    assert "zebra" not in (series.folder.path / "manifest.json").read_text()


@pytest.mark.parametrize(
    ("each", "said"),
    [
        ("colour=red", "'colour'"),
        ("k=2,many", "-k is 'many'"),
        ("pool", "pool=A,B"),
        ("axes=a,b", "'axes'"),
        ("limit=30,40", "--limit"),
        ("seed=" + ",".join(map(str, range(201))), "201"),
    ],
)
def test_a_bad_list_is_refused_before_any_work(profile, each, said, workspace):
    failed = profile("--each", each)
    assert failed.returncode == 2 and said in failed.stderr
    assert not list(workspace.glob("runs/*"))


def test_a_slim_series_holds_no_folders(profile, tiny, cli, tmp_path):
    models = f"{tiny('bert')},{tiny('gpt2')},{tmp_path / 'gone'}"
    profile("--name", "s", "--each", "k=3", model=models)
    cli("export", "s", tmp_path / "s.zip", "--slim")
    cli("import", tmp_path / "s.zip", "--workspace", tmp_path / "other")
    series = ls.load("s", tmp_path / "other")
    assert series.record.command == (
        "layerscope profile tiny-bert,tiny-gpt2,gone toy.csv --limit 60 --each k=3"
    )
    assert len(series.runs) == 2
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("other/runs/*/manifest.json"))
    assert str(tmp_path.parent).encode() not in stored
