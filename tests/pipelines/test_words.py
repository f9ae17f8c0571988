"""Profiles of words in context, and the shuffled control."""

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

import layerscope as ls
from layerscope.results.profile import curves
from layerscope.results.share.methods import methods
from tests.support import corpus


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_a_word_is_the_mean_of_its_pieces_in_the_whole_sentence(tiny, family):
    sentences = [text.replace("old", "unheardof") for text in corpus.sentences(40)]
    run = ls.profile(tiny(family), sentences, unit="word", limit=120, tap="output")
    model, tokenizer = (kind.from_pretrained(tiny(family)) for kind in (AutoModel, AutoTokenizer))
    sizes = set()
    for id, vector in zip(run.items()["id"], run.embeddings(2), strict=True):
        row, place = (int(part) - 1 for part in id.split(":"))
        words, inputs = sentences[row].split(), tokenizer(sentences[row], return_tensors="pt")
        start = sum(len(word) + 1 for word in words[:place])
        pieces = sorted({inputs.char_to_token(start + n) for n in range(len(words[place]))})
        with torch.no_grad():
            hidden = model(**inputs, output_hidden_states=True).hidden_states[2][0]
        np.testing.assert_allclose(vector, hidden[pieces].mean(0), atol=1e-5)
        sizes.add(len(pieces))
    assert run.record.data.items == 120 and max(sizes) > 1


def test_tags_label_the_words_and_other_words_can_be_asked_for(tiny, files):
    run = ls.profile(tiny("bert"), files / "toy.conllu", unit="word", limit=200, k=3)
    assert {"upos", "deprel", "word", "position"} <= set(
        curves.labels(run)
    ) and run.record.label == "upos"
    assert any(note.startswith("Layer 0") for note in run.notes)
    assert "200 words" in methods(run)
    others = ls.profile(
        tiny("bert"), files / "toy.conllu", unit="word", limit=200, k=3, exclude_same="word"
    )
    x, labels = run.embeddings(1).astype(float), run.table("labels")
    word, tag = labels["word"].to_numpy(), labels["upos"].to_numpy()
    distance = np.where(word[:, None] == word, np.inf, np.linalg.norm(x[:, None] - x, axis=2))
    shares = (tag[distance.argsort(kind="stable")[:, :3]] == tag[:, None]).mean(1)
    assert others.curves["overlap_label"][1] == pytest.approx(shares[word != "."].mean())

    text = corpus.sentences(1)[0]
    assert ls.search(run, [text], layer=1, k=1)["query"].nunique() == len(text.split())


def test_residues_and_words_that_are_cut_off(tiny, files):
    run = ls.profile(tiny("esm2"), files / "toy.fa", unit="word", limit=300, max_tokens=12)
    assert run.table("labels")["position"].astype(int).max() == 10
    assert (
        f"Left out {300 - run.record.data.items} words that the model cut off or ignores."
        in run.notes
    )


def test_the_shuffled_control_keeps_each_items_words(tiny, files):
    plain, mixed = (
        ls.profile(tiny("bert"), files / "toy.csv", limit=40, shuffle=s) for s in (0, 1)
    )
    before, after = ([text.split() for text in run.items()["item"]] for run in (plain, mixed))
    assert before != after and list(map(sorted, before)) == list(map(sorted, after))
    assert "shuffled" in mixed.name and "random order" in methods(mixed)


@pytest.mark.parametrize(
    ("given", "said"),
    [({"unit": "word", "pool": "cls"}, "class token"), ({"spacy": "x"}, "--unit")],
)
def test_options_of_the_other_unit_are_refused(tiny, files, given, said):
    with pytest.raises(ls.InputError, match=said):
        ls.profile(tiny("bert"), files / "toy.csv", **given)
