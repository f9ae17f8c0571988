"""The pages that list, count, ground and mark states, with real clicks."""

from playwright.sync_api import expect

from tests.support import processes
from tests.support.browser import click_mark, click_row, go, query, settle


def test_from_a_mark_through_the_histograms_to_a_word_list(runs, app, open_page):
    run = runs["last"]
    state = int(run.states()["state"][1])
    page = open_page(f"{app}/states?states={run.id}&state={state}")
    settle(page)
    page.get_by_text("SEM", exact=True).click()
    processes.wait_for(lambda: run.marks().get(state) == {"category": "SEM", "name": ""}, 60)

    go(page, "Histograms")
    rank = click_mark(page, r"rank\s+(?!1\s)(\d+)")[1]
    expect(page.get_by_text(f"State {run.states()['state'][int(rank) - 1]}:").first).to_be_visible()
    go(page, "Grounding")
    click_mark(page, r"layer 0.*\s+tags\s+deprel")
    assert query(page)["cell"] == f"{runs['first'].id}:0:deprel"
    click_row(page, 0)
    expect(page.locator("h2")).to_have_text("Word lists")
    settle(page)
    top = runs["first"].groundings()[0].aligned("deprel")["state"].iloc[0]
    assert (query(page)["states"], query(page)["state"]) == (runs["first"].id, str(top))


def test_a_typed_sentence_is_decoded_by_the_worker(runs, app, open_page):
    run = runs["last"]
    page = open_page(f"{app}/sentences?states={run.id}&typed=the+fox+watches")
    page.get_by_role("button", name="Decode it").click()
    expect(page.locator("mark").first).to_be_visible()
    pieces = run.typed("the fox watches")
    assert pieces["piece"].tolist() == ["the", "fox", "watch", "-es"]
    page.locator("a.ls-chip").nth(1).click()
    expect(page.get_by_text(f"State {pieces['state'][1]}:")).to_be_visible()
