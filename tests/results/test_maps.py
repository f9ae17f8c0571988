"""Places of tokens and items, the parts of a map, and the graph, against known answers."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist, pdist
from scipy.stats import ortho_group

import layerscope as ls
from layerscope.analysis import regions
from layerscope.analysis.states import walks
from layerscope.api.additions import layer_map
from layerscope.geometry import maps
from layerscope.results.profile.atlas import atlas_of
from layerscope.results.states import atlas as state_map
from layerscope.results.states.graph import Graph
from layerscope.store.slim import slim_copy
from tests.support import planted
from tests.support.planted import STATE

SEEDS = st.integers(0, 10_000)


def square(state):
    """Round one planted state."""
    return np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * 0.4 + (state % 4, state // 4)


def test_a_token_leans_towards_the_state_that_it_is_like():
    angles = np.arange(6) * np.pi / 3
    places = np.r_[[[0, 0]], np.c_[np.cos(angles), np.sin(angles)]]
    nearest = np.array([np.delete(np.arange(7), state) for state in range(7)])
    states = torch.eye(7)
    leans = ((states[0] + 0.3 * states[1:]) @ maps.compasses(states, places, nearest)[0]).numpy()
    found = maps.clouds(leans, np.zeros(6, int), places)
    np.testing.assert_allclose(found / np.linalg.norm(found[0]), places[1:], atol=1e-5)


def test_a_cloud_is_about_its_state_with_an_area_that_follows_its_count():
    own, places = np.repeat([0, 1, 2], [4000, 1000, 500]), np.array([[0.0, 0], [5, 5], [9, 0]])
    leans = np.random.default_rng(0).normal(size=(len(own), 2)) * np.array([1, 2, 1e-7])[own, None]
    found = pd.DataFrame(maps.clouds(leans + 3, own, places)).groupby(own)
    np.testing.assert_allclose(found.mean(), places, atol=1e-4)
    area = found.var().sum(axis=1)
    assert area[0] / area[1] == pytest.approx(4, rel=0.02) and area[2] < 1e-9


def test_a_computed_run_places_every_token_and_a_slim_copy_a_sample(runs, tmp_path):
    run = runs["last"]
    tokens, states = state_map.tokens(run), run.states().set_index("state").sort_index()
    assert sorted(tokens.index) == list(range(len(run.table("pieces"))))
    middles = tokens.groupby("state")[["x", "y"]].mean()
    np.testing.assert_allclose(middles, states[["x", "y"]], atol=1e-4)
    assert len(state_map.tokens(run.scope(validation=True))) == run.record.tokens.validation
    slim = slim_copy(run.folder, tmp_path)
    assert not slim.has("token_places") and slim.table("token_map")["x"].is_monotonic_increasing


@given(SEEDS)
def test_inside_agrees_with_a_triangulation(seed):
    random = np.random.default_rng(seed)
    angles = np.sort(random.uniform(0, 2 * np.pi, 9))
    outline, points = np.c_[np.cos(angles), np.sin(angles)], random.normal(size=(200, 2))
    expected = Delaunay(outline).find_simplex(points) >= 0
    assert regions.inside(points, outline).tolist() == expected.tolist()


def test_a_notch_is_outside():
    outline = np.array([[0, 0], [4, 0], [4, 4], [2, 1], [0, 4]])
    assert regions.inside(np.array([[2, 0.5], [2, 3], [3.8, 3]]), outline).tolist() == [1, 0, 1]


@given(SEEDS)
def test_maps_in_step_lose_their_turns_and_keep_their_shapes(seed):
    first, other = np.random.default_rng(seed).normal(size=(2, 50, 2))
    turned = 7 * first @ ortho_group.rvs(2, random_state=seed) + 3
    frames = regions.in_step([first, np.ones((50, 2)), turned, other])
    np.testing.assert_allclose(frames[2], frames[0], atol=1e-5)
    assert not frames[1].any()
    assert np.corrcoef(pdist(frames[3]), pdist(other))[0, 1] == pytest.approx(1)


def test_only_a_class_with_a_place_of_its_own_is_named():
    random = np.random.default_rng(0)
    classes, places = np.arange(3000) % 4 - 1, random.normal(size=(3000, 2))
    assert not regions.landmarks(places, classes).size
    places[classes == 2] += 9
    (found,) = regions.landmarks(places, classes)
    assert classes[found] == 2 and np.linalg.norm(places[found] - 9) < 1


def test_a_map_of_each_layer_keeps_clusters_where_they_were():
    random, labels = np.random.default_rng(0), np.arange(90) % 6
    centres = 5 * random.normal(size=(6, 12))
    layers = [centres[labels] + random.normal(size=(90, 12)) for _ in range(3)]
    run = ls.import_arrays(layers, pd.DataFrame({"label": labels}))
    layer_map(run, 1)
    assert atlas_of(run, "tsne").methods == ["pca", "tsne", "pca"]
    layer_map(run, "all")
    atlas = atlas_of(run, "tsne")
    middles = [pd.DataFrame(places).groupby(labels).mean() for places in atlas.places]
    assert atlas.methods == ["tsne"] * 3
    assert cdist(middles[1], middles[2]).argmin(1).tolist() == list(range(6))


def test_what_a_lasso_holds_and_a_search_lights():
    table = planted.tokens()
    run, months = planted.run(table), table[table["role"] == "month"]
    found = state_map.contents(run, state_map.inside(run, square(STATE["month"])))
    assert dict(found["words"].to_numpy()) == Counter(months["piece"])
    assert found["tags"][["tag", "share"]].to_numpy().tolist() == [["PROPN", 1]]
    assert found["rows"]["sentence"].tolist() == months["sentence"].tolist()
    nothing = state_map.contents(run, state_map.inside(run, square(99)))
    assert all(each.empty for each in nothing.values())
    for word, roles in {
        "Like": {"enjoy", "as"},
        "can't": {"can", "'", "t"},
        "ing": {"ing"},
    }.items():
        lit = state_map.tokens(run).index[state_map.of_word(run, word)]
        assert sorted(lit) == table.index[table["role"].isin(roles)].tolist()


def test_a_search_takes_a_number_or_a_name_before_the_pieces_that_spell_it():
    table = planted.tokens().replace({"piece": {"june": "3", "march": "1", "october": "-2"}})
    run = planted.run(table)
    run.mark(STATE["who"], name="Walking")
    run.mark(STATE["the"], name="otter")
    for text, state in {"3": 3, "12": 12, "walking": STATE["who"], "otter": STATE["the"]}.items():
        found, lit = state_map.search(run, text)
        assert found["state"].tolist() == [state] == run.ranked(search=text)["state"][:1].tolist()
        assert sorted(state_map.tokens(run).index[lit]) == [*table.index[table["state"] == state]]
    assert set(state_map.search(run, "like")[0]["state"]) == {STATE["enjoy"], STATE["as"]}


def test_the_sides_of_a_state_and_a_walk_are_those_of_the_sentences():
    table = planted.tokens()
    graph = Graph(planted.run(table))
    steps = Counter(s for _, own in table.groupby("sentence") for s in pairwise(own["state"]))
    after = {b: count for (a, b), count in steps.items() if a == STATE["who"]}
    assert dict(graph.after(STATE["who"])[["target", "count"]].to_numpy()) == after
    assert set(graph.before(STATE["the"])["pair"]) == {"like the"}
    assert graph.after(STATE["thing"], "npmi")["target"].tolist() == [STATE["seem"], STATE["."]]
    walk = graph.walk([STATE[role] for role in ("left", "in", "month")])
    june = (table["piece"] == "june").sum()
    assert (walk.words, walk.count, walk.quoted) == (["left", "in", "june"], 60, june)
    walk = graph.walk([STATE[role] for role in ("enjoy", "the", "thing", "seem")])
    assert (walk.words[:2], walk.count, walk.quoted) == (["like", "the"], 0, 0)


@given(SEEDS)
def test_chained_words_are_the_best_of_all_chains(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 50, (3, 3, 3)) * (random.random((3, 3, 3)) < 0.5)
    pairs = [
        pd.DataFrame(
            [(str(a), str(b), step[a, b]) for a, b in np.argwhere(step)],
            columns=["first", "second", "count"],
        )
        for step in counts
    ]

    def worth(chain):
        seen = [n for step, pair in zip(counts, pairwise(chain), strict=True) if (n := step[pair])]
        return len(seen), np.prod(seen)

    found = walks.chained([dict.fromkeys("012", 1)] * 4, pairs)
    assert worth(map(int, found)) == max(map(worth, product(range(3), repeat=4)))
