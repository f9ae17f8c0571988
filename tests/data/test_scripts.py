"""Text in any script, and code, is read as it was written."""

import gzip
import re
import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from layerscope import InputError, script
from layerscope.analysis import function_words
from layerscope.data import code
from layerscope.data.sentences import language_code, split_text
from layerscope.data.shuffle import shuffled
from layerscope.pipelines.inputs.check import checked
from tests.support import corpus, scripts


@pytest.mark.parametrize(
    "words",
    [
        "学生|昨天|在|北京|。",
        "แม่|ไป|ทะเล",
        "वह |घर |में |है|।",
        "من |می\u200cخوانم|.",
        "so |👍🏽 |🇯🇵|👩\u200d🔬 |don't |stop",  # astral characters shift no later word
        "cafe\u0301s |obj.Get|(|3.5|)",
    ],
)
def test_words_in_any_script(words):
    text = words.replace("|", "")
    assert [text[a:b] for a, b in script.words(text)] == words.replace(" ", "").split("|")


@given(st.text(st.sampled_from("ab .!?\n\t。学👍🏽é(=)")))
def test_sentences_are_slices_that_lose_nothing(text):
    found = split_text(text)
    assert all(sentence in text for sentence in found)
    assert "".join("".join(found).split()) == "".join(text.split())


def test_sentences_follow_the_language():
    text = "Ute fährt z. B. am 5. Juni nach Jena. Sie bleibt dort."
    assert len(split_text(text, language_code("DE-at"))) == 2 < len(split_text(text))
    assert split_text("他来了。我走了?好") == ["他来了。", "我走了?", "好"]
    assert split_text("Call obj.Get now. Then stop.") == ["Call obj.Get now.", "Then stop."]
    with pytest.raises(InputError, match="--language"):
        language_code("german")


def test_code_is_divided_only_when_long_and_then_between_blocks(read):
    functions = scripts.CODE[:40]
    short, long = "\n\n".join(functions[:2]), "\n\n\n".join(functions)
    assert split_text(short) == [short]
    assert len(parts := split_text(long)) > 1
    assert [block for part in parts for block in part.split("\n\n\n")] == functions
    assert read("tools.py", long).items == functions
    assert checked(["    x = f(1)\n    y = g(x)\n"]).items == ["    x = f(1)\n    y = g(x)"]
    assert not code.is_code("\n    ".join(corpus.sentences(9)))


def test_search_and_context_cut_no_grapheme():
    decomposed = unicodedata.normalize("NFD", "Un CAFÉ, un café")
    assert script.occurrences(decomposed, "café") == [(3, 8), (13, 18)]
    assert script.occurrences(decomposed, "cafe") == script.occurrences("है", "ह") == []
    assert script.context("alpha beta walking gamma delta", 15, 18, 11) == (
        "…beta walk",
        " gamma…",
    )
    assert script.context("M" * 99, 50, 51, 3) == ("…MMM", "MMM…")


def test_arrows_point_the_way_of_the_script():
    assert script.in_order(["a", "b"]) == "a → b"
    assert script.in_order(["בית", "ספר"]) == "\u2067\u2068בית\u2069 ← \u2068ספר\u2069\u2069"


def test_a_shuffle_moves_whole_words_of_a_script_without_spaces():
    (item,) = shuffled(checked(["学生昨天在北京学习音乐"]), 0).items
    assert sorted(re.findall("学生|昨天|在|北京|学习|音乐", item)) == sorted(
        ["学生", "昨天", "在", "北京", "学习", "音乐"]
    )


@pytest.mark.parametrize("comment", ["", "# text = Ute ist zum Fest.\n", "# text = other words\n"])
def test_a_treebank_without_a_fitting_text_follows_its_spaces(read, comment):
    dataset = read("t.conllu", comment + scripts.fused("Ute", "ist", "Fest"))
    (item,), (words,) = dataset.items, dataset.words
    assert item == "Ute ist zum Fest."
    assert [item[a:b] for a, b in words.spans] == ["Ute", "ist", "zum", "zum", "Fest", "."]
    assert [words.form(item, place) for place in (2, 3)] == ["zu", "dem"]
    assert any("# text" in note for note in dataset.notes) == ("other" in comment)


@pytest.mark.parametrize(
    ("name", "precision", "recall"),
    [
        ("en_ewt", 0.9, 0.9),
        ("de_pud", 0.9, 0.9),
        ("fr_gsd", 0.85, 0.9),
        ("ar_pud", 0.85, 0.6),
        ("zh_pud", 0.7, 0.6),
    ],
)
def test_public_treebanks_and_their_function_words(shared, name, precision, recall):
    path = shared / f"data/ud/{name}-ud-test.conllu.gz"
    dataset = checked(path)
    assert dataset.items == re.findall(
        "(?m)^# text = (.*)", gzip.decompress(path.read_bytes()).decode()
    )
    rows = [
        (each.form(item, place).lower(), tag)
        for item, each in zip(dataset.items, dataset.words, strict=True)
        for place, tag in enumerate(each.tags["upos"])
    ]
    words = pd.DataFrame(
        [row for row in rows if any(map(str.isalpha, row[0]))], columns=["word", "tag"]
    )
    assert (function_words.is_function(words) is None) == (name != "en_ewt")
    listed = function_words.is_function(words, language=name[:2])
    closed = words["tag"].isin(function_words.FUNCTION_TAGS)
    assert closed[listed].mean() > precision and listed[closed].mean() > recall


def test_proteins_keep_their_descriptions_and_may_hold_a_mask(read):
    assert read("p.fa", ">a first one\nMKTW\n>b\nMKTY\n").descriptions == ["first one", ""]
    masked = checked([f"{chain[:5]}<mask>{chain[6:]}" for chain in corpus.proteins(12)])
    assert masked.kind == "protein"
    assert masked.items == [f"{chain[:5]}X{chain[6:]}" for chain in corpus.proteins(12)]
