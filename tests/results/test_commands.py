"""A command that a message offers runs as shown."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import layerscope as ls
from layerscope.results import commands
from layerscope.results.run import lacking
from layerscope.store.folder import Folder
from layerscope.store.slim import slim_copy
from layerscope.store.workspace import gallery_folder


def offered(error):
    return shlex.split(str(error).rpartition(": layerscope ")[2])


def test_a_slim_copy_names_the_file_that_its_command_needs(tiny, files, tmp_path, monkeypatch):
    run = ls.profile(tiny("bert"), files / "toy.csv", limit=30)
    slim_copy(run.folder, tmp_path / "laptop/runs")
    monkeypatch.chdir(tmp_path)
    copy = ls.load(run.id, tmp_path / "laptop")
    assert "'toy.csv'" in str(lacking(copy, "text"))
    shutil.copy(files / "toy.csv", tmp_path)
    assert "'toy.csv'" not in str(lacking(copy, "text"))


@pytest.mark.parametrize(
    ("then", "varied", "of", "added"),
    [
        ("profile a,b 'my data' -k 3 --probe", "model", "plain", "--no-dedupe --pool mean"),
        ("profile a b --dedupe --each pool=mean,cls", "pool", "plain", ""),
        ("states a b --tag x=1 --tag y=2 --each seed=0,1", "seed", "seeds", "--layer last"),
        ("states a b --layer all --kappa 2.5", "layer", "depth", ""),
        ("conditions a b --validation c.txt", "condition", "conditions", ""),
    ],
)
def test_a_series_of_format_1_names_the_defaults_of_its_time(tmp_path, then, varied, of, added):
    members = [{"run": "a" * 12, "varied": {varied: 0}}]
    stored = {"format": 1, "kind": "series", "title": "", "created": "", "notes": [], "files": {}}
    stored |= {"command": f"layerscope {then}", "members": members}
    (tmp_path / "manifest.json").write_text(json.dumps(stored))
    folder = Folder(tmp_path)
    wanted = set(shlex.split(f"layerscope {then} {added} --no-chat")) - {"--dedupe"}
    assert (set(shlex.split(folder.manifest["command"])), folder.record.of) == (wanted, of)


@pytest.mark.parametrize("kind", ["profile", "states"])
def test_the_gallery_offers_a_run_on_built_in_data(kind, tiny, files, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(commands, "_ITEMS", 30)
    if kind == "profile":
        run = ls.profile(tiny("bert"), files / "toy.csv", limit=30, untrained=True)
    else:
        run = ls.induce_states(tiny("bert"), files / "toy.conllu", limit=30, layer=1, epochs=1)
    slim_copy(run.folder, gallery_folder())
    monkeypatch.chdir(Path(tiny("bert")).parent)
    words = offered(lacking(ls.load(run.id, tmp_path / "laptop"), "text"))
    assert words[2:5] == ["sotu", "--limit", "30"]
    assert words[5:] == (["--untrained"] if kind == "profile" else ["--layer", "1"])
    assert cli(*words).returncode == 0


def test_the_gallery_offers_tagged_proteins_their_own_command(gallery):
    run = ls.load("ESM-2 35M and secondary structure")
    with pytest.raises(ls.InputError) as refused:
        run.table("sentences")
    assert "ss3=cb513.ss3.fa.gz" in offered(refused.value)
    assert all(f"'{name}.fa.gz'" in str(refused.value) for name in ("cb513.ss3", "ts115"))
