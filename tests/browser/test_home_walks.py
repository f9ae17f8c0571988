"""Home and New run, with real clicks."""

from playwright.sync_api import expect

from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Profile
from layerscope.results.library import all_runs
from layerscope.results.profile.atlas import layer_places
from layerscope.store.files import locked
from layerscope.store.workspace import Workspace
from tests.support import processes
from tests.support.browser import control, go, press, query, serving, settle, shown


def test_from_upload_through_a_job_to_its_result(tiny, files, app, open_page):
    with serving() as server:
        page = open_page(f"{server.url}/training")  # the first request, and no file has that name
        expect(page.locator("h2")).to_have_text(["Scorecard"])
        expect(page.get_by_role("dialog")).to_have_count(0)
        go(page, "New run")
        press(page, "Upload", "radio")
        field = control(page, "region", "Text, a table").locator("input[type=file]")
        field.set_input_files(files / "toy.csv")
        shown(page, "240 items")
        settle(page)
        model = control(page, "combobox", "Short name")
        model.click()
        model.fill(tiny("bert"))
        model.press("Enter")
        expect(page.get_by_test_id("stCode")).to_contain_text(
            [f"layerscope profile {tiny('bert')}"]
        )
        settle(page)
        go(page, "Home")
        go(page, "New run")
        shown(page, "toy.csv")
        page.locator("summary", has_text="More settings").click()
        press(page, "Analysis", "tab")
        control(page, "textbox", "Name").fill("Toys")  # no Enter: Start must take it
        press(page, "Start")
        expect(control(page, "button", "Cancel")).to_be_in_viewport()
        shown(page, "Toys · ")

    page = open_page(f"{app}/new_run")  # the job outlives the server that queued it
    press(page.locator('[class*="st-key-Open"]'), "Open")  # a select box's arrow has that name too
    expect(page.locator("h2")).to_have_text(["Curves"])
    settle(page)
    (run,) = all_runs()[0]
    assert (query(page)["run"], run.record.data.items) == (run.id, 240)
    go(page, "Layer explorer")
    page.goto(f"{page.url}&map=tsne")
    press(page, "Compute the t-SNE map")
    expect(page.locator(".view .heading")).to_contain_text(["t-SNE"])
    assert layer_places(run, int(query(page)["layer"]), "tsne").shape == (240, 2)

    go(page, "Home")
    press(page, "Manage")
    control(page, "textbox", "Name").fill("Renamed")
    press(page, "Rename")
    expect(page.locator(".ls-title")).to_have_text(["Renamed"])
    settle(page)
    press(page, "Report")
    with page.expect_download() as download:
        press(page, "Download the report")
    assert download.value.suggested_filename == "Renamed-report.html"
    assert "Renamed" in download.value.path().read_text()
    control(page, "dialog").get_by_role("button", name="Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)
    press(page, "Manage")
    with page.expect_download() as download:
        press(page, "Export", exact=True)
    download.value.save_as(exported := run.workspace.root / "run.zip")
    expect(control(page, "button", "Delete")).to_be_disabled()
    control(page, "dialog").locator("label", has_text="Yes").click()
    press(page, "Delete")
    processes.wait_for(lambda: not all_runs()[0], 60)
    settle(page)
    press(page, "Import a run")
    page.locator("input[type=file]").set_input_files(exported)
    press(page, "Import", exact=True)
    expect(page.locator(".ls-title")).to_have_text(["Renamed"])


def test_the_dialog_keeps_what_was_typed_when_a_job_ends(runs, app, open_page):
    queue, job = Queue(Workspace.locate()), Job("waiting", Profile("minilm", "sotu"))
    with locked(queue.worker_lock):  # so that the job ends when the test says
        queue.submit(job)
        page = open_page(f"{app}/?filter=images")
        press(page, "Manage")
        name = control(page, "textbox", "Name")
        name.fill("Half a na")
        # A slow browser shows each step of a rerun, and so loses a dialog on the way.
        slowed = page.context.new_cdp_session(page)
        slowed.send("Emulation.setCPUThrottlingRate", {"rate": 3})
        queue.cancel(job.id)
        shown(page, "waiting · cancelled")
        settle(page)
        slowed.detach()
    expect(name).to_have_value("Half a na")
    page.keyboard.press("Escape")
    press(page, "Dismiss")
    expect(page.get_by_text("waiting · cancelled")).to_have_count(0)
    settle(page)
    assert not page.get_by_role("dialog").count()
