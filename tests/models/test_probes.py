"""Models that their family's name says too little about."""

import json
import shutil
import weakref

import numpy as np
import pytest
import torch
import transformers as t
from PIL import Image

import layerscope as ls
from layerscope.models import loading, pretrained
from layerscope.models.extraction import pooled_layers
from layerscope.models.identity import identify
from layerscope.models.notes import encoding_facts, encoding_notes
from layerscope.options import ModelOptions
from tests.support import corpus
from tests.support.tiny_models import build

TEXTS = corpus.sentences(24)


def load(folder, kind="text", **options):
    return loading.load(identify(folder, ModelOptions(**options)), kind)


def last_layer(model, items, pool="mean"):
    return pooled_layers(model, model.encoder.encode(items), "output", pool)[-1]


class Picture:
    def __init__(self, width, height):
        self.pixels = np.random.default_rng(width).integers(
            256, size=(height, width, 3), dtype="u1"
        )

    def open(self):
        return Image.fromarray(self.pixels)


PICTURES = [Picture(16, 16), Picture(40, 12), Picture(9, 30)]


@pytest.mark.parametrize("family", ["fnet", "convbert", "mobilebert"])
def test_a_model_that_sees_padding_gets_none(tiny, family):
    model = load(tiny(family))
    alone = np.concatenate([last_layer(model, [text]) for text in TEXTS])
    np.testing.assert_allclose(last_layer(model, TEXTS), alone, atol=1e-5)
    assert not model.pads and len(model.notes) == 1


@pytest.mark.parametrize("dtype", ["fp32", "bf16"])
def test_a_model_that_ignores_padding_keeps_its_batches(tiny, dtype):
    assert load(tiny("bert"), dtype=dtype).pads


def test_dna_is_read_as_six_mers(tiny):
    dna = "".join(np.random.default_rng(0).choice(list("ACGT"), 60))
    encoder = load(tiny("dna")).encoder
    item, typed = encoder.encode([dna, "AAAAAA<mask>CC"])
    words = encoder.tokenizer.convert_ids_to_tokens(item.inputs)
    assert words == ["<cls>", *(dna[at : at + 6] for at in range(0, 60, 6))]
    assert (item.real, item.unknown) == (list(range(1, 11)), 0)
    assert typed.unknown == 1 and encoder.tokenizer.mask_token_id not in typed.inputs


def test_esmc_keeps_its_own_letters(tiny):
    (item,) = load(tiny("esmc"), "protein").encoder.encode(["MUZOBX"])
    assert (item.inputs, item.unknown) == (t.EsmcTokenizer()("MUZOBX").input_ids, 0)


def test_unknown_tokens_are_noted_or_refused_by_their_share(tiny):
    model = load(tiny("bert"))

    def notes(text):
        return encoding_notes([encoding_facts(model, model.encoder.encode([text]))], "text")

    (few,), (_, many) = notes("a b c d e 獺"), notes("a 獺")
    assert "1 token" in few and "50%" in many
    with pytest.raises(ls.InputError, match="100%"):
        notes("水獺")


@pytest.mark.parametrize("family", ["gemma3", "mistral3", "qwen3.5"])
@torch.no_grad()
def test_text_goes_through_a_multimodal_models_language_model(family, tmp_path):
    whole, tokenizer = build(family, tmp_path)
    model = load(tmp_path)
    plain = [
        whole.model(**tokenizer(text, return_tensors="pt"))[0][0].mean(0) for text in TEXTS[:4]
    ]
    np.testing.assert_allclose(last_layer(model, TEXTS[:4]), torch.stack(plain), atol=2e-5)
    assert "language_model" in " ".join(model.notes)


@pytest.mark.parametrize(
    ("family", "leading"), [("gemma3", 0), ("ijepa", 0), ("naflex", 0), ("dinov3", 5)]
)
@torch.no_grad()
def test_patches_are_pooled_and_a_class_token_is_found_not_assumed(family, leading, tmp_path):
    whole, processor = build(family, tmp_path)
    if family == "gemma3":
        processor = t.Gemma3ImageProcessorPil(size={"height": 16, "width": 16})
        processor.save_pretrained(tmp_path)
        whole = whole.model.vision_tower
    model = load(tmp_path, "image")
    for picture, ours in zip(PICTURES, last_layer(model, PICTURES), strict=True):
        inputs = processor(picture.open(), return_tensors="pt")
        inputs.pop("num_crops", None)
        patches = int(inputs["spatial_shapes"].prod()) if family == "naflex" else 16
        plain = whole(**inputs).last_hidden_state[0, leading : leading + patches]
        np.testing.assert_allclose(ours, plain.mean(0), atol=2e-5)
    assert model.encoder.has_cls == bool(leading)
    if not leading:
        with pytest.raises(ls.InputError, match="--pool mean"):
            last_layer(model, PICTURES, "cls")


@pytest.mark.parametrize(
    ("family", "kind", "said"),
    [
        ("resnet", "image", "not a transformer.*layerscope import"),
        ("wav2vec2", "text", "audio"),
        ("wav2vec2", "protein", "audio"),
        ("yolos", "image", "patch"),
    ],
)
def test_a_model_that_cannot_be_read_is_refused_for_the_true_reason(tiny, family, kind, said):
    with pytest.raises(ls.InputError, match=said):
        load(tiny(family), kind)


@pytest.mark.skipif(t.utils.is_torchvision_available(), reason="torchvision is installed")
def test_a_missing_library_is_named(tiny, tmp_path):
    folder = shutil.copytree(tiny("dinov3"), tmp_path / "dinov3")
    settings = {"image_processor_type": "DINOv3ViTImageProcessorFast"}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    with pytest.raises(ls.InputError, match=r"pip install torchvision$"):
        load(folder, "image")


@pytest.mark.parametrize("family", ["esm2", "llama"])
def test_an_untrained_control_has_the_rotary_frequencies_of_the_trained_model(tiny, family):
    kind = "protein" if family == "esm2" else "text"
    exact, trained, control = (
        load(tiny(family), kind, **options).stack.module.rotary_emb.inv_freq
        for options in ({}, {"dtype": "bf16"}, {"dtype": "bf16", "untrained": True})
    )
    torch.testing.assert_close([trained, control], [exact, exact], atol=0, rtol=0)


def test_no_memory_for_the_weights_gets_advice_on_memory(tiny, monkeypatch):
    def fail(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    monkeypatch.setattr(t.AutoModel, "from_pretrained", fail)
    with pytest.raises(ls.InputError, match=r"--dtype bf16.*--device-map"):
        load(tiny("bert"), max_tokens=33)


def test_one_model_is_freed_before_the_next_loads(tiny, monkeypatch):
    first = weakref.ref(next(load(tiny("bert")).stack.module.parameters()))
    alive, weights = [], pretrained.weights
    monkeypatch.setattr(
        pretrained, "weights", lambda *a, **k: alive.append(first() is not None) or weights(*a, **k)
    )
    assert load(tiny("gpt2")) is load(tiny("gpt2"))
    assert alive == [False]


OWN_HEAD = """
import transformers

class Config(transformers.BertConfig):
    model_type = "own"

class Masked(transformers.BertForMaskedLM):
    config_class = Config
"""


def test_own_code_with_only_a_head_class_gives_its_base_model(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert"), tmp_path / "own")
    auto_map = {"AutoConfig": "own.Config", "AutoModelForMaskedLM": "own.Masked"}
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps(config | {"model_type": "own", "auto_map": auto_map})
    )
    (folder / "own.py").write_text(OWN_HEAD)
    np.testing.assert_array_equal(
        last_layer(load(folder, trust_remote_code=True), TEXTS),
        last_layer(load(tiny("bert")), TEXTS),
    )
