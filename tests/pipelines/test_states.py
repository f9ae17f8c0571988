import io
from collections import Counter
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
import torch
import transformers

import layerscope as ls
from layerscope.api.additions import decode_sentence
from layerscope.api.runs import induce_conditions
from layerscope.options import StatesOptions
from layerscope.pipelines.inputs.data import GivenData
from layerscope.pipelines.states.plan import plan_states
from layerscope.results.share import export
from layerscope.results.states.scope import counted
from layerscope.results.states.sentences import pieces_of
from tests.support import corpus

SMALL = {"epochs": 2, "states": 24}


@pytest.mark.parametrize("name", ["last", "raw", "protein", "positional"])
def test_counts_add_up(runs, name):
    run = runs[name]
    tokenizer = transformers.AutoTokenizer.from_pretrained(run.manifest["model"]["source"])
    sentences = run.table("sentences")
    lengths = np.array([len(tokenizer.tokenize(text)) for text in sentences["text"]])
    for validation, wanted in ((False, lengths), (True, lengths[sentences["validation"]])):
        for table in ("states", "state_words"):
            assert counted(run.scope(validation), table)["count"].sum() == wanted.sum()
        for table in ("transitions", "bigrams"):
            assert counted(run.scope(validation), table)["count"].sum() == wanted.sum() - len(
                wanted
            )
    pairs = Counter(p for n in range(len(sentences)) for p in pairwise(pieces_of(run, n)["state"]))
    network = nx.read_graphml(io.BytesIO(export.graphml(run)), node_type=int)
    assert {(a, b): n for a, b, n in network.edges(data="weight")} == pairs
    assert sentences["validation"].mean() == pytest.approx(0.2)


@pytest.mark.parametrize("family", ["bert", "gpt2", "roberta", "t5"])
def test_pieces_read_naturally_and_words_take_their_first(tiny, files, family):
    run = ls.induce_states(
        tiny(family), files / "toy.conllu", layer=1, limit=60, epochs=1, states=8
    )
    pieces, words = run.table("pieces"), run.table("words")
    assert not pieces["piece"].str.contains("[Ġ▁#]").any()
    for number, text in enumerate(run.table("sentences")["text"]):
        shown = pieces_of(run, number)["piece"]
        assert " ".join(shown[shown != "␣"]).replace(" -", "") == text
    first = pieces.iloc[words["first"]]
    assert all(map(str.startswith, words["word"], first["piece"]))
    assert first["state"].tolist() == words["state"].tolist()
    assert first["function"].tolist() == words["tag:upos"].isin(["DET", "ADP", "PUNCT"]).tolist()


def test_states_are_the_best_path_over_the_chosen_layer(runs, tiny):
    run = runs["first"]
    stored, recipe = run.folder.arrays("state_model"), run.manifest["recipe"]
    inputs = transformers.AutoTokenizer.from_pretrained(tiny("bert"))(
        run.table("sentences")["text"][9], return_tensors="pt"
    )
    with torch.no_grad():
        x = transformers.AutoModel.from_pretrained(tiny("bert"))(
            **inputs, output_hidden_states=True
        ).hidden_states[0]
    x = x[0, 1:-1].numpy() - stored["mean"]
    emission = recipe["kappa"] * (x / np.linalg.norm(x, axis=1, keepdims=True)) @ stored["states"].T
    moves = recipe["gamma"] * stored["states"] @ stored["states"].T
    best = emission[0]
    for scores in emission[1:]:
        best = (best[:, None] + moves).max(0) + scores
    path = pieces_of(run, 9)["state"].to_numpy()
    assert emission[np.arange(len(path)), path].sum() + moves[
        path[:-1], path[1:]
    ].sum() == pytest.approx(best.max())


def test_controls(runs):
    by_place = (
        runs["positional"]
        .table("words")
        .assign(place=lambda t: t["first"] - t.groupby("sentence")["first"].transform("min"))
    )
    assert by_place.groupby("place")["kmeans"].nunique().max() == 1
    assert runs["random"].table("words").groupby("word")["kmeans"].nunique().max() == 1
    accuracy = {
        name: runs[name].summary()["grounding"]["upos"]["accuracy"]
        for name in ("positional", "random")
    }
    assert accuracy["positional"] < 0.6 < accuracy["random"]
    assert not any("--kappa" in note for note in runs["positional"].notes)


def test_a_model_without_positions_skips_that_control(tiny, files):
    with pytest.raises(ls.InputError, match="--control random"):
        ls.induce_states(tiny("llama"), files / "toy.conllu", control="positional", states=5000)
    found = induce_conditions(tiny("llama"), files / "toy.conllu", limit=40, epochs=1)
    assert ([run.layer for run in found.runs], len(found.notes)) == ([None, 0, 3, 3], 1)


def test_the_seed_decides_the_run_and_tags_do_not(runs, tiny, files, tmp_path):
    def states(data, **options):
        return ls.induce_states(
            tiny("bert"), data, layer="last", **SMALL, workspace=tmp_path / "again", **options
        ).manifest["states_hash"]

    assert (
        states(files / "toy.conllu")
        == states(corpus.sentences(300))
        == runs["last"].manifest["states_hash"]
    )
    assert states(files / "toy.conllu", seed=1) != runs["last"].manifest["states_hash"]


def planned(model, data, **options):
    return plan_states(model, GivenData(data), StatesOptions(**options))


def test_the_default_layer_is_the_middle_one_and_is_named(tiny, runs):
    texts = corpus.sentences(20)
    plan = planned(tiny("bert"), texts)
    assert (plan.layer, plan.options.layer) == (2, 2)  # of 3
    assert "--layer 2" in str(plan.command)
    assert plan.id == planned(tiny("bert"), texts, layer=2).id
    assert planned(tiny("bert"), texts, control="random").options.layer == "last"
    for name in ("last", "untrained"):
        assert runs[name].layer == 3
        assert "--layer last" in str(runs[name].record.command)


def test_every_copy_of_a_sentence_lies_on_one_side(tiny):
    texts = corpus.sentences(50)
    held_out = planned(tiny("bert"), texts * 2 + [text.upper() for text in texts]).validation
    assert held_out[:50].sum() == 10
    assert held_out.tolist() == held_out[:50].tolist() * 3
    with pytest.raises(ls.InputError, match="gives 5"):
        planned(tiny("bert"), texts[:5] * 10)


def test_validation_data_loses_the_sentences_that_training_has(tiny):
    texts = corpus.sentences(30)
    plan = planned(tiny("bert"), texts[:20], validation=texts[13:])
    assert (plan.corpus.items, plan.validation.sum()) == (texts, 10)
    assert any("7 sentences" in note for note in plan.corpus.notes)
    with pytest.raises(ls.InputError, match="training data"):
        planned(tiny("bert"), texts, validation=texts[13:])


def test_a_huge_first_token_enters_no_recipes_mean(tiny, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny("gpt2"))
    model = transformers.AutoModel.from_pretrained(tiny("gpt2"))
    model.wpe.weight.data[0] *= 1000
    model.save_pretrained(tmp_path / "huge")
    tokenizer.save_pretrained(tmp_path / "huge")
    texts, small = corpus.sentences(20), {"states": 4, "epochs": 1}
    ids = [torch.tensor([tokenizer(text)["input_ids"]]) for text in texts]
    with torch.no_grad():
        vectors = [model(own, output_hidden_states=True).hidden_states[1][0, 1:] for own in ids]
    for options in ({}, {"recipe": "tuned"}, {"recipe": "tuned", "tempering": 0.01}):
        run = ls.induce_states(tmp_path / "huge", texts, layer=1, **small, **options)
        training = np.flatnonzero(~run.table("sentences")["validation"])
        mean = torch.cat([vectors[number] for number in training]).mean(0).numpy()
        assert run.folder.arrays("state_model")["mean"] == pytest.approx(mean, abs=1e-5)
        assert run.record.centred_apart
    assert decode_sentence(run, texts[4])["state"].tolist() == pieces_of(run, 4)["state"].tolist()


def test_too_many_states_names_a_number_that_works(tiny):
    texts = corpus.sentences(50)
    with pytest.raises(ls.InputError, match=r"2,000.*--states 10 "):
        ls.induce_states(tiny("bert"), texts, states=2000)
    assert ls.induce_states(tiny("bert"), texts, epochs=1).summary()["states"] == 10


def test_collapse_is_reported(tiny, files):
    run = ls.induce_states(tiny("bert"), files / "toy.conllu", states=100, epochs=2, recipe="paper")
    assert any("--kappa" in note for note in run.notes)


def test_options_override_the_recipe(tiny, files):
    given = {"epochs": 1, "gamma": 0, "vocabulary": 1, "classes": 0}
    run = ls.induce_states(tiny("bert"), files / "toy.conllu", states=24, **given)
    assert run.manifest["recipe"].items() >= given.items()
    assert run.table("training")["word_loss"].max() < 1.5  # a choice of two, not of all words


@pytest.mark.parametrize("select", ["objective", "aligned"])
def test_the_papers_recipe_and_the_best_epoch(tiny, files, select):
    run = ls.induce_states(
        tiny("bert"), files / "toy.conllu", recipe="paper", epochs=3, states=70, select=select
    )
    held_out = run.table("training").query("split == 'validation'")
    kept = held_out[held_out["kept"]].iloc[0]
    assert kept[select] == held_out[select].max()
    assert kept["active_states"] == run.summary()["active_states"]
    assert run.manifest["recipe"]["kappa"] == 1


@pytest.mark.parametrize("name", ["last", "random", "positional"])
def test_new_text_gets_the_states_that_training_gave_it(runs, name):
    run = runs[name]
    assert (
        decode_sentence(run, run.table("sentences")["text"][4])["state"].tolist()
        == pieces_of(run, 4)["state"].tolist()
    )


def test_grounding_later_equals_validating_at_once(tiny, files, tmp_path, cli):
    other = corpus.write_conllu(tmp_path / "other.conllu", 380)  # the first 300 are trained on
    run = ls.induce_states(tiny("bert"), files / "toy.conllu", validation=other, **SMALL)
    assert run.table("sentences")["validation"].sum() == 80
    later = cli("ground", run.id, other, "--json").json
    assert (later["grounding"], later["baselines"]) == (
        run.summary()["grounding"],
        run.summary()["baselines"],
    )
    assert later["baselines"]["word"]["upos"]["accuracy"] == 1


def test_spacy_tags_reach_the_words_and_are_marked(tiny, tmp_path):
    import spacy

    pipeline = spacy.blank("en")
    pipeline.add_pipe("attribute_ruler").add(
        [[{"LOWER": {"IN": corpus.WORDS["DET"]}}]], {"POS": "DET"}
    )
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "BIRD", "pattern": "wren"}])
    pipeline.to_disk(tmp_path / "pipeline")
    run = ls.induce_states(
        tiny("gpt2"), corpus.sentences(100), spacy=str(tmp_path / "pipeline"), **SMALL
    )
    words = run.table("words")
    assert set(words.loc[words["tag:entity"] == "BIRD", "word"]) == {"wren"}
    assert list(run.summary()["grounding"]) == ["upos", "entity"]
    assert "model-labelled" in run.summary()["tags"]
