import numpy as np
import pandas as pd
import pytest
import torch

from layerscope.analysis.curves import trust
from layerscope.geometry import copies, dimension
from layerscope.geometry.neighbours import Space
from tests.geometry.manifolds import sphere, swiss_roll, torus
from tests.geometry.test_neighbours import brute_force

CPU = torch.device("cpu")


def gaussian(width, size=1000):
    return np.random.default_rng(width).normal(size=(size, width))


def estimate(x, **options):
    space = Space.of(x, CPU)
    return dimension.estimate(space, space.search(min(50, len(x) - 1)), **options)


def tables(found):
    scales = [(0, "twonn", *pair) for pair in found.scales.items()]
    scales += [(0, "gride", *pair) for pair in found.gride.items()]
    layers = pd.DataFrame([{"layer": 0, **found.row()}])
    return layers, pd.DataFrame(scales, columns=["layer", "estimator", "scale", "id"])


def planted(x, originals, nearness):
    """With near-copies at this share of the usual distance to the nearest neighbour."""
    step = nearness * float(Space.of(x, CPU).search(1).distance.median()) / x.shape[1] ** 0.5
    noise = np.random.default_rng(7).normal(0, step, (len(originals), x.shape[1]))
    return np.vstack([x, x[originals] + noise]).astype("f4")


SHAPES = [(swiss_roll, 2, 0.01), (torus, 4, 0.1), (sphere, 8, 0.2), (gaussian, 60, 0.4)]


@pytest.mark.parametrize(("shape", "size", "nearness"), SHAPES)
def test_planted_near_copies_are_found_and_the_id_restored(shape, size, nearness):
    x = shape(size, 1000)
    clean = estimate(x, dedupe=False)
    assert clean.near_copies <= 5 and clean.id_deduped == pytest.approx(clean.id, rel=0.02)
    assert trust.near_copy_notes(*tables(clean)) == []
    for count in (20, 100, 300):
        found = estimate(planted(x, np.arange(count), nearness), dedupe=False)
        assert found.id_deduped == pytest.approx(clean.id, rel=0.15)
        true = found.pairs[:, 0] - found.pairs[:, 1] == 1000
        assert true.sum() >= 0.9 * count and (~true).sum() <= 3 + 0.03 * count
        assert trust.near_copies_matter(*tables(found)).tolist() == [count > 20]


@pytest.mark.parametrize(("groups", "each"), [(30, 5), (100, 11), (10, 14), (2, 80), (25, 20)])
def test_groups_of_near_copies_count_once(groups, each):
    x = gaussian(20, 300)
    found = estimate(planted(x, np.repeat(np.arange(groups), each), 0.02))
    assert found.id == found.id_deduped == pytest.approx(estimate(x).id, rel=0.15)
    assert found.points == pytest.approx(300, abs=10)
    assert trust.near_copy_notes(*tables(found)) == []


def test_the_note_quotes_both_ids_and_a_stored_run_is_judged_by_gride():
    found = estimate(planted(gaussian(60, 200), np.arange(20), 0.3), dedupe=False)
    layers, scales = tables(found)
    [note] = trust.near_copy_notes(layers, scales)
    assert f"{found.id:.1f}" in note and f"{found.id_deduped:.1f}" in note and " 20 " in note
    released = layers.assign(id_deduped=np.nan, near_copies=0)
    [note] = trust.near_copy_notes(released, scales)
    assert f"{found.id_full:.1f}" in note and f"{found.id_gride:.1f}" in note


@pytest.mark.parametrize("each", [8, 60])
def test_a_few_tight_clusters_are_no_near_copies(each):
    x = gaussian(6, 10).repeat(each, 0) + 0.001 * gaussian(6, 10 * each)
    assert estimate(x).near_copies == 0


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("change", ["2e5", "1e6", "outlier", "half shifted"])
def test_distinct_points_are_no_copies(change, dtype):
    x = gaussian(8)
    if change == "outlier":
        x[500] = 1e7
    elif change == "half shifted":
        x[::2] += 1e6
    else:
        x += float(change)
    x = x.astype(dtype)
    found = estimate(x)
    assert not copies.all_coincide(Space.of(x, CPU))
    assert found.duplicates == 0
    assert found.id == pytest.approx(estimate(gaussian(8)).id, rel=0.1)


def test_round_off_copies_are_copies_even_as_the_majority():
    x = (gaussian(32, 100) + 3).astype("f4")
    jitter = 1 + np.random.default_rng(0).integers(-1, 2, (900, 32)).astype("f4") * 2**-23
    assert estimate(np.vstack([x, x[0] * jitter])).duplicates == 900
    assert copies.all_coincide(Space.of(x[0] * jitter, CPU))


@pytest.mark.parametrize("shift", [1e4, 1e9])
def test_doubles_have_the_neighbours_of_a_search_in_doubles(shift):
    x = gaussian(8, 1100)
    x[::2] += shift
    assert Space.of(x, CPU).search(10).index.tolist() == brute_force(x, 10)[0].tolist()


@pytest.mark.parametrize(
    ("size", "phrase"), [(120, "at one scale"), (450, "into 1, 2 and 4 parts"), (800, "4 and 8")]
)
def test_only_the_scales_used_are_named(size, phrase):
    found = estimate(sphere(3, size))
    assert phrase in trust.scales_used(tables(found)[1])
    assert (found.id_error is None) == (size == 120)
