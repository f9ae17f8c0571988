"""The one file, as a colleague meets it: offline, by a link, on a phone and in a notebook."""

from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import layerscope as ls
from tests.support import planted
from tests.support.browser import dots
from tests.support.planted import STATE

ODD = "</script><!--<script><img src=x>&amp;"
READY = "body[data-ready]"


@pytest.fixture
def offline(_tab):
    """Opens a file. It may ask for nothing else, and nothing may go wrong in it."""
    contexts, faults = [], []

    def opened(file, fragment="", **device):
        contexts.append(
            context := _tab.context.browser.new_context(reduced_motion="reduce", **device)
        )
        context.set_default_timeout(180_000)
        page, own = context.new_page(), (file.as_uri(), "data:", "blob:")
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(f"{file.as_uri()}#{fragment}")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


def choices(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def csv(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"CSV of the {name}").click()
    return pd.read_csv(download.value.path())


def test_a_profile_is_explored_and_its_link_opens_the_same_view(offline, cli, tmp_path):
    random, is_cat = np.random.default_rng(0), np.arange(150) < 100
    centres = np.repeat(np.eye(20)[:4], [55, 45, 30, 20], axis=0)
    apart = [random.normal(size=(150, 20)) + gap * centres for gap in (0, 30)]
    texts = [f"{ODD} number {n}." for n in range(150)]
    table = pd.DataFrame({"text": texts, "label": np.where(is_cat, "=cat", ODD)})
    run, file = ls.import_arrays(apart, table, name=ODD), tmp_path / "report.html"
    cli("report", run.id, "-o", file, "--with-text")
    page = offline(file, viewport={"width": 1300, "height": 800})
    page.wait_for_selector(READY)
    assert page.title() == ODD and ODD in page.locator("h1").inner_text()
    expect(page.locator("figure .marks")).to_have_count(3)
    np.testing.assert_allclose(csv(page, "curves")["id"], run.curves["id"])
    assert "TwoNN" in page.locator("#methods").inner_text()

    lines = page.locator("aside .line")
    groups = run.groups(1)["group"].value_counts()
    assert len(groups) > 1
    expect(lines.locator("small")).to_have_text([str(size) for size in groups])
    lines.last.click()
    expect(lines).to_have_count(int(groups.iloc[-1]))
    page.get_by_role("textbox", name="Find").fill("NUMBER 120.")
    expect(lines).to_have_count(1)
    lines.click()
    expect(lines.locator("> span")).to_have_text([texts[n] for n in run.neighbours(1)[120]])
    page.get_by_role("slider", name="Layer").press("ArrowLeft")
    before = [texts[n] for n in run.neighbours(0)[120]]
    expect(lines.locator("> span")).to_have_text(before)
    page.reload()
    expect(lines.locator("> span")).to_have_text(before)
    page.go_back()
    expect(page.locator(".player output b")).to_have_text("Layer 1")

    page.get_by_role("textbox", name="Find").fill("")
    expect(lines).to_have_count(len(groups))
    page.locator(".stage").scroll_into_view_if_needed()
    point, said = next(dots(page, r"^(\d+)\n"))
    page.mouse.click(*point)
    assert choices(page)["item"] == said[1]
    box = page.locator(".stage").bounding_box()
    page.get_by_role("button", name="Lasso").click()
    for step, (x, y) in enumerate([(0.02, 0.1), (0.5, 0.1), (0.5, 0.99), (0.02, 0.99)]):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if not step:
            page.mouse.down()
    page.mouse.up()
    places = csv(page, "map")
    assert places["coloured_as"].tolist() == ["'=cat"] * 100 + [ODD] * 50
    corners = np.array(choices(page)["lasso"].split("_")[1:], float).reshape(-1, 2)
    inside = ((places[["x", "y"]] > corners.min(0)) & (places[["x", "y"]] < corners.max(0))).all(
        axis=1
    )
    assert 0 < inside.sum() < 150
    expect(page.locator("aside h3")).to_contain_text(f"{inside.sum()} items")
    assert not page.locator("img[src=x]").count()


def test_states_on_a_phone_and_twice_in_a_notebook(offline, cli, tmp_path):
    table = planted.tokens().replace({"piece": {"june": ODD}})
    merged = table.assign(state=table["state"].replace(STATE["as"], STATE["enjoy"]))
    series, file = planted.series({0: merged, 2: table}), tmp_path / "report.html"
    cli("report", series.id, "-o", file, "--with-text")
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    page = offline(file, f"states={series.at(0).id}&state=junk&states_lasso=1_x", **phone)
    page.wait_for_selector(READY)
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    lines, find = page.locator("aside .line"), page.get_by_role("textbox", name="Find")
    find.fill("Like")
    expect(lines).to_have_count(1)
    page.get_by_role("slider", name="Layer").press("ArrowRight")
    expect(lines).to_have_count(2)
    find.fill("march")
    lines.tap()
    counts = table.loc[table["role"] == "month", "piece"].value_counts()
    expect(page.locator("aside .words > span")).to_have_text([f"{w}{n}" for w, n in counts.items()])
    assert {*page.locator(".quote mark").all_inner_texts()} == {*counts.index}
    steps = page.get_by_role("group", name="around state")
    steps.locator(f"[data-edge='{STATE['in']}-{STATE['month']}'] rect").tap()
    expect(page.locator(".pairs bdi")).to_have_text([f"in {word}" for word in counts.index])
    steps.locator(f"[data-state='{STATE['in']}']").tap()
    expect(steps.locator(".centre")).to_contain_text(f"State {STATE['in']}")
    assert csv(page, "steps")[["source", "target", "count"]].to_numpy().tolist() == [
        [STATE["left"], STATE["in"], 60],
        [STATE["in"], STATE["month"], 60],
    ]
    page.locator(".card").first.tap()
    page.locator(".opened .pill").first.tap()
    role = series.at(2).grammar().states.set_index("state")["role"]
    assert role[int(choices(page)["state"])] == int(choices(page)["role"])
    assert not page.locator("img[src=x]").count()

    notebook = tmp_path / "notebook.html"
    notebook.write_text(2 * series.at(2).view()._repr_html_(), "utf-8")
    page = offline(notebook)
    first, second = (page.frame_locator("iframe").nth(n) for n in range(2))
    first.locator(READY).wait_for()
    first.get_by_role("textbox", name="Find").fill("like")
    expect(first.locator("aside .line")).to_have_count(2)
    expect(second.locator("aside .line")).to_have_count(len(STATE))
