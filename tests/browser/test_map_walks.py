"""The State map and Transitions, with real clicks."""

import sys

import psutil
from playwright.sync_api import expect

from layerscope.store.workspace import APP_FOLDER
from tests.support import processes
from tests.support.browser import cells, click_mark, query, serving, settle


def test_from_the_state_map_to_a_word_list(runs, app, open_page):
    run = runs["last"]
    page = open_page(f"{app}/state_map?states={run.id}")
    settle(page)
    state = int(click_mark(page, rf"^state\s+(?!{query(page)['state']}\s)(\d+)")[1])
    expect(page.get_by_text(f"State {state}:")).to_be_visible()
    assert cells(page)[:2] == run.words(state).iloc[0].astype(str).tolist()
    page.get_by_role("button", name=f"Open state {state}").click()
    expect(page.locator("mark").first).to_have_text(
        run.occurrences(state)["piece"].iloc[0].lstrip("-")
    )


def test_walking_the_network_and_sharing_the_link(runs, open_page):
    run, port = runs["last"], processes.free_port()
    with serving(port=port) as server:
        page = open_page(f"{server.url}/transitions?states={run.id}&scope=around")
        settle(page)
        state = click_mark(page, rf"^state\s+(?!{query(page)['state']}\s)(\d+)")[1]
        assert query(page)["state"] == state
        count = click_mark(page, r"^from[\s\S]*count\s+(\d+)")[1]
        source, target = map(int, query(page)["edge"].split("-"))
        bigrams = run.bigrams(source, target)
        assert int(state) in (source, target) and bigrams["count"].sum() == int(count)
        link, shown = page.url, cells(page)
        assert shown[0] == " ".join(bigrams[["first", "second"]].iloc[0])
        page.close()
    plain = (
        sys.executable,
        "-m",
        "streamlit",
        "run",
        APP_FOLDER / "app.py",
        "--server.headless=true",
    )
    with serving(*plain, "--server.port", port=port, cwd=run.workspace.root) as server:
        sockets = psutil.Process(server.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        page = open_page(link)
        settle(page)
        assert (page.url, cells(page)) == (link, shown)
        expect(page.get_by_test_id("stSidebarNav")).to_contain_text("Geometry")
