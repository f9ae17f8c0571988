"""What holds on every page, in a browser."""

import shutil

import pandas as pd
from playwright.sync_api import expect

import layerscope as ls
from tests.support import corpus, planted
from tests.support.browser import cells, click_row, control, go, press, query, settle, shown
from tests.support.pages import GEOMETRY, STATES

ODD = "$x$ ** :red[a] <img src=x> ![](x) </script>"
AS_FROM_LAYER_3 = """() => {
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (bytes) {
    WebSocket.prototype.send = send;
    bytes[String.fromCharCode(...bytes).indexOf("layer=2") + 6] = "3".charCodeAt();
    this.send(bytes);
  };
}"""


def test_users_text_stays_text_on_every_page(tiny, app, open_page, tmp_path):
    texts = [f"{ODD} {text}" for text in corpus.sentences(60)]
    frame = pd.DataFrame({"text": texts, "id": texts, ODD: [ODD, "plain"] * 30})
    profile = ls.profile(tiny("gpt2"), frame, label=ODD, name=ODD)
    states = [
        ls.induce_states(tiny("gpt2"), texts, layer=n, epochs=1, states=12, name=f"{ODD} {n}")
        for n in (0, 3)
    ]
    for run in states:
        for state in range(12):
            run.mark(state, name=ODD)
    ls.ground(states[1], corpus.write_conllu(tmp_path / ":red[a] $x$ <img src=x>.conllu", 30))
    interpreted = '.katex, img[src="x"], .stMarkdownColoredText'
    page = open_page(f"{app}/?run={profile.id}&states={states[1].id}&item=0")
    settle(page)
    expect(page.locator(".ls-title").last).to_contain_text(ODD)
    for name in GEOMETRY + STATES:
        page.get_by_test_id("stSidebarNav").locator(f'a[href$="/{name}"]').click()
        settle(page)
        assert not page.locator(interpreted).count(), name
        values = page.locator("input").evaluate_all("all => all.map(each => each.value).join()")
        assert ODD in page.get_by_test_id("stMain").inner_text() + values, name


def test_back_undoes_one_step_at_a_time(runs, app, open_page):
    bert, gpt2, states = runs["bert"], runs["gpt2"], runs["last"]
    page = open_page(f"{app}/layers?run={bert.id}&layer=2&states={states.id}")
    views = []

    def seen():
        settle(page)
        return page.url, page.locator("h2, .ls-title, .ls-small").all_inner_texts()

    def choose_run():
        control(page, "combobox", "Run").fill("gpt2")
        page.get_by_role("option").first.click()

    def find_item():
        control(page, "textbox", "Find an item").fill("otter")
        page.keyboard.press("Enter")

    for step in (
        find_item,
        lambda: click_row(page, 0),
        lambda: control(page, "slider").press("ArrowLeft"),
        choose_run,
        lambda: go(page, "Histograms"),
        lambda: go(page, "Scorecard"),
        lambda: click_row(page, 1),  # a click that opens another page, on a state
    ):
        views.append(seen())
        step()
        page.wait_for_url(lambda url: url != views[-1][0])
    last = seen()
    assert f"run={gpt2.id}" in views[4][0] and "item=" in views[2][0] and "state=" in last[0]
    for view in reversed(views):
        page.go_back()
        assert seen() == view
    page.go_forward()
    assert seen() == views[1]


def test_a_part_that_runs_alone_leaves_the_page_as_its_link_opens_it(app, open_page):
    run = planted.run(planted.tokens())
    state = int(run.ranked()["state"].iloc[2])
    page, received = open_page("about:blank"), []
    page.on("websocket", lambda ws: ws.on("framereceived", lambda frame: received.append(frame)))

    def seen():
        settle(page)
        return query(page), page.locator(".ls-title, .ls-small").all_inner_texts(), cells(page)

    page.goto(f"{app}/states")
    settle(page)
    received.clear()
    click_row(page, 2)
    assert query(page)["state"] == str(state)
    assert received and not any(b"Validation only" in frame for frame in received)
    press(page, "SEM", "radio")
    clicked = seen()
    assert "SEM" in cells(page), "the list lies outside the part"
    page.reload()
    assert seen() == clicked

    planted.run(planted.tokens().head(600))
    shutil.rmtree(run.folder.path)
    click_row(page, 1)
    shown(page, run.id)


def test_a_click_that_waited_with_an_older_url_is_no_step_back(runs, app, open_page):
    page = open_page(f"{app}/layers?run={runs['bert'].id}&layer=2")
    settle(page)
    page.evaluate(AS_FROM_LAYER_3)
    control(page, "slider").press("ArrowLeft")
    page.wait_for_url(lambda url: "layer=2" not in url)
    assert query(page)["layer"] == "1"
