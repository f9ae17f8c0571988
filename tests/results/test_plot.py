"""Runs drawn together: `compare`, `plot`, and the runs that belong with a profile."""

import re
import shlex
import shutil
from html import unescape

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import layerscope as ls
from layerscope.analysis.curves.steps import progression
from layerscope.charts import style
from layerscope.options import ProfileOptions, flag
from layerscope.results import related
from layerscope.results.comparison import CONTROLS, varied_label
from layerscope.results.profile import items, matrices, neighbours
from layerscope.results.share.figure import Figure, overlay
from layerscope.results.share.pictures import picture
from layerscope.store.folder import write_folder
from tests.support import corpus
from tests.support.shipped import IDS

ESM2 = [IDS[f"ESM-2 {size} on SCOPe"] for size in ("8M", "35M")]


def words(svg):
    return re.findall(r">([^<]+)</text>", svg)


def points(svg):
    """What the picture's own marks say of themselves: run, layer and value."""
    marks = re.findall(r'aria-label="([^"]*)"[^>]*aria-roledescription="(?:point|rect mark)"', svg)
    return pd.DataFrame(dict(part.split(": ", 1) for part in mark.split("; ")) for mark in marks)


def test_plot_draws_the_runs_numbers_and_prints_their_caption(cli, gallery, tmp_path):
    out = tmp_path / "figure.svg"
    said = cli("plot", *ESM2, "-y", "id", "-y", "overlap_label", "-k", 5, "-o", out, "--json").json
    svg, run = out.read_text(), ls.load(ESM2[1])
    own = points(svg).query("run == 'ESM-2 35M'")
    for title, column in (("ID (TwoNN)", "id"), ("Label overlap", "overlap_label")):
        drawn = own[title].dropna().astype(float).tolist()
        assert drawn == pytest.approx(run.curves_at(5)[column].tolist(), abs=1e-6)
    assert {"(a)", "(b)", "chance", "ESM-2 8M", "ESM-2 35M"} <= set(words(svg))
    facts = ("2,990 items", "k = 5", "mean pooling", run.record.model.revision[:8], "95% interval")
    assert all(fact in said["caption"] for fact in facts) and said["notes"] == []


@pytest.mark.parametrize(("width", "measures"), [(3.3, 1), (7, 3)])
def test_a_figure_has_the_width_asked_for_and_a_pdf_holds_its_fonts(gallery, width, measures):
    y = ["id", "overlap_label", "overlap_next"][:measures]
    chart = ls.compare(ESM2, y, **({"width": width} if measures > 1 else {}))
    pdf = picture(chart, "pdf")
    box = re.search(rb"/MediaBox \[0 0 ([\d.]+)", pdf)
    assert float(box[1]) == pytest.approx(72 * width, abs=3)
    assert re.search(rb"/FontFile\d", pdf) and b"/Subtype /Image" not in pdf


def test_an_id_without_an_interval_has_its_drift_as_a_band(gallery):
    new = ls.load(ESM2[0])  # stored below as the first release did
    tables = {name: new.folder.table(name) for name in new.folder.names()}
    tables["layers"] = tables["layers"].drop(columns=["id_low", "id_high"], errors="ignore")
    arrays = {"layer_views": new.folder.arrays("layer_views")}
    write_folder(new.workspace.run_path(new.id), new.record, tables, arrays)
    panel, curves = overlay(ESM2[0]).panel("id"), ls.load(ESM2[0]).curves
    assert (panel.values["high"] - curves["id"]).tolist() == pytest.approx(curves["id_error"])
    assert "drift" in panel.key() and "95%" not in panel.key() and curves["id_high"].isna().all()


def test_a_png_has_300_dots_to_the_inch(cli, gallery, tmp_path):
    result = cli("plot", ESM2[0], "-o", tmp_path / "figure.PNG")
    assert Image.open(tmp_path / "figure.PNG").width == pytest.approx(990, abs=12)
    assert ESM2[0] in result.stdout


def test_published_curves_stand_only_beside_what_they_match(gallery):
    chart = ls.compare(ESM2[1], ["id", "overlap_label"], k=5, published=True)
    crosses = points(picture(chart, "svg").decode()).query("run == 'Valeriani et al. 2023'")
    assert len(crosses) == 13 and crosses["Label overlap"].isna().all()
    assert "k = 10" in chart.usermeta["notes"][0]
    text = ls.compare("GPT-2 on Penn Treebank", published=True)
    assert len(text.usermeta["notes"]) == 1 and "Valeriani" not in text.description
    drawn = overlay(ESM2[0])
    drawn.table["model"] = "pythia-160m"
    (cheng,) = drawn.published("id_gride")
    assert cheng.points().set_index("layer")["value"].idxmax() == 12


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([ESM2[0], "-o", "x.jpg"], ".pdf, .svg or .png"),
        ([ESM2[0], "-y", "idd"], "overlap_label"),
        ([ESM2[0], "-k", 7], "no k = 7"),
        ([ESM2[0], "--label", "colour"], "superfamily"),
        ([ESM2[0], "--width", 0], "inches"),
        ([IDS["GPT-2 on Penn Treebank"], "-y", "overlap_label"], "--label"),
        ([IDS["BERT on 20 Newsgroups, last layer"]], "holds states"),
    ],
)
def test_plot_refuses_with_a_remedy(cli, gallery, tmp_path, monkeypatch, words, said):
    monkeypatch.chdir(tmp_path)
    result = cli("plot", *words)
    assert result.returncode == 2 and said in result.stderr and not list(tmp_path.glob("*.*"))


def test_unlike_runs_get_a_note(gallery):
    notes = ls.compare([ESM2[0], IDS["GPT-2 on Penn Treebank"]], "overlap_label").usermeta["notes"]
    assert "ptb-1500; scope-remote" in notes[0] and "GPT-2" in notes[1]


def test_an_option_that_changes_the_numbers_is_named_and_no_other():
    x = np.random.default_rng(0).normal(size=(2, 60, 5))
    plain = ls.import_arrays(x)
    for option, value in {"queries": 30, "kept_fraction": 0.7, "seed": 1, "k": 5}.items():
        (note,) = overlay([plain, ls.import_arrays(x, **{option: value})]).warnings()
        assert re.findall(r" (-[-\w]+) \(", note) == [flag(option)] and str(value) in note
    assert not overlay([plain, ls.import_arrays(x[:, :, :4], device="cpu", name="b")]).warnings()


def test_a_legend_names_a_file_without_its_folder():
    assert varied_label({"labels_from": "/home/me/a.csv", "k": 5}) == "labels from a.csv, k 5"
    assert varied_label({"tags_from": ["/home/me/ss.fa"]}) == "tags from ss.fa"


def test_any_character_in_a_name_can_be_drawn(tmp_path):
    odd = "a\x1b[31m\x00\x0b\n\r\u2028\uffff\"'\\x1b\\"
    table = pd.DataFrame({odd: ["x", "y"] * 20, odd + "n": range(40)})
    file = tmp_path / (odd.replace("\0", "") + ".npy")  # a run is named after its file
    np.save(file, np.random.default_rng(0).normal(size=(2, 40, 5)))
    run = ls.import_arrays(file, table, label=odd, property=odd + "n")
    chart = ls.compare(run, ["overlap_label", "properties"])
    chart.save(tmp_path / "by-altair.svg")
    matrix = matrices.view(matrices.cka(run, run), "cka", run, run, odd).chart()
    for drawn in (chart, ls.compare(run, heat_map=True), matrix):
        assert picture(drawn, "pdf", odd).startswith(b"%PDF")
        assert any("a␛[31m" in text for text in words(picture(drawn, "svg").decode()))


@pytest.mark.parametrize(
    ("option", "values", "order"),
    [
        ("revision", ["step8000", "main", "step512"], [2, 0, 1]),
        ("model", ["out/checkpoint-100", "out/checkpoint-20"], [1, 0]),
        ("model", ["esm2-3b", "esm2-650m", "esm2-8m"], [2, 1, 0]),
        ("window", [20, 5], [1, 0]),
        ("model", ["gpt2", "t5-small"], None),
        ("seed", [0, 1], None),
        ("pool", ["mean", "last"], None),
    ],
)
def test_which_series_are_progressions(option, values, order):
    assert progression([{option: value, "k": 5} for value in values]) == order
    assert progression([{option: value, "k": k} for k, value in enumerate(values)]) is None


def test_a_progression_darkens_step_by_step_and_has_a_heat_map(cli, tiny, files, tmp_path):
    series = ls.profile(tiny("bert"), files / "toy.csv", each={"max_tokens": [12, 4, 6]})
    drawn = overlay(series)
    assert list(drawn.colours) == ["max tokens 4", "max tokens 6", "max tokens 12"]
    assert "--max-tokens (12; 4; 6)" in drawn.warnings()[0]
    greys = [np.dot(list(bytes.fromhex(c[1:])), [0.3, 0.59, 0.11]) for c in drawn.colours.values()]
    assert (np.diff(greys) < -40).all()
    command = Figure(drawn, [drawn.panel("overlap_next")], heat=True).command()
    assert series.id in command
    assert not cli(*command[1:-1], tmp_path / "heat.svg").returncode, shlex.join(command)
    cells = points((tmp_path / "heat.svg").read_text()).query("run == 'max tokens 4'")
    found = cells["Overlap with next layer"].astype(float).tolist()
    assert found == pytest.approx(series.runs[1].curves["overlap_next"].dropna().tolist())


def test_controls_are_found_grey_and_like_for_like(runs, tiny, files):
    run = runs["bert"]
    ls.profile(tiny("bert"), files / "toy.csv", shuffle=True, pool="cls")  # of another run
    assert related.controls(run) == {"shuffle": None, "untrained": None}
    model, data, options = related.inputs(run, ProfileOptions)
    made = {name: ls.profile(model, data, **options, **{name: True}) for name in CONTROLS}
    assert {n: found.id for n, found in related.controls(run).items()} == {
        name: control.id for name, control in made.items()
    }
    drawn = overlay([*made.values(), run])
    assert [colour == style.GREY for colour in drawn.colours.values()] == [False, True, True]
    assert drawn.warnings() == [] and "shuffled" in Figure(drawn, [drawn.panel("id")]).caption()
    assert list(related.controls(runs["images"])) == ["untrained"]
    with pytest.raises(ls.InputError, match=r"data.*not found"):
        related.inputs(runs["unlabelled"], ProfileOptions)


def test_a_word_profile_knows_the_states_of_its_layers(runs, tiny, files, tmp_path):
    moved, namesake = (
        shutil.copy(files / "toy.conllu", tmp_path / "b.conllu"),
        tmp_path / "toy.conllu",
    )
    namesake.write_text(moved.read_text().replace("otter", "heron"))
    run = ls.profile(tiny("bert"), moved, unit="word", limit=50)
    found = {layer: states.id for layer, states in related.states_by_layer(run).items()}
    assert found == {0: runs["first"].id, 3: runs["last"].id}
    assert related.states_by_layer(runs["gpt2"]) == {}
    assert related.states_by_layer(ls.profile(tiny("bert"), namesake, unit="word", limit=50)) == {}
    assert related.profile_of(runs["last"]).id == run.id


def test_a_word_is_shown_in_its_sentence(tiny):
    sentences = corpus.sentences(60)
    run = ls.profile(tiny("bert"), sentences, unit="word", limit=200)
    rows = items.find(run, "Otter")
    assert set(items.shown(run, rows)["word"].str.lower()) == {"otter"}
    for text, start, end in items.in_context(run, rows):
        assert text in sentences and text[start:end].lower() == "otter"
    near = run.table("labels")["word"].iloc[neighbours.of_item(run, rows[0], 0)]
    same = neighbours.through_depth(run, rows[0])["same_word"][0]
    assert same == f"{(near == 'otter').sum()} of 10"


def test_a_picture_has_the_phases_and_the_warning_of_its_page(gallery):
    drawn = overlay([ESM2[1], "GPT-2 on Penn Treebank"])
    alone = Figure(drawn, [drawn.panel("id", lead=ESM2[1])])
    svg = picture(alone.chart(), "svg", alone.caption()).decode()
    words = unescape(" ".join(re.findall(r">([^<]+)<", svg)))
    assert ">peak<" in svg and ">plateau<" in svg
    assert drawn.warnings()[0].replace(" ", "") in words.replace(" ", "")  # wherever it wraps


def test_every_colour_of_a_line_shows_on_a_dark_page():
    def luminance(colour):  # as WCAG defines it
        parts = np.array(list(bytes.fromhex(colour[1:]))) / 255
        linear = np.where(parts < 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722]

    darkest = min(map(luminance, [*style.ramp(9), *style.PALETTE]))
    assert (darkest + 0.05) / (luminance("#0E1117") + 0.05) >= 3
