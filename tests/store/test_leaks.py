"""What is made to be sent away holds no item's text, no path, and no column that nobody named."""

import io
import json
import re
import shutil
import zipfile

import pandas as pd
import pytest
import transformers

import layerscope as ls
from layerscope.results import library
from layerscope.results.share import captions, export
from layerscope.results.share.methods import methods
from layerscope.results.share.report import report
from tests.store import planted
from tests.store.conftest import RELEASE
from tests.support import corpus, reports


@pytest.fixture(scope="module", params=["today", "8bcaeaf"])
def place(request, tmp_path_factory):
    """A workspace with runs of every kind, all made from marked inputs."""
    folder = tmp_path_factory.mktemp("planted")
    if request.param == "8bcaeaf":
        shutil.unpack_archive(RELEASE, folder, filter="data")
        return folder / "workspace"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAYERSCOPE_WORKSPACE", str(folder / "workspace"))
        planted.compute(folder)
        bert = folder / "zqxfolder" / "bert"
        loaded = [
            each.from_pretrained(bert)
            for each in (transformers.AutoModel, transformers.AutoTokenizer)
        ]
        ls.profile(loaded, planted.sentences(30))
    return folder / "workspace"


def decoded(bundle):
    """Each file of an export, as text."""
    archive, texts = zipfile.ZipFile(io.BytesIO(bundle)), {}
    for name in archive.namelist():
        content = archive.read(name)
        if name.endswith(".parquet"):
            content += pd.read_parquet(io.BytesIO(content)).to_csv().encode()
        texts[name] = name + content.decode(errors="replace")
    return texts


def leaks(texts):
    places = {name: text.lower().find(planted.MARKER) for name, text in texts.items()}
    return {name: texts[name][max(at - 60, 0) : at + 40] for name, at in places.items() if at >= 0}


def test_no_marker_leaves(place):
    entries, faults = library.entries(place)
    assert len(entries) > 9 and not faults
    for entry in entries:
        assert leaks(decoded(export.bundle(entry)))
        sent = decoded(export.bundle(entry, slim=True))
        sent["figure"] = (
            json.dumps(entry.chart().to_dict()) if entry.runs[0].kind == "profile" else ""
        )
        sent["caption"] = captions.caption(entry.runs, {})
        sent["methods"] = " ".join(map(methods, entry.runs))
        assert not leaks(sent), entry.name


@pytest.mark.parametrize(
    ("place", "names"),
    [("today", ["profile", "words", "validations"]), ("8bcaeaf", ["images", "import", "layers"])],
    indirect=["place"],
    scope="module",
)
def test_no_marker_is_in_a_report(place, names):
    held = reports.text(report([ls.load(name, place) for name in names]))
    assert '"cat"' in held and not leaks({"report": held})


@pytest.mark.parametrize("place", ["today"], indirect=True)
def test_a_report_with_text_adds_no_path_and_no_other_column(place):
    entries = [ls.load(name, place) for name in ("profile", "listed images", "states")]
    held = reports.text(report(entries, with_text=True))
    assert "data:image/jpeg" in held
    found = set(re.findall(r"zqx[a-z]*", re.sub(r"base64,[\w+/=]*?(?=data:|\")", "", held)))
    assert found == {"zqx", "zqxthrice", "zqxagain", "zqxgarbled"} and "@example" not in held
    assert ".png" not in held


@pytest.fixture
def sent(place, cli, tmp_path):
    def both(name):
        cli("export", name, tmp_path / "slim.zip", "--slim", "--workspace", place)
        cli("import", tmp_path / "slim.zip")
        return ls.load(name, place), ls.load(name)

    return both


@pytest.mark.parametrize("name", ["profile", "words", "images", "states"])
def test_a_slim_copy_gives_the_same_numbers(sent, name):
    whole, slim = sent(name)
    assert slim.summary() | {"notes": []} == whole.summary() | {"notes": []}
    assert len(slim.notes) == len(whole.notes)
    with pytest.raises(ls.InputError, match=r"layerscope (profile|states) "):
        slim.table("pieces" if name == "states" else "content")


def test_it_keeps_the_label_and_the_named_columns(sent):
    whole, slim = sent("profile")
    assert slim.table("labels").equals(whole.table("labels")[["label", "site", "weight"]])


def test_it_keeps_the_pairs_of_three_distinct_sentences(sent):
    whole, slim = sent("states")
    texts, found = whole.table("sentences")["text"], {}
    for number, own in whole.table("pieces").groupby("sentence"):
        states, pieces = own["state"].tolist(), own["piece"].tolist()
        for pair in zip(states, states[1:], pieces, pieces[1:], strict=False):
            found.setdefault(pair, set()).add(texts[number])
    kept = slim.table("bigrams")[["source", "target", "first", "second"]]
    assert (
        {*map(tuple, kept.to_numpy())} == {pair for pair in found if len(found[pair]) >= 3} != set()
    )


def test_ids_stay_if_their_column_was_named(tiny, cli, tmp_path):
    table = pd.DataFrame({"id": [f"d{n}" for n in range(25)], "text": corpus.sentences(25)})
    run = ls.profile(tiny("bert"), table, id_column="id")
    cli("export", run.id, tmp_path / "slim.zip", "--slim")
    cli("import", tmp_path / "slim.zip", "--workspace", tmp_path / "laptop")
    assert ls.load(run.id, tmp_path / "laptop").items()["id"].tolist() == table["id"].tolist()
