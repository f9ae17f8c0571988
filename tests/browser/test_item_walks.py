"""From a heat map to an island, and one selection on two maps, with real clicks."""

from playwright.sync_api import expect

from tests.support.browser import arrive, cells, click_mark, click_row, go, query, settle, shown
from tests.support.planted_items import topics, vectors


def test_from_a_class_to_its_island_and_to_what_moved(app, open_page):
    x = vectors()
    x[2, 0] = x[2, 1] + 0.5 * x[0, 0]  # a bird among the fish
    (run, _), (other, _) = topics(), topics(x)
    page = open_page(f"{app}/layers?run={run.id}&layer=0")
    settle(page)
    page.get_by_test_id("stVegaLiteChart").first.scroll_into_view_if_needed()
    topic, layer = click_mark(page, r"class\s+(\w+)\s+layer\s+([12])").groups()
    arrive(page, layer=layer)
    shown(page, "30 items selected")
    expect(page.locator(".stage")).to_be_in_viewport()
    assert cells(page, 1)[:2] == [topic, "30"]

    page.goto(f"{app}/layers?run={run.id}&layer=2")
    settle(page)
    go(page, "Compare")
    arrive(page, other=other.id)
    click_row(page, 0)
    arrive(page, item="0")
    maps = page.locator(".view[data-seen]")
    expect(maps.get_by_role("button", name="Deselect")).to_have_count(2)
    assert "birds" in cells(page, 1) and "birds" not in cells(page, 2)
    for _ in range(2):
        maps.last.get_by_role("button", name="Zoom in").click()
    expect(maps.first).not_to_have_attribute("data-seen", "180")
    maps.last.get_by_role("button", name="Deselect").click()
    page.wait_for_url(lambda _: "item" not in query(page))
    expect(maps.get_by_role("button", name="Deselect")).to_have_count(0)
