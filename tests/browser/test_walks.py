"""The main uses, with real clicks on the charts."""

import sys

import pandas as pd
import psutil
from PIL import Image
from playwright.sync_api import expect

import layerscope as ls
from layerscope.results.library import all_runs
from layerscope.store.workspace import APP_FOLDER
from tests.support import corpus, processes
from tests.support.browser import cells, click_mark, click_row, query, serving, settle

expect.set_options(timeout=90_000)


def go(page, title):
    page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
    settle(page)


def test_from_a_curve_to_the_items_behind_it(runs, app, open_page):
    bert, gpt2 = runs["bert"], runs["gpt2"]
    page = open_page(f"{app}/curves?runs={bert.id},{gpt2.id}")
    settle(page)
    saved = {}
    for form in ("CSV", "SVG", "PNG"):
        with page.expect_download() as download:
            page.get_by_role("button", name=form, exact=True).first.click()
        saved[form] = download.value.path()
    assert (
        pd.read_csv(saved["CSV"])["id"].round(6).tolist()[:4] == bert.curves["id"].round(6).tolist()
    )
    assert "Intrinsic dimension" in saved["SVG"].read_text()
    assert Image.open(saved["PNG"]).width > 1000

    layer = click_mark(page, r"tiny-gpt2.*\s+layer\s+(\d)")[1]
    expect(page.locator("h2")).to_have_text("Layer explorer")
    settle(page)
    assert (query(page)["run"], query(page)["layer"]) == (gpt2.id, layer)
    item = int(click_mark(page, r"^id\s+(\d+)")[1]) - 1
    assert query(page)["item"] == str(item)
    near = gpt2.neighbours(int(layer))[item]
    assert cells(page)[2] == corpus.sentences(240)[near[0]]
    click_row(page, 1)
    assert query(page)["item"] == str(near[1])
    go(page, "Compare layers")
    assert query(page)["run"] == gpt2.id


def test_from_the_state_map_to_a_word_list_and_a_mark(runs, app, open_page):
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


def test_from_upload_through_a_job_to_its_result(tiny, files, open_page):
    port = processes.free_port()
    with serving(port=port) as server:
        page = open_page(f"{server.url}/new_run")
        page.get_by_text("Upload", exact=True).click()
        page.locator("input[type=file]").set_input_files(files / "toy.csv")
        expect(page.get_by_text("240 items of kind text")).to_be_visible()
        settle(page)
        model = page.get_by_role("combobox", name="Short name")
        model.click()
        model.fill(tiny("bert"))
        model.press("Enter")
        expect(page.get_by_test_id("stCode")).to_contain_text(f"layerscope profile {tiny('bert')}")
        settle(page)
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        page.close()
    with serving(port=port) as server:  # the job outlives the server that queued it
        page = open_page(f"{server.url}/new_run")
        page.get_by_text("Open", exact=True).click()
        expect(page.locator("h2")).to_have_text("Curves")
        settle(page)
        (run,) = all_runs()[0]
        assert (query(page)["runs"], run.size) == (run.id, 240)
        go(page, "Layer explorer")
        page.get_by_text("t-SNE", exact=True).click()
        page.get_by_role("button", name="Compute the t-SNE map").click()
        expect(page.get_by_text("PCA is shown meanwhile")).to_have_count(0)
        assert run.map(int(query(page)["layer"]), "tsne").shape == (240, 2)

        go(page, "Home")
        page.get_by_role("button", name="Manage").click()
        page.get_by_role("textbox", name="Name").fill("Renamed")
        page.get_by_role("button", name="Rename").click()
        expect(page.locator(".ls-title")).to_have_text("Renamed")
        settle(page)
        page.get_by_role("button", name="Manage").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Export", exact=True).click()
        download.value.save_as(exported := run.workspace.root / "run.zip")
        expect(page.get_by_role("button", name="Delete")).to_be_disabled()
        page.get_by_text("Yes, delete").click()
        page.get_by_role("button", name="Delete").click()
        processes.wait_for(lambda: not all_runs()[0], 60)
        settle(page)
        page.get_by_role("button", name="Import a run").click()
        page.locator("input[type=file]").set_input_files(exported)
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.locator(".ls-title")).to_have_text("Renamed")


def test_a_typed_sentence_is_decoded_by_the_worker(runs, app, open_page):
    run = runs["last"]
    page = open_page(f"{app}/sentences?states={run.id}&typed=the+fox+watches")
    page.get_by_role("button", name="Decode it").click()
    expect(page.locator("mark").first).to_be_visible()
    pieces = run.typed("the fox watches")
    assert pieces["piece"].tolist() == ["the", "fox", "watch", "-es"]
    page.locator("a.ls-chip").nth(1).click()
    expect(page.get_by_text(f"State {pieces['state'][1]}:")).to_be_visible()


ODD = "$x$ ** :red[a] <img src=x> ![](x) </script>"


def test_users_text_stays_text_on_every_page_and_in_the_report(tiny, app, open_page, cli, tmp_path):
    from tests.dashboard.test_pages import GEOMETRY, STATES

    texts = [f"{ODD} {text}" for text in corpus.sentences(60)]
    frame = pd.DataFrame({"text": texts, "id": texts, ODD: [ODD, "plain"] * 30})
    profile = ls.profile(tiny("gpt2"), frame, label=ODD, name=ODD)
    states = [
        ls.induce_states(tiny("gpt2"), texts, layer=n, epochs=1, states=12, name=ODD)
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

    cli("report", profile.id, states[1].id, "-o", tmp_path / "report.html")
    report = open_page((tmp_path / "report.html").as_uri())
    expect(report.locator("figure .marks")).to_have_count(report.locator("figure").count())
    assert report.locator("figure").count() == 8 and not report.locator(interpreted).count()
    assert ODD in report.inner_text("body") and "TwoNN estimate" in report.inner_text("body")
    assert "click" not in " ".join(report.locator("figcaption").all_inner_texts())
