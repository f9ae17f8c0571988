import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from tests.geometry.manifolds import rotated, sphere, swiss_roll, torus, two_layers

KNOWN = [*((sphere, d) for d in (2, 3, 5, 8)), *((torus, d) for d in (1, 2, 4, 8)), (swiss_roll, 2)]


@pytest.mark.parametrize(("shape", "dimension"), KNOWN)
def test_twonn_recovers_known_dimensions(shape, dimension):
    # The 8-torus curves within the reach of 6,000 points, which then read 8.8.
    x = shape(dimension, 16_000 if (shape, dimension) == (torus, 8) else 3000)
    assert ls.twonn(rotated(x, 64) + 1e4) == pytest.approx(dimension, rel=0.1)


def test_float32_far_from_the_origin():
    assert ls.twonn((rotated(sphere(5)) + 100).astype("f4")) == pytest.approx(5, rel=0.1)


def test_copies_count_once():
    x = sphere(5, 800).astype("f4")
    rounded = x[:100] * np.float32(1 + 2e-7)
    run = ls.import_arrays(np.vstack([x, rounded, np.repeat(x[:1], 120, axis=0)]))
    assert run.curves["duplicates"].tolist() == [220]
    assert run.curves["id_full"][0] == pytest.approx(ls.twonn(x), rel=1e-4)


def test_near_copies_count_once_unless_the_papers_figure_is_asked_for():
    x = sphere(8, 1000)
    messy = np.vstack([x, x[:120] + np.random.default_rng(0).normal(0, 1e-3, (120, 9))])
    clean, found = map(ls.import_arrays, (x, messy))
    papers = ls.import_arrays(messy, dedupe=False)
    columns = ["id", "id_low", "id_high", "id_full", "id_error", "id_gride"]
    pd.testing.assert_frame_equal(found.curves[columns], clean.curves[columns], rtol=1e-3)
    for table in ("scales", "fit"):
        pd.testing.assert_frame_equal(found.table(table), clean.table(table), atol=1e-3)
    assert ls.twonn(messy) == pytest.approx(found.curves["id_full"][0])
    assert ls.twonn(messy, dedupe=False) == pytest.approx(papers.curves["id_full"][0])
    assert papers.curves["id_full"][0] < 3
    assert papers.curves["id_deduped"][0] == found.curves["id"][0]
    assert any("--dedupe" in note for note in papers.notes)


@pytest.mark.parametrize(
    ("size", "scales"), [(199, [199]), (450, [450, 225, 112]), (800, [800, 400, 200, 100])]
)
def test_decimation(size, scales):
    run = ls.import_arrays(sphere(3, size))
    table = run.table("scales").query("estimator == 'twonn'")
    assert table["scale"].tolist() == scales
    row = run.curves.iloc[0]
    drift = table["id"].std(ddof=0) if len(scales) > 1 else np.nan
    expected = [table["id"].mean(), drift, table["id"].iloc[0]]
    assert [row["id"], row["id_error"], row["id_full"]] == pytest.approx(expected, nan_ok=True)
    assert any("one scale" in note for note in run.notes) == (size < 200)


def test_warnings_on_drift_and_small_samples():
    random = np.random.default_rng(0)
    noisy_circle = rotated(torus(1, 2000), 30) + random.normal(0, 0.003, (2000, 30))
    notes = " ".join(
        ls.import_arrays([noisy_circle, random.normal(size=(2000, 40)), sphere(3, 2000)]).notes
    )
    assert re.search(r"\b0: [^.]*scales", notes) and re.search(r"\b1: [^.]*sample", notes)
    assert "2:" not in notes


def test_a_grid_has_no_id():
    grid = np.stack(np.meshgrid(range(20), range(20)), -1).reshape(-1, 2)
    assert ls.import_arrays(grid).summary()["layers"][0]["id"] is None


def test_agreement_with_dadapy():
    """The values come from `benchmarks/dadapy_peer.py values`."""
    expected = json.loads(Path(__file__).with_name("dadapy_values.json").read_text())
    first, second, labels = two_layers()
    run = ls.import_arrays([first, second], pd.DataFrame({"label": labels}), dedupe=False)
    assert run.curves["id_full"].tolist() == pytest.approx(expected["twonn"], rel=1e-4)
    gride = run.table("scales").query("estimator == 'gride'")["id"]
    assert gride.tolist() == pytest.approx(np.ravel(expected["gride"]), rel=1e-4)
    for k, value in expected["overlap_next"].items():
        assert run.curves_at(int(k))["overlap_next"][0] == pytest.approx(value, abs=1e-4)
    for k, values in expected["overlap_label"].items():
        assert run.curves_at(int(k))["overlap_label"].tolist() == pytest.approx(values, abs=1e-4)
