"""States of a model that cuts most characters into bytes: the reader still sees whole words."""

import pandas as pd
import pytest

import layerscope as ls
from layerscope.analysis.states import counts, naming, traits, whole_words
from layerscope.pipelines.vectors.piece_tables import word_numbers
from layerscope.results.profile import items
from layerscope.results.states import grammar, sentences
from layerscope.results.states.diagram import Diagram
from layerscope.store import quotes, upgrade
from layerscope.store.slim import slim_copy
from tests.support import corpus, scripts

SMALL = {"layer": 1, "states": 12, "epochs": 1}
MIXED = [
    *scripts.CHINESE, *scripts.THAI, *scripts.HINDI, *scripts.PERSIAN, *scripts.EMOJI,
    *scripts.FRENCH, *scripts.CODE,
]  # fmt: skip


@pytest.fixture(scope="module")
def mixed(tiny, tmp_path_factory):
    return ls.induce_states(tiny("gpt2"), MIXED, workspace=tmp_path_factory.mktemp("w"), **SMALL)


def test_the_model_reads_what_was_written(mixed):
    assert mixed.table("sentences")["text"].tolist() == MIXED
    pieces = mixed.table("pieces").groupby("sentence")["piece"].sum()
    assert pieces.iloc[-1].count("↵") == 3 and "␣␣␣␣␣␣␣" in pieces.iloc[-1]
    words = mixed.table("words").groupby("sentence")["word"].agg(list)[::48].tolist()
    assert words[0] == ["学生", "昨天", "在", "学校", "。"]
    assert list(map(len, words[1:6])) == [4, 6, 5, 3, 6]


@pytest.mark.parametrize(
    ("word", "count"), [("学校", 12), ("学", 24), ("ตลาด", 12), ("है", 48), ("ह", 0), ("café", 48)]
)
def test_search_finds_every_occurrence(mixed, word, count):
    assert sentences.occurrences(mixed, word)["whole"].sum() == count
    found = mixed.uses(word)
    assert found.empty == (count == 0)
    starts = found[found["piece"] == found["piece"].head(1).sum()]
    assert starts["count"].sum() == count


def test_a_character_counts_once_and_its_parts_show_as_parts(mixed):
    sizes = mixed.table("state_words").groupby("piece")["count"].sum()
    assert sizes.filter(like="学").to_dict() == {f"学⟨{n}/3⟩": 24 for n in (1, 2, 3)}
    assert sizes["है⟨1/6⟩"] == 48
    pieces = mixed.table("pieces")
    for state in mixed.states()["state"]:
        own = pieces[(pieces["state"] == state) & pieces["piece"].str.startswith("है")]
        listed = mixed.whole_words(state).set_index("word")["count"]
        assert listed.get("है", 0) == own["sentence"].nunique()


def test_a_piece_belongs_to_the_first_word_that_it_overlaps(mixed):
    pieces, words = mixed.table("pieces"), mixed.table("words")
    pairs = pieces.reset_index().merge(words, on="sentence", suffixes=("", "_word"))
    own = pairs.query("start < end_word and end > start_word").groupby("index")["word"].first()
    found = pd.Series(words["word"].unique()).reindex(word_numbers(pieces, words))
    assert found.fillna("").tolist() == own.reindex(pieces.index, fill_value="").tolist()
    assert found.isna().any()  # indentation


def test_a_box_of_whole_words_is_not_headed_as_their_starts(mixed, monkeypatch):
    read = grammar.reading(mixed, 8)
    starting = read._replace(traits=read.traits.assign(**{traits.START: 1.0}))
    monkeypatch.setattr(grammar, "reading", lambda *_: starting)
    cut, whole = (set(Diagram(mixed, 8, folded).boxes()["heading"]) for folded in (False, True))
    assert traits.plural(traits.START) in cut - whole


def test_a_concordance_holds_whole_words(mixed):
    words = set(mixed.table("words")["word"])
    found = pd.concat(mixed.concordance(state) for state in mixed.states()["state"])
    shown = {
        row.text[row.word_start : row.word_end].lower()
        for row in found.itertuples()
        if row.text.isascii() or row.sentence < 5 * 48
    }
    assert len(shown) > 10 and {word for word in shown if word.strip()} <= words


def test_an_older_table_of_words_gains_the_same_spans(mixed):
    words = mixed.table("words")
    placed = upgrade.table(mixed.folder, "words", words.drop(columns=["start", "end"]))
    plain = words["sentence"] // 48 != 5  # a decomposed word is longer than its stored form
    assert (placed[["start", "end"]] == words[["start", "end"]])[plain].all(axis=None)


def test_function_words_need_a_language(mixed, tiny):
    assert not mixed.record.has_function_words and not mixed.table("pieces")["function"].any()
    assert any("--language" in note for note in mixed.notes)
    french = ls.induce_states(tiny("gpt2"), scripts.FRENCH, language="fr", **SMALL)
    words = french.table("words")
    function = set(words["word"][french.table("pieces")["function"].to_numpy()[words["first"]]])
    assert french.record.has_function_words and {"le", "."} <= function <= {"le", ".", "ici"}


def test_fused_words_share_their_pieces(tiny, tmp_path):
    run = ls.induce_states(tiny("gpt2"), scripts.write_fused(tmp_path / "t.conllu"), **SMALL)
    words = run.table("words")
    assert run.table("sentences")["text"][0] == "Ute geht zum Fest."
    assert len(words) == 6 * 48 and run.record.has_function_words and not run.record.is_english
    first = words.set_index("word")["first"]
    assert first["zu"].tolist() == first["dem"].tolist()


def test_proteins_go_by_their_ids(tiny, tmp_path):
    run = ls.induce_states(tiny("esm2"), corpus.write_fasta(tmp_path / "p.fa"), limit=20, **SMALL)
    chains, places = corpus.proteins(60), run.places(run.states()["state"][0])
    for (id, description), own in places.groupby(["protein", "description"]):
        assert "".join(own["residue"]) == chains[int(id[1:])] and description.endswith("domain")
    assert sentences.texts(run, f"{id} a.1").tolist() == [chains[int(id[1:])]]
    profile = ls.profile(tiny("esm2"), tmp_path / "p.fa")
    assert items.find(profile, "A.1.2.1 domain") == list(range(5, 60, 6))
    for each in (run, profile):
        slim = slim_copy(each.folder, tmp_path / "slim")
        assert not any("domain" in slim.table(name).to_csv() for name in slim.names())


def test_a_slim_copy_has_no_rare_whole_word(tiny, tmp_path):
    texts = [f"zq{number}x {text}" for number, text in enumerate(corpus.sentences(40))]
    run = ls.induce_states(tiny("gpt2"), texts, **SMALL)
    full, slim = (
        set(each.table("whole_words")[whole_words.PARTS].sum(axis=1))
        for each in (run, slim_copy(run.folder, tmp_path / "slim"))
    )
    assert "zq7x" in full and "the" in slim and not any("zq" in word for word in slim)


def test_quoted_text_restores_parts_of_characters_and_whole_words(tiny, monkeypatch):
    run = ls.induce_states(tiny("gpt2"), scripts.CHINESE, **SMALL)
    monkeypatch.setattr(quotes, "_corpus", lambda: " ".join(scripts.CHINESE))
    packed, run.record.quoted = quotes.packed(run.table, run.folder.names())

    def restored(name):
        return quotes.restored(run.record, name, packed[name].copy(), restored)

    for name in ("pieces", "words", "whole_words"):
        assert restored(name).equals(run.table(name)[restored(name).columns])


@pytest.mark.parametrize(
    ("piece", "trait"),
    [
        ("学", None), ("-校", None), ("و", None), ("ж", "letter"), ("。", "punctuation"),
        ("👍🏽", "emoji"), ("❤️", "emoji"), ("+=", "symbol"), ("↵␣", "white space"),
        ("-ция", "word ending"), ("٣", "number"), ("was", None),
    ],
)  # fmt: skip
def test_traits_follow_unicode(piece, trait):
    words = pd.DataFrame({"state": [0], "piece": [piece], "count": [9]})
    sizes = pd.Series([9])
    steps = counts.steps(pd.DataFrame({"source": [0], "target": [0], "count": [0]}), sizes)
    tags = pd.DataFrame(columns=["state", "tag", "count", "tagset"], dtype="str")
    shares = traits.trait_shares(words, sizes, steps, tags.astype({"count": int}), True, False)
    assert shares.columns[shares.iloc[0] > 0].tolist() == ([trait] if trait else [])


def test_modals_that_only_their_tag_tells_are_named_by_their_words():
    pieces = {"state": [0, 0, 1, 1], "piece": ["要", "须", "can", "to"], "count": [6, 4, 6, 4]}
    words, sizes = counts.folded(pd.DataFrame(pieces)), pd.Series([10, 10])
    own = pd.DataFrame({"modal": [0.9, 0.6], traits.ENDING: 0.0, traits.START: 0.0})
    around = {"phrase": ["as a modal"], "side": "own", "share": 0.9, "by_place": False}
    found = naming.describe(sizes, words, own, pd.DataFrame({"state": 0, **around}))["name"]
    assert found.tolist() == ["modals: 要, 须", "modals: can"]


def test_a_clitic_is_shown_with_its_host():
    texts = pd.DataFrame({"text": ["بيتها هنا.", "学校在"]})
    spans = [(0, 0, 3), (0, 3, 5), (0, 6, 9), (0, 9, 10), (1, 0, 2), (1, 2, 3)]
    words = pd.DataFrame(spans, columns=["sentence", "start", "end"])
    written = whole_words.as_written(words, texts).itertuples(index=False, name=None)
    assert list(written) == [(0, 0, 5), *spans[2:]]


def test_an_ideograph_is_named_in_its_usual_word():
    table = pd.DataFrame(
        [(0, "-国", "美", "国", "", 5), (0, "-ing", "walk", "ing", "", 5)],
        columns=["state", "piece", *whole_words.PARTS, "count"],
    )
    shown = whole_words.spelt_out(counts.folded(table), table)["shown"]
    assert shown.tolist() == ["(美)国", "-ing"]
