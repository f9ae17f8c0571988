"""A run's figures, against the same worked out directly from the model's own vectors."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from sklearn.metrics import adjusted_mutual_info_score
from torch.nn.functional import cosine_similarity, cross_entropy

import layerscope as ls
from layerscope.analysis.states.quality import word_lists
from layerscope.data.dataset import Dataset
from layerscope.data.sentences import plain_words
from layerscope.options import ReuseOptions
from layerscope.pipelines.runs.reuse import model_of
from layerscope.pipelines.states.ground import decode_corpus
from layerscope.results import scorecard
from tests.support import corpus


@pytest.fixture(scope="module")
def speaker(tiny, tmp_path_factory):
    """A small GPT-2 that has learnt the toy grammar, so that it has a loss to lose."""
    folder = tmp_path_factory.mktemp("speaker")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny("gpt2"))
    model = transformers.GPT2LMHeadModel.from_pretrained(tiny("gpt2"))
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    ids = torch.tensor([each[:6] for each in tokenizer(corpus.sentences(64))["input_ids"]])
    for _ in range(40):
        model(ids, labels=ids).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder), model, tokenizer


@torch.no_grad()
def direct(run, model, tokenizer):
    """Each piece's vector at layer 1, and the validation loss with those vectors replaced."""
    sentences, pieces = run.table("sentences"), run.table("pieces")
    inputs = [torch.tensor([tokenizer(text)["input_ids"]]) for text in sentences["text"]]
    x = torch.cat([model(ids, output_hidden_states=True).hidden_states[1][0] for ids in inputs])

    @torch.no_grad()
    def loss(vectors):
        losses = []
        for number in np.flatnonzero(sentences["validation"]):
            own = vectors[np.flatnonzero(pieces["sentence"] == number)][None, 1:]
            with model.transformer.h[1].register_forward_pre_hook(
                lambda _, args, own=own: (torch.cat([args[0][:, :1], own], 1), *args[1:])
            ):
                logits = model(inputs[number]).logits[0, :-1]
            losses.append(cross_entropy(logits, inputs[number][0, 1:], reduction="none"))
        return torch.cat(losses).mean().item()

    return x, torch.cat(inputs, 1)[0].numpy(), loss


def test_quality_equals_its_definitions(speaker):
    folder, model, tokenizer = speaker
    run = ls.induce_states(folder, corpus.sentences(100), layer=1, states=6, epochs=1, max_words=4)
    x, ids, loss = direct(run, model, tokenizer)
    pieces, stored = run.table("pieces"), run.folder.arrays("state_model")
    held_out = pieces["validation"].to_numpy().copy()
    centred = x - x[~held_out].mean(0)
    nearest = (centred @ torch.tensor(stored["centres"]).T).argmax(1).numpy()
    fitted = ~held_out & pieces["sentence"].duplicated().to_numpy()
    overall = x[fitted].mean(0)
    clean, worst = loss(x), loss(overall.expand_as(x))
    assert worst > clean + 0.3

    def recovered(groups):
        means = {g: x[fitted & (groups == g)].mean(0) for g in set(groups[fitted])}
        replaced = torch.stack([means.get(each, overall) for each in groups])
        return (worst - loss(replaced)) / (worst - clean)

    found = run.summary()["quality"]
    assert found["word"] == pytest.approx({"loss_recovered": recovered(ids)}, abs=1e-4)
    for method, groups, directions in (
        ("states", pieces["state"].to_numpy(), stored["states"]),
        ("kmeans", nearest, stored["centres"]),
    ):
        cosine = cosine_similarity(centred, torch.tensor(directions[groups]))[held_out].mean()
        expected = word_lists(pieces.assign(state=groups, count=1)[~held_out])
        expected |= {"cosine": cosine.item(), "loss_recovered": recovered(groups)}
        assert {name: found[method][name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_a_masked_model_has_no_loss_to_recover(runs):
    quality = runs["last"].summary()["quality"]
    assert [quality[of]["loss_recovered"] for of in ("states", "kmeans", "word")] == [None] * 3
    assert 0 < quality["states"]["cosine"] < 1


def test_the_baseline_is_plain_kmeans_whatever_the_recipe(runs, tiny, files):
    tuned = ls.induce_states(
        tiny("bert"), files / "toy.conllu", states=24, epochs=2, recipe="tuned", layer="last"
    )
    assert tuned.summary()["baselines"] == runs["last"].summary()["baselines"]
    assert tuned.record.states_hash != runs["last"].record.states_hash


def test_states_below_the_word_baseline_warn_and_say_what_helps(runs, tiny, files):
    run = ls.induce_states(tiny("bert"), files / "toy.conllu", states=3, epochs=1, layer="last")
    (note,) = (note for note in run.notes if "--layer 2" in note)
    accuracy = run.summary()["grounding"]["upos"]["accuracy_tagged"]
    assert f"{accuracy:.2f}" in note and "1.00" in note
    assert scorecard.verdicts(run)[0].grade == "poor"
    for control in ("positional", "untrained"):
        assert not any("1.00" in note for note in runs[control].notes)


@pytest.mark.parametrize("limit", [None, 60])
def test_seeds_are_compared_on_the_same_tokens(tiny, files, limit):
    """With a limit, each seed draws other sentences."""
    options = {"states": 12, "epochs": 1, "limit": limit, "each": {"seed": [0, 1]}}
    series = ls.induce_states(tiny("bert"), files / "toy.conllu", **options)
    first, second = series.runs
    texts = first.table("sentences")["text"].tolist()
    ours = first.table("pieces")["state"]
    theirs = decode_corpus(
        second.folder,
        second.workspace,
        Dataset("text", texts, texts, words=plain_words("text", texts)),
        model_of(second.folder, ReuseOptions()),
    )[0]["state"]
    stability = ls.load(series.id).summary()["stability"]
    assert stability["ami"] == pytest.approx(adjusted_mutual_info_score(ours, theirs))
    shared = pd.crosstab(ours, theirs).to_numpy()
    jaccard = shared / (shared.sum(0) + shared.sum(1)[:, None] - shared)
    found = scorecard.recurrence(first).table.sort_values("state")["jaccard"]
    assert found.tolist() == pytest.approx(jaccard.max(1))
    assert f"{stability['matched']:.0%}" in scorecard.verdicts(first)[-1].finding


def test_residues_take_their_tags_from_files(tiny, files, tmp_path):
    """The tag follows from the residue, so the word baseline is perfect unless a join slips."""

    def write(name, chains, tagged=False):
        table = str.maketrans(corpus.AMINO_ACIDS, "HEC" * 6 + "HE") if tagged else {}
        records = [f">{name}{n}\n{chain.translate(table)}\n" for n, chain in enumerate(chains)]
        path = tmp_path / (f"{name}.ss3.fa" if tagged else f"{name}.fa")
        path.write_text("".join(records[::-1] if tagged else records))
        return path

    own, other = corpus.proteins(40), corpus.proteins(12, seed=1)
    tags = [f"ss3={write('a', own, True)}", f"ss3={write('b', other, True)}"]
    run = ls.induce_states(
        tiny("esm2"), write("a", own), validation=write("b", other), tags_from=tags, epochs=1
    )
    assert run.summary()["baselines"]["word"]["ss3"]["accuracy"] == 1
    later = ls.ground(run, write("b", other), tags_from=tags[1:])
    assert later.summary()["grounding"] == run.summary()["grounding"]
    with pytest.raises(ls.InputError, match="'b3' has"):
        ls.ground(run, write("b", [*other[:3], other[3] + "A"]), tags_from=tags[1:])
