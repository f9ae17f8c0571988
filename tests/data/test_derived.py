"""What is made from a corpus once it is read: shuffles, numbers, tags and samples of words."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from layerscope import InputError
from layerscope.data.dataset import Dataset
from layerscope.data.numeric import as_numbers
from layerscope.data.shuffle import shuffled
from layerscope.data.tags import with_tags
from layerscope.data.words import sample_words
from layerscope.options import ReadOptions
from layerscope.pipelines.inputs.check import checked

TAGGED = "".join(f"The\tDET\notter{n}\tNOUN\nswims\tVERB\nfar\t_\n\n" for n in range(30))
FASTA = ">sp|P1|A\nMKWL\n>P2\nMEDQRS\n>P3\nMW\n"


@given(st.lists(st.text("ab, \n", min_size=1).filter(str.strip), min_size=1), st.integers(0, 9))
def test_a_shuffle_keeps_the_words_of_each_item(texts, seed):
    dataset = checked(texts, kind="text")
    for old, new in zip(dataset.items, shuffled(dataset, seed).items, strict=True):
        assert (sorted(new.split()), len(new)) == (sorted(old.split()), len(old))


def test_a_shuffle_is_uniform_and_depends_on_item_and_seed_only():
    one = Dataset("protein", ["MKW"], ["1"])
    orders = Counter(shuffled(one, seed).items[0] for seed in range(600))
    assert len(orders) == 6 and min(orders.values()) > 60
    two = Dataset("protein", ["MEDQRSTAYH", "MKWLHPNVGF"], ["1", "2"])
    assert shuffled(two, 3).items[1:] == shuffled(two.select([1]), 3).items != two.items[1:]


def test_tags_move_with_their_words(read):
    corpus = read("t.conll", TAGGED)
    moved = shuffled(corpus, 0)
    assert moved.content_hash() != corpus.content_hash()
    for item, words in zip(moved.items, moved.words, strict=True):
        pairs = {item[a:b][:3]: t for (a, b), t in zip(words.spans, words.tags["tag"], strict=True)}
        assert pairs == {"The": "DET", "ott": "NOUN", "swi": "VERB", "far": ""}


def test_numbers_may_be_missing_but_not_words():
    found = as_numbers(["1.5", None, "NA", "\u22122e3", ".5"], "tm", "abcde")
    np.testing.assert_array_equal(found, [1.5, np.nan, np.nan, -2000, 0.5])
    for bad in ("1,5", "inf", "1e999", "12 kDa", "1_0"):
        with pytest.raises(InputError, match=f"item 'c' has '{bad}'"):
            as_numbers(["1", "2", bad], "tm", "abc")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.fa", ">P2\n--hH\nEE\n>P1\nCHHC\n>P9\nC\n"),
        ("t.csv", "id,ss,other\nP2,--hHEE,x\nP1,CHHC,y\n"),
        ("t.tsv", "entry\tdssp\nP2\t- - h H E E\nsp|P1|A\tC,H,H,C\n"),
        ("t.csv", "sequence,dssp\nMEDQRS,--hHEE\nMKWL,CHHC\n"),
    ],
)
def test_tags_join_on_id(read, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    tagged = with_tags(read("p.fa", FASTA), [f"ss={tmp_path / name}"], ReadOptions(), tmp_path)
    assert [words.tags["ss"] for words in tagged.words] == [[*"CHHC"], [*"--hHEE"], ["", ""]]
    assert [("'ss'" in note, " 1 item" in note) for note in tagged.notes] == [(True, True)]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (">P2\nHHHEE\n", "'P2' has 6 residues or words, and 5 'ss' tags"),
        (">Q1\nHH\n", "No id of the 'ss' tags"),
        (">P3\nHH\n>P3\nEE\n", "two records for 'P3'"),
    ],
)
def test_tags_that_do_not_fit_are_refused_by_id(read, tmp_path, content, said):
    (tmp_path / "t.fa").write_text(content)
    with pytest.raises(InputError, match=said):
        with_tags(read("p.fa", FASTA), [f"ss={tmp_path / 't.fa'}"], ReadOptions(), tmp_path)


def test_real_secondary_structure_from_files_that_add_up(shared, tmp_path):
    folder = shared / "data/secondary-structure"
    sources = [f"ss3={folder / name}.ss3.fa.gz" for name in ("cb513", "ts115")]
    tagged = with_tags(checked(folder / "ts115.fa.gz"), sources, ReadOptions(), tmp_path)
    tags = Counter(tag for words in tagged.words for tag in words.tags["ss3"])
    assert (set(tags), tags.total()) == (set("CEH"), 29_704)


@pytest.mark.parametrize("options", [{}, {"limit": 50}, {"limit": 50, "min_class_size": 12}])
def test_sampled_words_point_into_their_sentences(read, options):
    sample = sample_words(read("t.conll", TAGGED), ReadOptions(**options))
    items = sample.items
    assert len(set(items.ids)) == len(items) == len(sample.place) <= options.get("limit", 120)
    assert set(sample.sentence) == set(range(len(sample.sentences)))
    for row, (sentence, place) in enumerate(zip(sample.sentence, sample.place, strict=True)):
        words = sample.sentences.items[sentence].split()
        assert items.columns["word"][row] == words[place].lower()
        assert items.columns["position"][row] == str(place + 1)
        assert items.columns[items.label][row] == ["DET", "NOUN", "VERB", None][place]
        words[place] = f"\u27e6{words[place]}\u27e7"
        assert items.items[row] == " ".join(words)
