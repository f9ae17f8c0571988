"""Swaps, predictions and steering, against forward hooks on the models themselves."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import transformers as t

import layerscope as ls
from layerscope.api.additions import decode_sentence
from layerscope.jobs.queue import Queue
from layerscope.models.continuation import continued, swapped
from layerscope.models.extraction import token_vectors
from layerscope.models.identity import identify
from layerscope.models.loading import load
from layerscope.options import ModelOptions
from layerscope.pipelines.states import effects
from layerscope.results import scorecard
from layerscope.results.run import arrays_of, sendable
from layerscope.store import typed
from layerscope.store.folder import write_folder
from tests.support import corpus, pages
from tests.support.tiny_models import build

TEXT = corpus.sentences(1)[0]
FAMILIES = {  # its blocks, the module that gives its last layer, and a text
    "gpt2": ("transformer.h", "transformer.ln_f", TEXT),
    "llama": ("model.layers", "model.norm", TEXT),
    "bert": ("bert.encoder.layer", "bert.encoder.layer.2", f"{TEXT} [MASK] the"),
    "esm2": ("esm.encoder.layer", "esm.encoder.emb_layer_norm_after", "MKTAY<mask>AKQ"),
}


@torch.no_grad()
def hooked(whole, family, ids, layer, place, vector):
    """The distributions [T, vocabulary] with one vector replaced."""
    blocks, last, _ = FAMILIES[family]

    def put(hidden):
        hidden = hidden.clone()
        hidden[0, place] = torch.as_tensor(vector)
        return hidden

    if layer == 3:
        hook = whole.get_submodule(last).register_forward_hook(lambda _, x, y: put(y))
    else:
        block = whole.get_submodule(blocks)[layer]
        hook = block.register_forward_pre_hook(lambda _, args: (put(args[0]), *args[1:]))
    with hook:
        return whole(torch.tensor([ids])).logits[0].softmax(1)


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_a_swap_is_a_hook_and_the_own_vector_changes_nothing(family, tmp_path):
    whole, tokenizer = build(family, tmp_path, initializer_range=0.3)
    text, kind = FAMILIES[family][2], "protein" if family == "esm2" else "text"
    model = load(identify(tmp_path, ModelOptions()), kind, head=True)
    item, ids = model.tokens.encode_masked(text, typed.masks(text)), tokenizer(text)["input_ids"]
    assert item.inputs == ids
    read = ids.index(tokenizer.mask_token_id) if typed.masks(text) else len(ids) - 1
    clean, new = whole(torch.tensor([ids])).logits[0, read].softmax(0), torch.randn(32).numpy()
    for layer, place in ((0, 2), (2, 2), (2, read), (3, read)):
        ways = np.stack([token_vectors(model, [item], layer)[item.real.index(place)], new])
        batch = model.tokens.collate([item, item])
        same, moved = swapped(model, batch, layer, [place] * 2, ways, [read] * 2)
        assert torch.allclose(same, clean, atol=1e-5) and (moved - clean).abs().max() > 1e-3
        assert torch.allclose(moved, hooked(whole, family, ids, layer, place, new)[read], atol=1e-5)
    if not typed.masks(text):
        _, (following,) = continued(model, item, 1, 2, new[None], 4)
        outputs = hooked(whole, family, ids + following, 1, 2, new)
        assert following == outputs[read:-1].argmax(1).tolist() and len(following) == 4


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    """A run, its model and tokenizer, and what the model was asked."""
    folder, asked = tmp_path_factory.mktemp("causal"), []
    whole, tokenizer = build("gpt2", folder / "model", initializer_range=0.3)
    real = effects.plan_trial
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(effects, "plan_trial", lambda *a: asked.append(real(*a)) or asked[0])
        options = {"layer": 2, "states": 10, "epochs": 1, "workspace": folder / "workspace"}
        run = ls.induce_states(folder / "model", corpus.sentences(80), **options)
    return run, whole.requires_grad_(False), tokenizer, asked[0]


def test_raw_means_are_exported_with_their_names(causal, cli, tmp_path):
    run, whole, tokenizer, _ = causal
    inputs = [torch.tensor([ids]) for ids in tokenizer([*run.table("sentences")["text"]]).input_ids]
    x = torch.cat([whole(ids, output_hidden_states=True).hidden_states[2][0] for ids in inputs])
    fitted = pd.DataFrame(x.numpy()).join(run.table("pieces")).query("not validation")
    expected = fitted.groupby("state")[list(range(32))].mean()
    cli("export", run.id, tmp_path / "states.npz", "--workspace", run.workspace.root)
    found = np.load(tmp_path / "states.npz")
    assert found["states"].tolist() == expected.index.tolist() and found["layer"] == 2
    assert np.allclose(found["vectors"], expected, atol=1e-4)
    assert np.allclose(found["overall"], fitted[list(range(32))].mean(), atol=1e-4)
    assert [*found["names"]] == run.states().set_index("state")["name"][expected.index].tolist()


def test_predictions_and_steering_equal_their_definitions(causal):
    run, whole, tokenizer, trial = causal
    pieces, numbers = run.table("pieces"), run.table("sentences").reset_index().set_index("text")
    outputs = [whole(torch.tensor([ids])).logits[0] for ids in tokenizer(trial.texts).input_ids]
    means = torch.zeros(20, len(tokenizer))
    for group, own in pd.DataFrame(trial.picks).groupby(2):
        means[group] = torch.stack([outputs[n][at].softmax(0) for n, at, _ in own.values]).mean(0)
        assert own[0].is_unique and len(own) <= 12
    for n, at, state in trial.picks[trial.picks[:, 2] < 10]:
        trained = numbers.loc[[trial.texts[n]]].query("not validation")["index"].iloc[0]
        assert pieces.loc[pieces["sentence"] == trained, "state"].iloc[at] == state
    sizes = np.bincount(pieces.query("not validation")["state"], minlength=10)
    usual = torch.tensor(sizes / sizes.sum()).float() @ means[:10]
    for state in np.flatnonzero(sizes):
        first, p = run.predictions(state).iloc[0], means[state]
        best = (p * (p / usual).log()).argmax()
        assert first["piece"].lstrip("-") in (tokenizer.decode([best]).strip(), f"<{best}>")
        assert first["probability"] == pytest.approx(p[best].item(), abs=1e-5)
        assert first["lift"] == pytest.approx((p / usual)[best].item(), rel=1e-3)

    assert len(trial.prefixes) > 50
    prefixes = [tokenizer(text).input_ids[: at + 1] for text, at in trial.prefixes]
    for way, (method, n) in enumerate([("states", 0), ("kmeans", 1), ("random", 0)]):
        swaps = zip(prefixes, trial.vectors[way], strict=True)
        after = torch.stack([hooked(whole, "gpt2", ids, 2, -1, new)[-1] for ids, new in swaps])
        rivals = means[10 * n : 10 * n + 10]
        distance = torch.cdist(after.sqrt(), rivals.sqrt()) + 9 * (rivals.sum(1) == 0)
        share = np.mean(distance.argmin(1).numpy() == trial.targets[n])
        assert run.summary()["quality"][method]["steering"] == pytest.approx(share)
    assert np.array_equal(
        trial.vectors[0], arrays_of(run, "raw_means")["vectors"][trial.targets[0]]
    )
    states = [whole(torch.tensor([ids]), output_hidden_states=True) for ids in prefixes]
    own = np.stack([each.hidden_states[2][0, -1] for each in states])
    steps = np.linalg.norm(trial.vectors - own, axis=2)
    assert np.allclose(steps[0], steps[2], rtol=1e-3)


def test_a_swap_by_number_name_or_none(causal, cli):
    run, whole, tokenizer, _ = causal
    ids, means = tokenizer(TEXT).input_ids, arrays_of(run, "raw_means")
    state, name = run.states()[["state", "name"]].drop_duplicates("name", keep=False).iloc[0]
    for to, vector in ((state, means["vectors"][state]), ("none", means["overall"])):
        table = ls.swap(run, TEXT, at=len(ids), to=to)
        assert list(table) == ["piece", "before", "after", "control"]
        expected = hooked(whole, "gpt2", ids, 2, -1, vector)[-1]
        named = table.set_index("piece")["after"]
        assert named.max() == pytest.approx(expected.max().item(), abs=1e-5)
        assert set(table.attrs["continuations"]) == {"before", "after", "control"}
    here = "--workspace", run.workspace.root
    found = cli("swap", run.id, TEXT, "--at", 2, "--to", name, "--json", *here).json
    assert (found["to"], found["from"]) == (state, decode_sentence(run, TEXT)["state"][1])
    assert name in cli("swap", run.id, TEXT, "--at", 2, "--to", state, *here).stdout
    for text, at, to, fact in [
        ("a cat a dog", "a", state, r"1 \(a\), \d \(a\)"),
        (TEXT, "zebra", state, f"1 to {len(ids)}"),
        (TEXT, 0, state, f"1 to {len(ids)}"),
        (TEXT, 1, 10, "0 to 9"),
        (TEXT, 1, "no such name", "--to"),
        (" ", 1, state, "no token"),
        (TEXT * 30, 1, state, "64"),
    ]:
        with pytest.raises(ls.InputError, match=fact):
            ls.swap(run, text, at=at, to=to)


def test_the_pages_show_predictions_a_swap_and_steering(causal, monkeypatch):
    run = causal[0]
    monkeypatch.setenv("LAYERSCOPE_WORKSPACE", str(run.workspace.root))
    monkeypatch.setattr(Queue, "submit", lambda _, job: job.request.execute(run.workspace.root))
    state, typed_text = int(run.states()["state"][0]), "the *fox* sees"
    first = run.predictions(state).iloc[0]
    assert f"{first['probability']:.1%}" in pages.text(pages.visit("states", state=state))
    steering = run.summary()["quality"]["kmeans"]["steering"]
    assert any(f"{steering:.0%} with k-means" in each.finding for each in scorecard.verdicts(run))
    decode_sentence(run, typed_text)
    app = pages.visit("transitions", scope="sentence", typed=typed_text, at=1)
    pages.checked(app.selectbox(key="control:to").set_value("none").run())
    drawn = pages.drawn(app, "The next piece", "way").query("way == 'after'")
    assert drawn["probability"].max() == ls.swap(run, typed_text, at=1, to="none")["after"].max()


def test_a_slim_copy_holds_no_typed_text_and_no_rare_piece(causal):
    run = causal[0]
    ls.swap(run, TEXT, at=2, to="none"), decode_sentence(run, TEXT)
    assert len(run.folder.sides()) > 1
    slim = sendable(run)
    assert not slim.folder.sides()
    kept, listed = slim.table("predictions"), set(slim.table("state_words")["piece"])
    assert set(run.table("predictions")["piece"]) - listed and set() < set(kept["piece"]) <= listed
    assert len(slim.predictions(kept["state"][0])) and not slim.folder.has("raw_means")
    assert slim.summary()["quality"] == run.summary()["quality"]
    with pytest.raises(ls.InputError, match="layerscope states"):
        ls.swap(slim, TEXT, at=2, to="none")


def test_a_state_of_two_sentences_predicts_nothing_in_a_slim_copy(causal, tmp_path):
    run = causal[0]
    tables = {name: run.table(name) for name in run.folder.names()}
    tables["predictions"] = tables["predictions"].assign(tokens=2)
    few = type(run)(write_folder(tmp_path / run.id, run.record, tables), run.workspace)
    assert sendable(few).table("predictions").empty


@pytest.mark.parametrize(("family", "at"), [("bert", "fox"), ("esm2", "T")])
def test_a_masked_model_fills_the_typed_mask(family, at, tiny):
    data = corpus.sentences(40) if family == "bert" else corpus.proteins(20)
    run = ls.induce_states(tiny(family), data, layer=1, states=4, epochs=1)
    whole = t.AutoModelForMaskedLM.from_pretrained(tiny(family))
    tokenizer = t.AutoTokenizer.from_pretrained(tiny(family))
    text = "the fox [MASK] a dog." if family == "bert" else "MKTAY[mask]AKQ"
    ids = tokenizer(text.replace("[mask]", "<mask>")).input_ids
    state, place = run.states()["state"][0], ids.index(tokenizer.convert_tokens_to_ids(at))
    vector = arrays_of(run, "raw_means")["vectors"][state]
    expected = hooked(whole, family, ids, 1, place, vector)[ids.index(tokenizer.mask_token_id)]
    table = ls.swap(run, text, at=at, to=state)
    assert table["after"].max() == pytest.approx(expected.max().item(), abs=1e-7)
    assert table.attrs["token"] == place and table.attrs["continuations"] is None
    assert len(decode_sentence(run, text)) == len(ids) - 2  # the mask is one piece
    assert not any(own.get("steering") for own in run.summary()["quality"].values())
    with pytest.raises(ls.InputError, match=r"\[MASK\]"):
        ls.swap(run, "MKT", at=1, to=state)
    with pytest.raises(ls.InputError, match="masked"):
        run.predictions(state)


def test_through_depth_draws_steering_beside_its_baselines(tiny):
    series = ls.induce_states(tiny("gpt2"), corpus.sentences(60), layer="1,3", states=4, epochs=1)
    drawn = series.curves().table.query("measure == 'steering'").set_index(["layer", "method"])
    for run in series.runs:
        for method in ("states", "kmeans", "random"):
            expected = run.summary()["quality"][method]["steering"]
            assert drawn["value"][run.layer, method] == expected
    assert "random step" in series.chart().to_json()


def test_without_a_head_or_raw_means_one_message_says_what_to_do(tiny, monkeypatch):
    monkeypatch.delattr(effects, "plan_trial")  # no trial is planned for it
    headless = ls.induce_states(tiny("roberta"), corpus.sentences(40), states=4, epochs=1)
    with pytest.raises(ls.InputError, match="head"):
        ls.swap(headless, "a [MASK]", at=1, to=0)
    assert headless.folder.has("raw_means")
    headless.record.head = None  # as in a run of an earlier version
    for ask in (lambda: ls.swap(headless, "a", at=1, to=0), lambda: headless.predictions(0)):
        with pytest.raises(ls.InputError, match="layerscope states"):
            ask()


def test_predictions_that_would_not_fit_are_refused_before_training(causal, monkeypatch):
    run, whole, *_ = causal
    outputs = 2 * 50 * whole.config.vocab_size * 4  # of 50 states and 50 clusters, in float32
    total = 4 * whole.num_parameters() + 1e9 + outputs
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=total))
    monkeypatch.delattr("layerscope.pipelines.states.compute.fit")
    with pytest.raises(ls.InputError, match=r"memory.*--states"):
        ls.induce_states(run.workspace.root.parent / "model", corpus.sentences(80), states=50)
