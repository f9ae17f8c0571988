"""What holds on every page, in a browser."""

import pandas as pd
from playwright.sync_api import expect

import layerscope as ls
from tests.support import corpus
from tests.support.browser import settle
from tests.support.pages import GEOMETRY, STATES

ODD = "$x$ ** :red[a] <img src=x> ![](x) </script>"


def test_users_text_stays_text_on_every_page_and_in_the_report(tiny, app, open_page, cli, tmp_path):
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
