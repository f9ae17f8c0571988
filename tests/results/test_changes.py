"""Two runs item by item, against known moves and brute force."""

import numpy as np
import pytest

import layerscope as ls
from layerscope.store.slim import slim_copy
from tests.support.planted_items import nearest, topics, vectors

MOVED = list(range(0, 54, 6))  # 5% of the items, all birds


def moved():
    x = vectors()
    x[2, MOVED] = np.random.default_rng(5).normal(size=(9, 24))
    x[2, MOVED, np.arange(9) % 5 + 1] += 9
    return x


def shares(x, y):
    return np.array([len({*a} & {*b}) / 10 for a, b in zip(nearest(x), nearest(y), strict=True)])


def test_the_moved_items_are_found(cli, tmp_path):
    (a, truth), (b, _) = topics(), topics(moved())
    found, expected = ls.diff(a, b.id), shares(vectors()[2], moved()[2])
    items = found.items(2)
    assert set(items["id"][:9]) == set(truth["id"][MOVED]) and items["kept"].is_monotonic_increasing
    assert items.set_index("id")["kept"][truth["id"]].tolist() == expected.tolist()
    row = int(items["id"][0][1:])
    assert items["before"][0] == truth["id"][nearest(vectors()[2])[row]].tolist()
    assert items["after"][0] == truth["id"][nearest(moved()[2])[row]].tolist()
    birds = found.classes(2).iloc[0]
    assert (birds["class"], birds["items"]) == ("birds", 30) and birds["after"] < birds["before"]
    assert birds["kept"] == pytest.approx(expected[::6].mean())

    centre = np.eye(180) - 1 / 180
    k, m = (centre @ x[2] @ x[2].T @ centre for x in (vectors(), moved()))
    cka = np.trace(k @ m) / np.sqrt(np.trace(k @ k) * np.trace(m @ m))
    np.testing.assert_allclose(found.curves["overlap"], [1, 1, expected.mean()])
    np.testing.assert_allclose(found.curves["cka"], [1, 1, cka], rtol=1e-5)

    said = cli("diff", a.id, b.id, "--json").json
    assert (
        said["layer"] == 2 and [each["id"] for each in said["items"]] == items["id"][:10].tolist()
    )
    assert items["id"][0] in cli("diff", a.id, b.id, "--layer", "last").stdout
    assert not cli("plot", a.id, b.id, "--diff", "-o", tmp_path / "d.svg").returncode
    assert "CKA" in (tmp_path / "d.svg").read_text()
    a.workspace.prune()
    assert ls.diff(a, b).curves["cka"].isna().all()


def test_two_layers_of_one_run_and_runs_of_unequal_depth(cli):
    (run, _), x = topics(), vectors()
    [row] = cli("diff", run.id, run.id, "--layers", "1,2", "--json").json["curves"]
    assert row["overlap"] == pytest.approx(shares(x[1], x[2]).mean()) and 0 < row["cka"] < 1
    for words in ([], ["--layers", "1"], ["--layers", "1,2", "--layer", "1"]):
        assert "--layers" in cli("diff", run.id, run.id, *words).stderr
    curves = ls.diff(run, topics(x[[0, 0, 1, 2, 2]])[0]).curves
    assert curves["other"].tolist() == [0, 2, 4] and (curves["overlap"] == 1).all()


def test_items_are_joined_on_ids_and_never_on_row_numbers(tmp_path):
    (a, _), (b, part) = topics(), topics(rows=range(179, 59, -1))
    found = ls.diff(a, b)
    assert set(found.items(2)["id"]) == set(part["id"]) and (found.curves["overlap"] == 1).all()
    assert "120" in found.notes[0]

    slim_a, slim_b = (type(run)(slim_copy(run.folder, tmp_path), run.workspace) for run in (a, b))
    numbered = [ls.import_arrays(vectors()[:, :size]) for size in (100, 120)]
    for pair in ((slim_a, slim_b), (slim_a, b), numbered):
        with pytest.raises(ls.InputError, match="--id-column"):
            ls.diff(*pair)
    same_items = ls.diff(slim_a, topics(moved())[0])
    assert set(same_items.items(2)["id"][:9]) == {f"i{row}" for row in MOVED}
