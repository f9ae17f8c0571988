"""The picture of the roles, in a real browser."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from layerscope.results.states.sentences import pieces_of
from tests.support.browser import arrive, control, press, query, settle
from tests.support.shipped import IDS

BERT_8 = IDS["bert-base-uncased, layer 8, on sotu"]
_PLACES = "all => all.map(each => each.getBoundingClientRect().toJSON())"


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 0 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 0


@pytest.mark.usefixtures("gallery")
def test_the_grammar_can_be_read_and_opened(app, open_page):
    page = open_page(f"{app}/transitions?states={BERT_8}&roles=48")
    page.set_viewport_size({"width": 1440, "height": 900})
    for roles, key in (("48", None), ("8", "Home")):
        if key:
            control(page, "slider", "Roles").press(key)
        arrive(page, roles=roles)
        boxes = page.locator(".card rect").evaluate_all(_PLACES)
        assert 0.8 * int(roles) < len(boxes) <= int(roles)
        assert not any(overlap(a, b) for a, b in combinations(boxes, 2))
        assert max(box["bottom"] for box in boxes) <= 900
        for line in page.locator(".card text").evaluate_all(_PLACES):
            (box,) = (box for box in boxes if overlap(line, box))
            assert box["left"] <= line["left"] and line["right"] <= box["right"]
            assert line["height"] >= 11

    page.locator(".edge").first.press("Enter")
    expect(page.get_by_role("dialog").locator("mark").first).to_be_visible()
    page.get_by_role("dialog").get_by_label("Close").click()
    page.wait_for_url(lambda url: "band=" not in url)
    page.locator(".card", has_text="determiners").click()
    state = page.locator(".opened [data-state]").first
    number = state.get_attribute("data-state")
    state.click()
    arrive(page, scope="around", state=number)
    expect(page.locator(".centre")).to_contain_text(["the"])


def test_a_typed_sentence_is_decoded_by_the_worker_and_lit(runs, app, open_page):
    run = runs["last"]
    page = open_page(f"{app}/transitions?scope=sentence&states={run.id}&typed=the+fox+watches")
    press(page, "Decode it")
    expect(page.locator(".token").nth(1)).to_have_text("fox")
    expect(page.locator(".card", has_text="2 fox")).to_have_attribute("opacity", "1")
    pieces = pieces_of(run, "the fox watches")
    assert pieces["piece"].tolist() == ["the", "fox", "watch", "-es"]
    page.locator(".token").nth(1).click()
    arrive(page, scope="around")
    settle(page)
    assert query(page)["state"] == str(pieces["state"][1])
