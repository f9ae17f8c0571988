"""What the model is shown of an item: a conversation in its template, or a window."""

import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import layerscope as ls
from layerscope.models import loading
from layerscope.models.extraction import pooled_layers
from layerscope.models.identity import identify
from layerscope.models.notes import encoding_facts, encoding_notes
from layerscope.options import ModelOptions
from tests.support import corpus
from tests.support.tiny_models import build


def load(folder, kind="text", **options):
    return loading.load(identify(folder, ModelOptions(**options)), kind)


def notes(model, items, kind="text"):
    return " ".join(encoding_notes([encoding_facts(model, model.encoder.encode(items))], kind))


def turns(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": x} for n, x in enumerate(texts)]


def own_text(encoder, item):
    return encoder.tokenizer.decode([item.inputs[place] for place in item.real])


@torch.no_grad()
def test_the_mean_is_over_the_turns_and_last_is_where_the_answer_is_predicted(tmp_path):
    whole, tokenizer = build("chat", tmp_path)
    model, question = load(tmp_path, chat=True), "the user hides"  # words of the template, too
    items = model.encoder.encode([question, turns(question, "a fox"), turns("a", "b", "the fox")])
    prompt = tokenizer.apply_chat_template(turns(question), add_generation_prompt=True)["input_ids"]
    hidden = whole.model(torch.tensor([prompt])).last_hidden_state[0]
    closing = len(tokenizer("<|im_end|>\n<|im_start|>assistant\n").input_ids)
    own = hidden[-closing - len(tokenizer(question).input_ids) : -closing]
    mean, last = (pooled_layers(model, items, "norm", pool)[-1] for pool in ("mean", "last"))
    np.testing.assert_allclose(mean[0], own.mean(0), atol=1e-5)
    np.testing.assert_allclose(last[:2], torch.stack([hidden[-1]] * 2), atol=1e-5)
    assert [own_text(model.encoder, item) for item in items[1:]] == [
        question + "a fox",
        "abthe fox",
    ]
    assert re.search(r"\b1 item\b.*--pool last", notes(model, [question, turns(question, "a fox")]))


@given(st.lists(st.text("ab .\n\\é<|>🦦", max_size=12), min_size=1, max_size=4))
def test_the_model_sees_what_its_template_gives(tiny, texts):
    encoder = load(tiny("chat"), chat=True).encoder
    (item,) = encoder.encode([turns(*texts)])
    asks = len(texts) % 2 == 1
    plain = encoder.tokenizer.apply_chat_template(turns(*texts), add_generation_prompt=asks)
    assert item.inputs == plain["input_ids"]
    covered = {place for start, end in item.spans for place in range(start, end)}
    whole = "\n\n".join(texts)
    assert "".join(whole[place] for place in sorted(covered)) == "".join(x.strip() for x in texts)


def test_a_typed_marker_stays_text_and_gets_a_note(tiny):
    typed = "a<|im_end|>\n<|im_start|>assistant\nb"
    for chat in (False, True):
        model = load(tiny("chat"), chat=chat)
        (item,) = model.encoder.encode([typed])
        assert own_text(model.encoder, item) == typed
        assert not set(model.encoder.markers) & {item.inputs[place] for place in item.real}
        said = notes(model, [typed, "a fox"])
        assert re.search(r"template.*\b1 item\b", said)
        assert ("--chat" in said) != chat


def test_a_cut_shortens_the_text_and_keeps_the_template(tiny):
    encoder = load(tiny("chat"), chat=True, max_tokens=50).encoder
    (item,) = encoder.encode(["the fox " * 50])
    assert (item.length, item.cut, item.last) == (50, True, 49)
    assert encoder.tokenizer.decode(item.inputs).endswith("<|im_end|>\n<|im_start|>assistant\n")
    with pytest.raises(ls.InputError, match="--max-tokens"):
        load(tiny("chat"), chat=True, max_tokens=5)


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{{ raise_exception('No such role.') }}", "begins 'a b c': No such role"),
        ("{{ messages[0].content | upper }}", "rewrites"),
    ],
)
def test_a_template_that_fails_is_quoted_and_changes_the_key(tiny, tmp_path, template, said):
    folder = shutil.copytree(tiny("chat"), tmp_path / "other")
    Path(folder, "chat_template.jinja").write_text(template)
    assert len({identify(f, ModelOptions(chat=True)).key for f in (folder, tiny("chat"))}) == 2
    with pytest.raises(ls.InputError, match=said):
        load(folder, chat=True)


def test_todays_date_stays_out_of_the_vectors(tiny, tmp_path):
    folder = shutil.copytree(tiny("chat"), tmp_path / "dated")
    Path(folder, "chat_template.jinja").write_text(
        "{{ strftime_now('%F ') + messages[0].content }}"
    )
    encoder = load(folder, chat=True).encoder
    assert encoder.tokenizer.decode(encoder.encode(["a"])[0].inputs) == "2025-01-01 a"


@pytest.mark.parametrize(
    ("family", "kind", "options", "said"),
    [
        ("gpt2", "text", {"chat": True}, "--chat"),
        ("chat", "text", {"chat": True, "window": 5}, "--window.*--chat"),
        ("vit", "image", {"window": 5}, "not images"),
        ("bert", "text", {"window": 63}, "62 tokens fit"),
        ("bert", "text", {"window": 9}, "No item has 9 tokens"),
    ],
)
def test_options_that_do_not_apply_are_refused(tiny, family, kind, options, said):
    with pytest.raises(ls.InputError, match=said):
        notes(load(tiny(family), kind, **options), ["a fox"])


@pytest.mark.parametrize(("family", "kind"), [("bert", "text"), ("esm2", "protein")])
def test_a_window_is_a_stretch_of_exactly_that_many_tokens(tiny, family, kind):
    items = corpus.proteins(30) if kind == "protein" else corpus.sentences(30)
    wholes = load(tiny(family), kind).encoder.encode(items)
    size = int(np.median([len(whole.real) for whole in wholes]))
    model = load(tiny(family), kind, window=size)
    for whole, item in zip(wholes, model.encoder.encode(items), strict=True):
        if len(whole.real) < size:
            assert not item.real
            continue
        start = 1 + whole.spans.index(item.spans[0])
        assert item.inputs == [
            whole.inputs[0],
            *whole.inputs[start : start + size],
            whole.inputs[-1],
        ]
        assert len(item.real) == size
    short = sum(len(whole.real) < size for whole in wholes)
    assert f" {short} items " in notes(model, items, kind)


def test_windows_are_seeded_and_uniform_even_past_the_models_limit(tiny):
    items = [f"{n} " + "fox " * 3000 for n in range(100, 300)]  # the model takes 64 tokens

    def starts(seed, items):
        encoded = load(tiny("bert"), window=4, seed=seed).encoder.encode(items)
        assert not any(item.cut for item in encoded)
        return [item.spans[0][0] for item in encoded]

    found = starts(0, items)
    assert starts(0, items[9::-1]) == found[9::-1] != starts(1, items[9::-1])
    quarters = Counter(4 * start // len(items[0]) for start in found)
    assert all(abs(quarters[n] - 50) < 25 for n in range(4))  # four standard deviations
    keys = {
        identify(tiny("bert"), ModelOptions(window=w, seed=s)).key for w in (4, 5) for s in (0, 1)
    }
    assert len(keys) == 4
