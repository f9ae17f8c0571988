"""Home and New run, with real clicks."""

from playwright.sync_api import expect

from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Profile
from layerscope.results.library import all_runs
from layerscope.results.profile.atlas import layer_places
from layerscope.store.files import locked
from layerscope.store.workspace import Workspace
from tests.support import processes
from tests.support.browser import go, query, serving, settle


def test_from_upload_through_a_job_to_its_result(tiny, files, open_page):
    port = processes.free_port()
    with serving(port=port) as server:
        page = open_page(f"{server.url}/new_run")
        page.get_by_role("radio", name="Upload").click()
        assert page.get_by_test_id("stSidebar").bounding_box()["width"] == 230  # on a fresh server
        field = page.get_by_role("region", name="Text, a table").locator("input[type=file]")
        field.set_input_files(files / "toy.csv")
        expect(page.get_by_text("240 items of kind text")).to_be_visible()
        settle(page)
        model = page.get_by_role("combobox", name="Short name")
        model.click()
        model.fill(tiny("bert"))
        model.press("Enter")
        expect(page.get_by_test_id("stCode")).to_contain_text(f"layerscope profile {tiny('bert')}")
        settle(page)
        go(page, "Home")
        go(page, "New run")
        expect(page.get_by_text("Using toy.csv")).to_be_visible()
        page.get_by_text("More settings").click()
        page.get_by_role("tab", name="Analysis").click()
        page.get_by_role("textbox", name="Name").fill("Toys")  # no Enter: Start must take it
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("button", name="Cancel")).to_be_in_viewport()
        expect(page.get_by_text("Toys · ")).to_be_visible()
        page.close()
    with serving(port=port) as server:  # the job outlives the server that queued it
        page = open_page(f"{server.url}/new_run")
        page.get_by_text("Open", exact=True).click()
        expect(page.locator("h2")).to_have_text("Curves")
        settle(page)
        (run,) = all_runs()[0]
        assert (query(page)["run"], run.record.data.items) == (run.id, 240)
        go(page, "Layer explorer")
        page.goto(f"{page.url}&map=tsne")
        page.get_by_role("button", name="Compute the t-SNE map").click()
        expect(page.locator(".view .heading")).to_contain_text("t-SNE")
        assert layer_places(run, int(query(page)["layer"]), "tsne").shape == (240, 2)

        go(page, "Home")
        page.get_by_role("button", name="Manage").click()
        page.get_by_role("textbox", name="Name").fill("Renamed")
        page.get_by_role("button", name="Rename").click()
        expect(page.locator(".ls-title")).to_have_text("Renamed")
        settle(page)
        with page.expect_download() as download:
            page.get_by_role("button", name="Report").click()
        assert download.value.suggested_filename == "Renamed-report.html"
        assert "Renamed" in download.value.path().read_text()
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


def test_the_dialog_keeps_what_was_typed_when_a_job_ends(runs, app, open_page):
    queue, job = Queue(Workspace.locate()), Job("waiting", Profile("minilm", "sotu"))
    with locked(queue.worker_lock):  # so that the job ends when the test says
        queue.submit(job)
        page = open_page(f"{app}/?filter=images")
        # A slow browser shows each step of a rerun, and so loses a dialog on the way.
        page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 3})
        page.get_by_role("button", name="Manage").click()
        name = page.get_by_role("textbox", name="Name")
        name.fill("Half a na")
        queue.cancel(job.id)
        expect(page.get_by_text("waiting · cancelled")).to_be_attached()
        settle(page)
    expect(name).to_have_value("Half a na")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("waiting · cancelled")).to_have_count(0)
    settle(page)
    assert not page.get_by_role("dialog").count()
