"""The maps and the graph, with a real pointer, on runs whose every answer is known."""

import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import psutil
from PIL import Image
from playwright.sync_api import expect

import layerscope as ls
from layerscope.api.additions import layer_map
from layerscope.results.profile.atlas import atlas_of
from layerscope.results.profile.items import thumbnails
from tests.support import planted
from tests.support.browser import (
    STREAMLIT,
    arrive,
    cells,
    click_row,
    control,
    dots,
    press,
    query,
    serving,
    settle,
    shown,
    tooltips,
    until,
)
from tests.support.planted import STATE
from tests.support.shipped import IDS

HOSTILE = "<img src=x onerror=alert(1)>"
SIDES = ("width", "height")
ORANGE, BLUE = (230, 159, 0), (0, 114, 178)


def opened(open_page, address):
    """The page, and a list that grows with each call to the server."""
    page, calls = open_page("about:blank"), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: calls.append(frame)))
    page.goto(address)
    settle(page)
    return page, calls


def name(page, words):
    return page.locator(".names").get_by_text(words, exact=True).first


def boxes(page, selector):
    return page.locator(selector).evaluate_all(
        "all => all.map(e => e.getBoundingClientRect().toJSON())"
    )


def middle(element):
    box = element.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def lasso(page, centre, reach):
    press(page, "Lasso")
    page.mouse.move(*centre - reach)
    page.mouse.down()
    for corner in ((1, -1), (1, 1), (-1, 1)):
        page.mouse.move(*centre + reach * np.array(corner), steps=3)
    page.mouse.up()
    settle(page)


def painted(page, colour):
    """Where the map has pixels of this colour, however pale, as the page counts them."""
    canvas = page.locator(".view canvas")
    pixels = np.asarray(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB"), float)
    ink, wanted = 255 - pixels, 255 - np.array(colour)
    depth = ink @ wanted / (wanted @ wanted)
    fits = (depth > 0.5) & (np.linalg.norm(ink - depth[..., None] * wanted, axis=2) < 12)
    return np.argwhere(fits)[:, ::-1] + [canvas.bounding_box()[axis] for axis in "xy"]


def saved(page, label, within=".view"):
    with page.expect_download() as download:
        page.locator(within).get_by_role("button", name=label, exact=True).click()
    return download.value.path()


def test_the_state_map(app, open_page):
    table = planted.tokens().replace({"piece": {"june": HOSTILE}})
    run = planted.run(table)
    page, calls = opened(open_page, f"{app}/state_map?colour=function&state={STATE['the']}")
    before, tooltip = len(calls), page.locator(".view .tooltip")

    next(dots(page, f"(?s)State {STATE['month']} .*left in {HOSTILE[:8]}"))
    expect(tooltip.locator("mark")).to_have_text(HOSTILE)
    page.mouse.wheel(0, -1100)
    page.wait_for_url("**zoom=**")
    expect(name(page, "october")).to_be_visible()  # tokens show their words from near by
    for a, b in combinations(boxes(page, ".names text"), 2):
        sides = (("x", "width"), ("y", "height"))
        assert any(a[at] + a[s] <= b[at] + 3 or b[at] + b[s] <= a[at] + 3 for at, s in sides)
    point, _ = next(dots(page, f"State {STATE['month']} "))
    page.mouse.down()
    page.mouse.move(point[0] + 30, point[1], steps=2)
    page.mouse.up()
    assert len(calls) == before and not page.locator("img[src=x]").count()

    page.mouse.click(point[0] + 30, point[1])
    shown(page, f"State {STATE['month']}:")
    settle(page)
    assert cells(page)[:2] == [HOSTILE, str((table["piece"] == HOSTILE).sum())]
    zoom = query(page)["zoom"]
    page.reload()
    settle(page)
    assert query(page)["zoom"] == zoom
    assert 0 < int(page.locator(".view[data-seen]").get_attribute("data-seen")) < 200
    drawing = ElementTree.parse(saved(page, "SVG")).getroot()
    assert HOSTILE in drawing.itertext() and run.id in "".join(drawing.itertext())
    assert Image.open(saved(page, "PNG")).width == 2 * int(drawing.get("width"))

    press(page, "Fit")
    expect(name(page, "the")).to_be_visible()
    lasso(page, middle(name(page, HOSTILE)) + np.array([0, 20]), 65)  # its name lies above it
    shown(page, "60 tokens in 1 state")
    assert cells(page, 2)[:2] == ["upos", "PROPN"] and not len(painted(page, ORANGE))
    held = pd.read_csv(saved(page, "CSV", "body"))
    assert held["piece"].tolist() == table.loc[table["role"] == "month", "piece"].tolist()

    click_row(page, 0)
    shown(page, f"State {STATE['month']}:")
    shown(page, "60 tokens in 1 state")

    page.mouse.move(*middle(name(page, HOSTILE)))
    page.mouse.wheel(0, -1100)
    page.wait_for_url("**zoom=**")
    before = len(calls)
    control(page, "textbox", "Find").fill("like")
    expect(page.locator(".names text[font-weight]").get_by_text("like")).to_have_count(2)
    assert len(calls) == before
    page.keyboard.press("Enter")
    arrive(page, word="like")
    expect(page.locator(".names text[font-weight]")).to_have_text(["like", "like"])
    for left in ({"lasso"}, set()):
        press(page, "Deselect")
        page.wait_for_url(lambda _, left=left: {"state", "word", "lasso"} & {*query(page)} == left)
        settle(page)
    press(page, "Content words")
    settle(page)
    assert query(page)["only"] == "Content words"
    assert len(painted(page, BLUE)) > 500 and not len(painted(page, ORANGE))
    stage = page.locator(".stage")
    lasso(page, middle(stage), np.array([stage.bounding_box()[s] for s in SIDES]) / 2 - 3)
    content = (~run.table("pieces")["function"]).sum()
    shown(page, f"{content:,} tokens in")

    for width, least in ((900, 560), (390, 290)):
        page.set_viewport_size({"width": width, "height": 800})
        settle(page)
        until(page, lambda least=least, most=width: least < stage.bounding_box()["width"] < most)
    tools = page.locator(".tools").bounding_box()
    assert tools["y"] + tools["height"] <= stage.bounding_box()["y"]


def test_the_layers_move_and_the_selection_stays_lit(app, open_page):
    random, is_cat = np.random.default_rng(0), np.arange(300) < 200
    apart = [random.normal(size=(300, 4)) + np.outer(is_cat, [gap, 0, 0, 0]) for gap in (0, 5, 30)]
    run = ls.import_arrays(apart, pd.DataFrame({"label": np.where(is_cat, "cat", HOSTILE)}))
    page, calls = opened(open_page, f"{app}/layers?layer=2&map=pca")
    odd = middle(name(page, HOSTILE))
    lasso(page, painted(page, ORANGE).mean(0), 90)
    shown(page, "100 items selected")
    assert cells(page, 1)[:2] == [HOSTILE, "100"]
    tight, before = painted(page, ORANGE).std(0).sum(), len(calls)

    track = control(page, "slider").bounding_box()
    page.mouse.move(track["x"] + track["width"] - 8, track["y"] + 8)
    page.mouse.down()
    page.mouse.move(track["x"], track["y"] + 8, steps=8)
    expect(page.locator(".player output")).to_have_text(f"Layer 0ID {run.curves['id'][0]:.1f}")
    assert painted(page, ORANGE).std(0).sum() > 3 * tight and not len(painted(page, BLUE))
    assert len(calls) == before and not name(page, HOSTILE).count()
    page.mouse.up()
    arrive(page, layer="0")
    shown(page, f"ID {run.curves['id'][0]:.2f} from")

    press(page, "Play")
    arrive(page, layer="2")
    expect(page.locator(".view .heading")).to_contain_text(["PCA of layer 2"])
    np.testing.assert_allclose(middle(name(page, HOSTILE)), odd, atol=1)

    layer_map(run, "all")  # every dot moves
    page.goto(page.url.replace("map=pca", "map=tsne"))
    expect(page.locator(".view .heading")).to_contain_text(["t-SNE"])
    settle(page)
    click_row(page, 0)
    arrive(page, item="200")
    assert (
        pd.read_csv(saved(page, "CSV", ".st-key-beside-map"))["label"].tolist() == [HOSTILE] * 100
    )


def test_the_state_map_follows_the_slider_without_the_server(gallery, app, open_page):
    layers = ls.load(IDS["GPT-2 at three layers"]).by_layer
    page, calls = opened(open_page, f"{app}/state_map?states={layers[10].id}&only=VERB")
    page.wait_for_selector('[data-missing="0"]', state="attached")
    settle(page)
    picture, before = page.locator(".view[data-seen] .stage"), len(calls)

    track = control(page, "slider").bounding_box()
    page.mouse.move(track["x"] + track["width"] - 8, track["y"] + 8)
    page.mouse.down()
    for layer, share in ((6, 0.5), (10, 1), (2, 0)):
        page.mouse.move(track["x"] + share * track["width"], track["y"] + 8)
        expect(page.locator(".view .heading")).to_contain_text([f"layer {layer}"])
    assert len(calls) == before
    ahead = picture.locator("canvas").evaluate("canvas => canvas.toDataURL()")
    page.mouse.up()
    arrive(page, states=layers[2].id)
    assert picture.locator("canvas").evaluate("canvas => canvas.toDataURL()") == ahead

    control(page, "textbox", "Find").fill("the")
    page.keyboard.press("Enter")
    arrive(page, word="the")
    page.mouse.move(track["x"] + 8, track["y"] + 8)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] / 2, track["y"] + 8)
    expect(page.locator(".view .heading")).to_contain_text(["layer 6"])
    assert not page.locator(".names text[font-weight]").count(), "no verb is 'the'"
    page.mouse.up()


def test_every_dot_shows_and_answers_as_itself_among_captions(app, open_page):
    texts = pd.DataFrame({"text": [f"A long sentence, which is number {n}" for n in range(300)]})
    vectors = np.random.default_rng(0).normal(size=(300, 2))
    run = ls.import_arrays([vectors], texts.assign(label=np.where(vectors[:, 0] > 0, "a", "b")))
    page, held = open_page("about:blank"), []
    page.route("**/main.js", lambda route: held.append(route))
    page.goto(f"{app}/layers?map=pca")
    expect(page.locator(".ls-loading")).to_be_visible()
    until(page, lambda: held)[0].continue_()
    settle(page)
    expect(page.locator(".ls-loading")).to_be_hidden()

    box, places = page.locator(".stage").bounding_box(), atlas_of(run).places[0]
    size, reach = np.array([box[side] for side in SIDES]), abs(places).max(0)
    pixels = (
        middle(page.locator(".stage")) + places * [1, -1] * ((size - [48, 40]) / reach).min() / 2
    )
    said = [tip.split("\n")[-1] for tip in tooltips(page, pixels.tolist())]
    assert said == texts["text"].tolist()
    captions = boxes(page, ".names text:not([font-weight])")
    assert len(captions) > 10
    for each in captions:
        offsets = pixels - [each["x"], each["y"]]
        assert not ((offsets > 0) & (offsets < [each[side] for side in SIDES])).all(1).any()


def test_an_image_shows_itself(runs, app, open_page):
    run = runs["images"]
    page, _ = opened(open_page, f"{app}/layers?run={run.id}")
    picture = page.locator(".names image").first
    page.mouse.move(*middle(picture))
    tooltip = page.locator(".view .tooltip")
    row = run.items()["id"].tolist().index(tooltip.locator("div").first.inner_text())
    assert tooltip.locator("img").get_attribute("src") == thumbnails(run, [row])[0]


def test_walking_the_graph_and_sharing_the_link(app, open_page):
    run = planted.run(planted.tokens().replace({"piece": {"june": HOSTILE}}))
    page, _ = opened(open_page, f"{app}/transitions?scope=around&state={STATE['left']}")

    def click(selector):
        page.locator(selector).first.click()
        settle(page)

    click(f"[data-state='{STATE['in']}']")
    assert middle(page.locator(f"[data-state='{STATE['left']}']"))[0] < 600
    click(f"[data-edge='{STATE['in']}-{STATE['month']}'] text")
    assert cells(page)[0] == f"in {HOSTILE}"
    click(f"[data-state='{STATE['month']}']")
    expect(page.locator(".step")).to_have_text(["left", "in", HOSTILE])
    expect(page.locator(".ls-line mark").first).to_have_text(f"left in {HOSTILE}")
    assert "edge" not in query(page) and not page.locator("img[src=x]").count()
    link, listed = page.url, cells(page)

    click("button:has-text('Top states')")
    click_row(page, 0, table=-1)  # a hub, far down the page
    expect(page.locator(".centre")).to_be_in_viewport()
    assert int(query(page)["state"]) == run.states().nlargest(1, "neighbours")["state"].item()

    click("button:has-text('Constructions')")
    page.locator(".pill").first.press("Enter")
    settle(page)
    first = run.constructions(wordy=True)["states"][0]
    assert query(page)["walk"] == ",".join(map(str, first))

    with serving(*STREAMLIT, cwd=run.workspace.root) as server:
        sockets = psutil.Process(server.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        page = open_page(link := link.replace(app, server.url))
        settle(page)
        assert (page.url, cells(page)) == (link, listed)
        expect(page.get_by_test_id("stSidebarNav")).to_contain_text("Geometry")
        assert page.get_by_test_id("stSidebar").bounding_box()["width"] == 230
