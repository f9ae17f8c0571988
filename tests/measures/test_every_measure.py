"""What holds for each entry of the registry, whatever it measures."""

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.measures import registry
from layerscope.results.share.export import export
from layerscope.results.share.methods import methods

pytestmark = pytest.mark.parametrize("measure", registry().values(), ids=list(registry()))

SIZE = 240
ASKED = {"label": "label", "probe": True, "property": "size"}


def column(measure):
    return "property:size" if measure.name == "properties" else measure.name


def printed(measure, run):
    values = [row[measure.name] for row in run.summary()["layers"]]
    return [value["size"] for value in values] if measure.name == "properties" else values


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """Three layers; the same, turned and stretched; and with a layer in which all coincide."""
    random, here = np.random.default_rng(0), {"workspace": tmp_path_factory.mktemp("measures")}
    x = (random.normal(size=(SIZE, 6)) + random.normal(size=(3, SIZE, 6)) + 1).astype("f4")
    items = pd.DataFrame({"label": np.where(x[0, :, 0] > 1, "high", "low"), "size": x[1, :, 1]})
    turned = 8 * x[:, :, ::-1] * np.float32([1, -1, 1, -1, 1, 1])  # exact in floats
    flat = np.stack([np.ones_like(x[0]), x[1], x[2]])
    return [ls.import_arrays(each, items, **ASKED, **here) for each in (x, turned, flat)]


def test_it_explains_itself(measure):
    assert measure.title[0] == measure.title[0].upper()
    assert measure.meaning.endswith(".") and ". " not in measure.meaning.replace("al. ", "")


def test_it_reaches_the_json_the_table_the_export_and_the_methods(measure, measured, tmp_path):
    run = measured[0]
    export(run, tmp_path / "curves.csv")
    stored = run.curves[column(measure)].to_numpy(float)
    assert np.isfinite(stored[:2]).all()
    np.testing.assert_allclose(np.array(printed(measure, run), float), stored, atol=1e-7)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "curves.csv")[column(measure)], stored)
    if measure.function and measure.is_curve:
        assert measure.title.lower() in methods(run).lower()


def test_turning_and_stretching_change_nothing(measure, measured):
    plain, turned, _ = (run.curves[column(measure)].to_numpy(float) for run in measured)
    np.testing.assert_allclose(turned, plain, rtol=1e-4)


def test_a_layer_without_spread_gives_null_and_spoils_no_other(measure, measured):
    plain, _, flat = (printed(measure, run) for run in measured)
    assert flat[1:] == plain[1:]
    if measure.needs != "vectors":
        assert flat[0] is None
