"""Curves, the Layer explorer and Compare, with real clicks."""

import re

import pandas as pd
from PIL import Image
from playwright.sync_api import expect

import layerscope as ls
from layerscope.results.glossary import TERMS
from tests.support import corpus
from tests.support.browser import (
    arrive,
    cells,
    click_dot,
    click_mark,
    click_row,
    go,
    press,
    query,
    settle,
    shown,
)


def test_from_a_curve_to_the_items_behind_it(runs, app, open_page):
    bert, gpt2 = runs["bert"], runs["gpt2"]
    page = open_page(f"{app}/curves?runs={bert.id},{gpt2.id}")
    settle(page)
    saved = {}
    for form in ("CSV", "PDF", "SVG", "PNG"):
        with page.expect_download() as download:
            page.get_by_role("button", name=form, exact=True).first.click()
        saved[form] = download.value.path()
    assert (
        pd.read_csv(saved["CSV"])["id"].round(6).tolist()[:4] == bert.curves["id"].round(6).tolist()
    )
    svg = " ".join(re.findall(r">([^<]+)<", saved["SVG"].read_text()))
    assert all(part in svg for part in ("ID (TwoNN)", gpt2.id, "240 items", "k = 10", "'label'"))
    assert saved["PDF"].read_bytes().startswith(b"%PDF")
    (term := page.locator(".ls-lead dfn").first).hover()
    assert TERMS["ID"] in term.evaluate("term => getComputedStyle(term, '::after').content")
    assert Image.open(saved["PNG"]).width > 900

    layer = click_mark(page, r"tiny-gpt2.*\s+layer\s+(\d)")[1]
    expect(page.locator("h2")).to_have_text(["Layer explorer"])
    settle(page)
    assert (query(page)["run"], query(page)["layer"]) == (gpt2.id, layer)
    item = int(click_dot(page, r"^(\d+)\n")[1]) - 1
    assert query(page)["item"] == str(item)
    near = gpt2.neighbours(int(layer))[item]
    assert cells(page)[2] == corpus.sentences(240)[near[0]]
    click_row(page, 1)
    assert query(page)["item"] == str(near[1])
    go(page, "Compare")
    assert query(page)["run"] == gpt2.id


def test_from_a_curve_of_words_to_the_states_of_a_layer(runs, tiny, files, app, open_page):
    words = ls.profile(tiny("bert"), files / "toy.conllu", unit="word", limit=200)
    page = open_page(f"{app}/curves?runs={words.id}&y=id")
    settle(page)
    click_mark(page, r"layer\s+3")
    expect(page.locator("h2")).to_have_text(["Word lists"])
    settle(page)
    assert query(page)["states"] == runs["last"].id
    press(page, "Curves")
    arrive(page, run=words.id, layer="3")
    click_mark(page, r"layer\s+2")
    press(page, "Compute all layers")
    shown(page, re.compile(r"layerscope states .*toy.conllu --layer all"))
