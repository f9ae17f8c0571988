"""The shape of every page, on the gallery's real runs."""

import pytest
from playwright.sync_api import expect

import layerscope as ls
from layerscope.jobs.queue import Queue
from layerscope.store.files import locked
from pages.widgets.shell import PAGES
from tests.support.browser import arrive, control, go, query, settle
from tests.support.shipped import IDS

BERT_BY_LAYER = IDS["BERT through all layers"]
PICTURES = (
    "[data-testid=stVegaLiteChart], [data-testid=stDataFrame], [data-testid=stImage], "
    ".view:not(.bare) .stage, .ls-verdicts"
)


@pytest.fixture(autouse=True)
def no_worker():
    """Pages ask for maps by themselves, and none of these tests waits for one."""
    with locked(Queue.here().worker_lock):
        yield


def test_every_page_opens_on_a_sentence_and_its_picture(gallery, app, open_page):
    page = open_page(app)
    page.set_viewport_size({"width": 1440, "height": 900})
    settle(page)
    titles = [title for group in PAGES.values() for title, _ in group.values()]
    expect(page.get_by_test_id("stSidebarNavLink")).to_have_count(11)
    tops = {}
    for title in [each for each in titles if each != "New run"]:
        go(page, title)
        expect(page.locator("h2")).to_have_text(["layerscope" if title == "Home" else title])
        settle(page)
        boxes = (
            each.bounding_box() for each in page.get_by_test_id("stMain").locator(PICTURES).all()
        )
        tops[title] = min(box["y"] for box in boxes if box)
        if title != "Home":
            assert page.locator(".ls-lead").first.bounding_box()["y"] < tops[title], title
            assert page.get_by_role("button", name="Options").count() <= 1
    assert max(tops.values()) <= 250, tops


def test_the_slider_follows_a_state_and_the_choices_follow_the_reader(gallery, app, open_page):
    series = ls.load(BERT_BY_LAYER)
    here, there = series.at(8), series.at(7)
    state = int(here.ranked()["state"].iloc[3])
    held = here.table("pieces")["state"] == state
    heir = str(there.table("pieces")["state"][held].mode()[0])
    page = open_page(f"{app}/states?states={here.id}&state={state}&validation=True")
    settle(page)
    control(page, "slider", "Layer").press("ArrowLeft")
    arrive(page, states=there.id, state=heir)
    go(page, "Transitions")
    arrive(page, states=there.id, state=heir, validation="True")
    expect(control(page, "slider", "Layer")).to_have_attribute("aria-valuetext", "Layer 7")
    page.go_back()
    page.go_back()
    arrive(page, states=here.id, state=str(state))
    expect(control(page, "slider", "Layer")).to_have_attribute("aria-valuetext", "Layer 8")
    assert query(page)["validation"] == "True"
