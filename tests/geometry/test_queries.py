"""A sample of queries against all items, beside the full computation."""

import logging

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.geometry import neighbours
from layerscope.pipelines.machine import estimate
from layerscope.results.profile.items import is_query
from layerscope.results.share.methods import methods
from layerscope.store import arrays
from tests.geometry.manifolds import two_layers
from tests.geometry.test_copies import gaussian, planted
from tests.geometry.test_neighbours import brute_force


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(neighbours, "BLOCK", 40 * 900)
    monkeypatch.setattr(arrays, "_WINDOW", 4 * 40 * 500)


def test_a_sample_is_measured_against_all_items():
    first, second, labels = two_layers(2400)
    items = pd.DataFrame({"label": labels, "family": np.arange(2400) % 7, "size": first[:, 0]})
    options = {"exclude_same": "family", "property": "size"}
    full, part = (
        ls.import_arrays([first, second], items, queries=n, **options) for n in (None, 600)
    )
    assert np.array_equal(part.embeddings(1), second)
    asked = is_query(part)
    assert asked.sum() == 600 and "600 queries" in methods(part)

    a, b = (brute_force(x, 10)[0][asked] for x in (first, second))
    assert part.folder.arrays("layer_views")["neighbours"][1][asked].tolist() == b.tolist()
    ours, theirs = part.curves_at(), full.curves_at()
    assert ours["overlap_next"][0] == pytest.approx((a[:, :, None] == b[:, None]).sum() / 6000)
    family = items["family"].to_numpy()
    others = brute_force(second, 10, family[:, None] != family)[0]
    same = (labels[others] == labels[:, None])[asked]
    assert ours["overlap_label"][1] == pytest.approx(same.mean())

    for name in ("anisotropy", "pca_dimension", "points"):
        assert ours[name].tolist() == pytest.approx(theirs[name].tolist(), rel=1e-5)
    assert part.table("cka")["cka"].tolist() == pytest.approx(full.table("cka")["cka"].tolist())
    assert part.table("scales")["scale"].tolist() == full.table("scales")["scale"].tolist()
    for name in ("id", "overlap_label"):
        assert theirs[name].between(ours[f"{name}_low"], ours[f"{name}_high"]).all()
    for name in ("id_gride", "property:size"):
        assert ours[name].tolist() == pytest.approx(theirs[name].tolist(), rel=0.05)
    assert ls.import_arrays([first, second], items, queries=2400, **options).id == full.id


def test_copies_are_found_among_all_items():
    x = (gaussian(12, 1000) + 3).astype("f4")
    jitter = 1 + np.random.default_rng(0).integers(-1, 2, (700, 12)).astype("f4") * 2**-23
    messy = np.vstack([x, x[:300], x[5] * jitter, x[:700] * jitter])
    full, part = (ls.import_arrays(messy, queries=n).curves_at().iloc[0] for n in (None, 1000))
    assert part["duplicates"] == full["duplicates"] == 1700
    assert part["id_low"] < full["id"] < part["id_high"]


@pytest.mark.parametrize(("groups", "each"), [(600, 1), (300, 6), (10, 70)])
def test_near_copies_are_found_from_a_sample(groups, each):
    x = gaussian(10, 1500)
    messy = planted(x, np.repeat(np.arange(groups), each), 0.02)
    run = ls.import_arrays(messy, queries=1000)
    found = run.curves.iloc[0]
    assert found["near_copies"] == pytest.approx(groups * each, rel=0.15)
    clean = ls.import_arrays(x).curves.iloc[0]
    assert found[["id", "id_gride"]].tolist() == pytest.approx(
        clean[["id", "id_gride"]].tolist(), rel=0.15
    )


def test_a_long_search_names_the_flag(monkeypatch, caplog):
    monkeypatch.setattr(estimate, "cpu_rate", lambda: 1e11)
    assert "--queries 10000" in estimate.long_search(1_000_000, [768] * 2)
    assert estimate.long_search(1_000_000, [768] * 2, 10_000) is None
    assert estimate.long_search(30_000, [768] * 2) is None
    monkeypatch.setattr(estimate, "cpu_rate", lambda: 100)
    monkeypatch.setattr(estimate, "_QUERIES", 20)
    with caplog.at_level(logging.WARNING):
        ls.import_arrays(gaussian(3, 101))
    assert "101 items" in caplog.text
