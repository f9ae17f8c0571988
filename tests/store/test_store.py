import csv
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerscope as ls
from layerscope.results.library import all_runs
from layerscope.results.memory import Memory, Shelf
from layerscope.results.share import export
from layerscope.store.arrays import Arrays, LayerVectors
from layerscope.store.folder import write_folder
from layerscope.store.manifest import SentenceManifest
from layerscope.store.workspace import Workspace

text = st.text(st.characters(exclude_categories=["Cs"]), max_size=10)


@given(order=st.permutations(range(12)), shards=st.integers(1, 4), cut=st.floats(0, 0.999))
def test_shards_join_in_item_order_and_truncation_shows(tmp_path, order, shards, cut):
    x, vectors = np.arange(36, dtype="f4").reshape(12, 3), LayerVectors(Arrays(tmp_path), shards)
    for name, rows in zip(vectors.shard_names, np.array_split(order, shards), strict=True):
        vectors.arrays.write(name, ({"rows": rows, "layer-0": x[rows]}, {}))
    assert vectors.complete() and np.array_equal(vectors.layer(0), x)
    file = tmp_path / "vectors-0.safetensors"
    file.write_bytes(file.read_bytes()[: int(cut * file.stat().st_size)])
    assert not vectors.complete()


@given(
    values=st.lists(text, min_size=1, max_size=5),
    name=text.filter(str.strip).filter(str.isprintable),
)
def test_any_text_survives_in_tables_names_and_marks(workspace, values, name):
    folder = write_folder(
        workspace / "x", SentenceManifest(notes=values), {"labels": pd.DataFrame({"v": values})}
    )
    assert folder.table("labels")["v"].tolist() == folder.manifest["notes"] == values
    user = Workspace.locate().user
    user.rename("x", name)
    user.mark("h", 3, "SYN", name)
    assert user.names()["x"] == user.marks("h")[3]["name"] == name.strip()


def test_pruning_keeps_runs_and_marks(runs, cli, tiny, files):
    runs["last"].mark(3, "SEM", "tools")
    with Workspace.locate().computing("something"):
        assert cli("cache", "--prune").returncode == 2
    after = cli("cache", "--prune", "--json").json
    assert after["bytes"]["arrays"] == 0 < after["freed"]
    assert len(all_runs()[0]) == len(runs)
    assert ls.load(runs["last"].id).marks() == {3: {"category": "SEM", "name": "tools"}}
    assert runs["first"].marks() == {}
    with pytest.raises(ls.InputError, match="--restore"):
        runs["bert"].embeddings(0)
    assert ls.profile(tiny("bert"), files / "toy.csv", restore=True).embeddings(0).any()


def test_a_bundle_carries_the_run_its_name_and_marks(runs, cli, tmp_path, files):
    run, laptop = runs["last"], tmp_path / "laptop"
    ls.ground(run, files / "toy.conllu")
    run.workspace.user.rename(run.id, "../mine")
    run.mark(1, "LEX")
    run.mark(2, "SYN")
    Workspace.locate(laptop).user.mark(run.manifest["states_hash"], 2, "SEM")
    cli("export", "../mine", tmp_path / "run.zip")
    assert (
        "Kept your own marks on 1 state."
        in cli("import", tmp_path / "run.zip", "--workspace", laptop).stdout
    )
    copy = ls.load("../mine", laptop)
    assert copy.summary() == run.summary() and len(copy.groundings()) == 2
    assert {state: mark["category"] for state, mark in copy.marks().items()} == {1: "LEX", 2: "SEM"}
    cli("export", run.id, tmp_path / "slim.zip", "--slim")
    cli("import", tmp_path / "slim.zip", "--workspace", laptop)
    assert ls.load(run.id, laptop).folder.has("sentences")


@pytest.mark.parametrize(
    ("member", "run_id"), [("../escaped.json", "0" * 12), ("manifest.json", "../escaped")]
)
def test_a_bundle_cannot_write_outside_its_folder(cli, tmp_path, member, run_id):
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        archive.writestr("bundle.json", json.dumps({"run": run_id, "name": None, "marks": {}}))
        archive.writestr(member, "{}")
    assert cli("import", tmp_path / "odd.zip").returncode == 2
    assert not list(tmp_path.rglob("escaped*"))


def test_a_run_name_is_never_a_path(runs, cli, workspace):
    for name in ("..", "../user", str(workspace), ""):
        assert cli("rm", name).returncode == 2
    assert len(all_runs()[0]) == len(runs)


def test_csv_disarms_formulas_and_other_exports_are_verbatim(tmp_path):
    labels = ["=1+1", "@x", "-1.5", "+SUM(A1)"] * 6
    run = ls.import_arrays(
        np.random.default_rng(0).normal(size=(24, 3)), pd.DataFrame({"label": labels})
    )
    for suffix in ("csv", "json", "parquet"):
        export.export(run, tmp_path / f"items.{suffix}", table="items")
    assert pd.read_csv(tmp_path / "items.csv")["label"].tolist()[:4] == [
        "'=1+1",
        "'@x",
        "-1.5",
        "'+SUM(A1)",
    ]
    assert pd.read_parquet(tmp_path / "items.parquet")["label"].tolist() == labels
    assert [row["label"] for row in json.loads((tmp_path / "items.json").read_text())] == labels


def test_folders_that_are_not_ours_are_left_alone(workspace, cli):
    for name in ("arrays/mine/x.npy", "runs/experiment/log"):
        (workspace / name).parent.mkdir(parents=True)
        (workspace / name).touch()
    assert (cli("cache", "--prune").returncode, cli("rm", "experiment").returncode) == (0, 2)
    assert (workspace / "arrays/mine/x.npy").exists() and all_runs() == ([], [])


def test_a_line_break_in_a_cell_splits_no_row():
    cells = ["text\r=2+2", "a\nb", "c\r\nd", "\r=1", "plain"]
    table = pd.DataFrame({"item": cells, "n\r=3": range(5)})
    for write, expected in [
        (export.verbatim_csv, cells),
        (export.safe_csv, [*cells[:3], "'\r=1", "plain"]),
    ]:
        head, *rows = csv.reader(io.StringIO(write(table).decode(), newline=""))
        assert head == list(table) and [item for item, _ in rows] == expected


@pytest.mark.parametrize("tables", [{"new": ["layer"]}, {"cka": ["layer", "other", "item"]}])
def test_only_what_is_declared_is_written(workspace, tables):
    frames = {name: pd.DataFrame(columns=columns) for name, columns in tables.items()}
    with pytest.raises(ValueError, match=r"tables\.py"):
        write_folder(workspace / "x", SentenceManifest(), frames)
    assert not (workspace / "x").exists()


def test_the_run_used_longest_ago_gives_up_its_memory():
    memory, shelves, computed = Memory(budget=150, spared=1), [Shelf() for _ in range(4)], []

    def use(number, size=100):
        memory.get(shelves[number], "table", lambda: computed.append(number) or bytes(size))

    for number in (0, 1, 0, 2, 0, 2, 1):
        use(number)
    assert computed == [0, 1, 2, 1]
    use(3, size=1000)  # over the budget, but in view
    assert [shelf.size for shelf in shelves] == [0, 100, 0, 1000]


def test_small_tables_go_last_but_stay_within_the_budget():
    small, large = (pd.DataFrame({"x": range(rows)}) for rows in (10, 100_000))
    memory = Memory(budget=3 * small.memory_usage().sum(), spared=1)
    shelves = [Shelf() for _ in range(6)]
    for shelf in shelves:
        memory.get(shelf, "small", small.copy)
        memory.get(shelf, "large", large.copy)
    held = [list(shelf.values) for shelf in shelves]
    assert held == [[], [], ["small"], ["small"], ["small"], ["small", "large"]]


def test_a_run_that_is_read_in_passing_keeps_only_small_tables_and_what_it_had():
    memory, shelf, large = Memory(budget=1 << 30, spared=1), Shelf(), np.zeros(1 << 20)
    memory.get(shelf, "before", lambda: large)
    with memory.in_passing(shelf):
        memory.get(shelf, "large", lambda: pd.DataFrame({"x": large}))
        memory.get(shelf, "small", lambda: pd.DataFrame({"x": [1]}))
    assert list(shelf.values) == ["before", "small"] and shelf.size < 1.01 * large.nbytes
