"""Every family against a plain forward pass of one unpadded item."""

import numpy as np
import pytest
import torch
from PIL import Image

import layerscope as ls
from layerscope.results.profile import stored
from tests.support import corpus
from tests.support.tiny_models import FAMILIES, build

PROTEIN = ("esm2", "esm1b", "protbert", "prott5")
IMAGE = {"vit": 1, "dinov2": 1, "dinov2-registers": 5, "igpt": 1}  # leading special tokens
FIRST_NORMS = {
    "gpt2": "h.{}.ln_1",
    "igpt": "h.{}.ln_1",
    "llama": "layers.{}.input_layernorm",
    "vit": "layers.{}.layernorm_before",
    **dict.fromkeys(("t5", "prott5"), "block.{}.layer.0.layer_norm"),
    **dict.fromkeys(("esm2", "esm1b"), "encoder.layer.{}.attention.LayerNorm"),
    **dict.fromkeys(("dinov2", "dinov2-registers"), "encoder.layer.{}.norm1"),
}


@torch.no_grad()
def plain_layers(family, model, processor, item, tap):
    """The item's own tokens at each layer."""
    trunk = model.get_encoder() if model.config.is_encoder_decoder else model.base_model
    if family in IMAGE:
        inputs, own = (
            dict(processor(Image.open(item), return_tensors="pt")),
            slice(IMAGE[family], None),
        )
        if family == "igpt":
            inputs["input_ids"] = torch.cat([torch.tensor([[15]]), inputs["input_ids"][:, :-1]], 1)
    else:
        text = " ".join(item) if family.startswith("prot") else item
        encoded = processor(text, return_tensors="pt", return_special_tokens_mask=True)
        inputs, own = {"input_ids": encoded["input_ids"]}, encoded["special_tokens_mask"][0] == 0
    out = trunk(**inputs, output_hidden_states=True)
    layers = list(out.hidden_states[:-1])
    if tap == "norm" and family in FIRST_NORMS:
        layers = [
            trunk.get_submodule(FIRST_NORMS[family].format(n))(x) for n, x in enumerate(layers)
        ]
    return [layer[0, own] for layer in (*layers, out.last_hidden_state)]


@pytest.mark.parametrize("family", FAMILIES)
def test_batched_vectors_equal_a_plain_pass_of_each_item_alone(family, tmp_path, files):
    model, processor = build(family, tmp_path / "model")
    data = items = corpus.proteins(24) if family in PROTEIN else corpus.sentences(24)
    if family in IMAGE:
        data, items = files / "images", sorted(files.glob("images/*/*.png"))
    for tap, pool in (("norm", "mean"), ("output", "mean"), ("norm", "last")):
        run = ls.profile(tmp_path / "model", data, tap=tap, pool=pool)
        assert (run.manifest["tap"], stored.layers(run)[-1]) == (tap, 3)
        plain = [plain_layers(family, model, processor, item, tap) for item in items]
        for layer in range(4):
            pooled = [x[layer].mean(0) if pool == "mean" else x[layer][-1] for x in plain]
            np.testing.assert_allclose(run.embeddings(layer), np.stack(pooled), atol=2e-5)


def test_cls_pooling_and_a_layer_where_all_items_coincide(tmp_path):
    model, tokenizer = build("bert", tmp_path)
    texts = corpus.sentences(30)
    run = ls.profile((model, tokenizer), texts, pool="cls")
    plain = model.bert(**tokenizer(texts[7], return_tensors="pt")).last_hidden_state[0, 0]
    np.testing.assert_allclose(run.embeddings(3)[7], plain.detach(), atol=1e-5)
    first, *_, last = run.summary()["layers"]
    assert (first["id"], first["overlap_next"]) == (None, None)
    assert last["id"] > 1
    assert any(note.startswith("Layer 0:") and "coincide" in note for note in run.notes)


def test_a_loaded_model_is_left_as_it_was(tmp_path):
    model, tokenizer = build("gpt2", tmp_path)
    texts = corpus.sentences(30)
    loaded = ls.profile((model.train(), tokenizer), texts)
    assert model.training and tokenizer.pad_token is None
    np.testing.assert_allclose(
        loaded.embeddings(3), ls.profile(tmp_path, texts).embeddings(3), atol=1e-6
    )


def test_without_a_first_norm_the_tap_is_output(tmp_path):
    model, tokenizer = build("gpt2", tmp_path)
    for block in model.transformer.h:
        block.ln_1 = torch.nn.Identity()
    run = ls.profile((model, tokenizer), corpus.sentences(30))
    assert run.summary()["tap"] == "output"
    assert any("'output'" in note for note in run.notes)


def test_untrained_weights_follow_the_seed(tiny, tmp_path):
    def last_layer(**options):
        return ls.profile(tiny("bert"), corpus.sentences(30), **options).embeddings(3)

    control = last_layer(untrained=True)
    assert np.array_equal(control, last_layer(untrained=True, workspace=tmp_path / "other"))
    assert not np.allclose(control, last_layer(untrained=True, seed=1), atol=0.1)
    assert not np.allclose(control, last_layer(), atol=0.1)


@pytest.mark.parametrize("options", [{"dtype": "bf16"}, {"dtype": "fp16"}, {"device_map": "auto"}])
def test_half_precision_and_device_maps_give_float32_vectors(tiny, options, tmp_path):
    texts = corpus.sentences(30)
    found = ls.profile(tiny("llama"), texts, workspace=tmp_path / "other", **options).embeddings(3)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, ls.profile(tiny("llama"), texts).embeddings(3), atol=0.03)


@pytest.mark.parametrize(
    ("family", "data", "said"),
    [
        ("vit", corpus.sentences(30), "reads images, but the data is text"),
        ("esm2", corpus.sentences(30), "reads protein sequences, but the data is text"),
        ("esm2", ["ACGTTGCA" * n for n in range(2, 32)], "the data is DNA"),
        ("bert", corpus.proteins(30), "reads text, but the data is protein"),
    ],
)
def test_a_model_for_other_data_says_so(tiny, family, data, said):
    with pytest.raises(ls.InputError, match=said):
        ls.profile(tiny(family), data)
