import shlex
import shutil

import pandas as pd
import pytest

import layerscope as ls
from layerscope import progress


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
    assert len(series.chart().to_dict()) > 1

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
    assert f"Skipped model {late}" in first["notes"][0]

    (late / "model.safetensors").write_bytes(whole)
    second = profile("--json", model=models).json
    assert (second["series"], len(second["runs"]), second["notes"]) == (first["series"], 2, [])
    assert len(ls.load("both").runs) == 2


def test_an_interrupted_series_shows_what_it_has_and_resumes(tiny, files, cli, model_passes):
    def interrupt(stage, done, total):
        if stage.startswith("Run 2"):
            raise KeyboardInterrupt

    def run():
        return ls.profile(tiny("bert"), files / "toy.csv", limit=40, each={"seed": [0, 1]})

    with progress.listen(interrupt), pytest.raises(KeyboardInterrupt):
        run()
    half = ls.load(cli("runs", "--json").json["series"][0]["run"])
    assert len(half.runs) == 1 and "unfinished" in half.notes[0]
    assert (run().id, len(run().runs), run().notes, model_passes) == (half.id, 2, [], [40, 40])


def test_a_series_of_states(tiny, files, cli):
    words = ("states", tiny("bert"), files / "toy.conllu", "--limit", 40, "--epochs", 1)
    series = ls.load(cli(*words, "--each", "states=4,6", "--json").json["series"])
    assert series.table()["states"].tolist() == [run.record.states for run in series.runs] == [4, 6]
    assert "upos accuracy" in cli("show", series.id).stdout.replace("\n", " ")


@pytest.mark.parametrize(
    ("each", "said"),
    [
        ("colour=red", "cannot vary 'colour'"),
        ("k=2,many", "-k is 'many'"),
        ("pool", "list of values"),
        ("limit=30,40", "alone and in --each"),
        ("seed=" + ",".join(map(str, range(201))), "limit is 200"),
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
