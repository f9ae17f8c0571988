"""The pages that list, count, ground and mark states, with real clicks."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from layerscope.charts import style
from layerscope.results.states import steps
from layerscope.results.states.scope import counted
from tests.support import planted, processes
from tests.support.browser import (
    arrive,
    cells,
    click_mark,
    click_row,
    go,
    press,
    query,
    settle,
    shown,
)


def test_from_a_mark_through_the_histograms_to_a_word_list(app, open_page):
    run = planted.run(planted.tokens())
    state = int(run.states()["state"][1])
    page = open_page(f"{app}/states?states={run.id}&state={state}")
    settle(page)
    press(page, "SEM", "radio")
    processes.wait_for(lambda: run.marks().get(state) == {"category": "SEM", "name": ""}, 60)

    press(page, "A word's uses", "radio")
    arrive(page, browse="uses")

    go(page, "Histograms")
    rank = click_mark(page, r"rank\s+(?!1\s)(\d+)")[1]
    shown(page, f"State {run.states()['state'][int(rank) - 1]}:")
    go(page, "Scorecard")
    page.get_by_test_id("stVegaLiteChart").nth(2).scroll_into_view_if_needed()
    click_mark(page, r"tags\s+upos", chart=2)
    assert query(page)["cell"] == f"{run.id}:0:upos"
    click_row(page, 0)
    expect(page.locator("h2")).to_have_text(["Word lists"])
    settle(page)
    top = run.groundings()[0].aligned("upos")["state"].iloc[0]
    shown(page, f"State {top}:")


def test_histograms_paint_each_kind_of_word_over_its_true_area(app, open_page):
    draw = np.random.default_rng(0)
    states = draw.permutation(np.repeat(np.arange(2000), 3 + 4000 // np.arange(1, 2001)))
    is_function = draw.random(len(states)) < draw.beta(0.3, 0.9, 2000)[states]
    table = pd.DataFrame({"sentence": np.arange(len(states)) // 20, "piece": "w", "state": states})
    table["tag"] = np.where(is_function, "DET", "NOUN")
    run, _ = planted.run(table), planted.run(planted.tokens())  # side by side, bars are thinnest
    for noun in ("state", "transition"):
        page = open_page(f"{app}/histograms?states={run.id}&of={noun}")
        expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(2)
        settle(page)
        picture = page.get_by_test_id("stVegaLiteChart").first.locator(".marks").screenshot()
        pixels = np.asarray(Image.open(io.BytesIO(picture)).convert("RGB"), int)
        function, content = (
            (abs(pixels - ImageColor.getrgb(colour)).sum(axis=2) < 120).sum()
            for colour in (style.FUNCTION, style.CONTENT)
        )
        bars = counted(run, f"{noun}s").head(2000)
        area = np.average(bars["function"] / bars["count"], weights=np.log(bars["count"] + 1))
        assert function / (function + content) == pytest.approx(area, abs=0.01)


def test_a_related_state_and_a_branch_of_a_river_come_into_view(app, open_page):
    series = planted.series(planted.layers())
    run = series.at(3)
    run.mark(40, name="a name so long that it fills the table " * 2)
    page = open_page(f"{app}/states?states={run.id}&state=41&search=40")
    page.set_viewport_size({"width": 1280, "height": 900})
    settle(page)
    assert cells(page)[:2] == ["40", "60"]  # its count is in sight
    click_row(page, 0, table=-1)
    expect(page.locator(".ls-title")).to_contain_text(
        [f"State {steps.nearest(run, 41)['state'].item()}:"]
    )
    expect(page.locator(".ls-title")).to_be_in_viewport()

    press(page, "Follow it through depth")
    press(page, "A word's river", "radio")
    shown(page, "The river of “like”")
    settle(page)
    click_mark(page, r"layer\s+3\s+state\s+41", chart=1)
    expect(page.locator(".ls-title")).to_have_text(["Layer 3: like, as a preposition"])
    expect(page.locator(".ls-kwic .before").first).to_contain_text("s ")
