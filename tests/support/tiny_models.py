"""Small, randomly initialised models of the real classes, saved as users' folders are."""

import itertools
import json
import string
from copy import deepcopy

import numpy as np
import sentencepiece
import tokenizers
import torch
import transformers as t
from esm import Alphabet

from tests.support import corpus

SIZE = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}
MLP = SIZE | {"intermediate_size": 48}
T5 = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 3, "num_heads": 4}
BERT_SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
RESIDUES = corpus.AMINO_ACIDS + "XUZOB"


def _wordpiece(_):
    words = sorted({w for s in corpus.sentences(300) for w in s.split()} - {"follows", "watches"})
    letters = string.ascii_lowercase + string.digits
    pieces = [*words, "follow", "watch", "##es", *letters, *string.punctuation]
    vocabulary = dict.fromkeys([*BERT_SPECIALS, *pieces, *(f"##{c}" for c in letters)])
    return t.BertTokenizer({word: id for id, word in enumerate(vocabulary)})


def _byte_pairs(kind, specials):
    trained = tokenizers.ByteLevelBPETokenizer()
    trained.train_from_iterator(corpus.sentences(300), 380, 2, False, specials)
    model = json.loads(trained.to_str())["model"]
    return kind(model["vocab"], [tuple(merge) for merge in model["merges"]])


def _gpt2(_):
    return _byte_pairs(t.GPT2Tokenizer, ["<|endoftext|>"])


def _roberta(_):
    return _byte_pairs(t.RobertaTokenizer, ["<s>", "<pad>", "</s>", "<unk>", "<mask>"])


def _spiece(folder, texts, size, kind):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_prefix=str(folder / "spiece"),
        vocab_size=size,
        model_type=kind,
        hard_vocab_limit=False,
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "minloglevel": 2},
    )
    return t.T5Tokenizer.from_pretrained(folder, extra_ids=0)


def _t5(folder):
    return _spiece(folder, [*corpus.sentences(300), "a b c d e THE <s/>" * 20], 100, "unigram")


def _prott5(folder):
    return _spiece(folder, [" ".join(RESIDUES)] * 50, 28, "word")


def _esm(folder):
    (folder / "vocab.txt").write_text("\n".join(Alphabet.from_architecture("ESM-1b").all_toks))
    return t.EsmTokenizer(str(folder / "vocab.txt"))


def _protbert(_):
    vocabulary = {word: id for id, word in enumerate([*BERT_SPECIALS, *RESIDUES])}
    return t.BertTokenizer(vocabulary, do_lower_case=False)


def _vit(_):
    return t.ViTImageProcessorPil(size={"height": 16, "width": 16})


def _igpt(_):
    clusters = np.random.default_rng(0).uniform(-1, 1, (15, 3)).tolist()
    return t.ImageGPTImageProcessorPil(clusters=clusters, size={"height": 6, "width": 6})


_ESM = MLP | {"pad_token_id": 1, "mask_token_id": 32, "token_dropout": True}
_ESM["max_position_embeddings"] = 66
_IMAGE = {"image_size": 16, "patch_size": 4}
_GPT = {"n_embd": 32, "n_layer": 3, "n_head": 4}

FAMILIES = {  # model class, its config, and its tokenizer or image processor
    "bert": (t.BertForMaskedLM, MLP | {"max_position_embeddings": 64}, _wordpiece),
    "albert": (t.AlbertModel, MLP | {"embedding_size": 16}, _wordpiece),
    "roberta": (t.RobertaModel, MLP | {"max_position_embeddings": 66}, _roberta),
    "gpt2": (t.GPT2LMHeadModel, _GPT | {"n_positions": 64}, _gpt2),
    "llama": (t.LlamaForCausalLM, MLP, _gpt2),
    "t5": (t.T5ForConditionalGeneration, T5, _t5),
    "bart": (t.BartModel, {"d_model": 32, "encoder_layers": 3, "decoder_layers": 1}, _roberta),
    "esm2": (t.EsmForMaskedLM, _ESM | {"position_embedding_type": "rotary"}, _esm),
    "esm1b": (t.EsmForMaskedLM, _ESM | {"emb_layer_norm_before": True}, _esm),
    "protbert": (t.BertForMaskedLM, MLP, _protbert),
    "prott5": (t.T5ForConditionalGeneration, T5, _prott5),
    "vit": (t.ViTForImageClassification, MLP | _IMAGE, _vit),
    "dinov2": (t.Dinov2Model, SIZE | _IMAGE, _vit),
    "dinov2-registers": (t.Dinov2WithRegistersModel, SIZE | _IMAGE, _vit),
    "igpt": (t.ImageGPTModel, _GPT | {"vocab_size": 16, "n_positions": 36}, _igpt),
}


CHAT_TEMPLATE = (
    "{% if messages[0].role != 'system' %}"
    "<|im_start|>system\nthe user is a fox<|im_end|>\n{% endif %}"
    "{% for m in messages %}"
    "<|im_start|>{{ m.role }}\n{{ m.content | trim }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def _chat(folder):
    tokenizer = _gpt2(folder)
    tokenizer.add_tokens(["<|im_start|>", "<|im_end|>"], special_tokens=True)
    tokenizer.chat_template = CHAT_TEMPLATE
    return tokenizer


def _six_mers(folder):
    """As the Nucleotide Transformer's."""
    words = ["".join(word) for word in itertools.product("ACGT", repeat=6)]
    vocabulary = ["<unk>", "<pad>", "<mask>", "<cls>", *words, *"ACGTN"]
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    return t.EsmTokenizer(str(folder / "vocab.txt"), eos_token=None)


def _letters(folder):
    vocabulary = ["<pad>", "<s>", "</s>", "<unk>", "|", *string.ascii_uppercase]
    (folder / "vocab.json").write_text(json.dumps({word: n for n, word in enumerate(vocabulary)}))
    return t.Wav2Vec2CTCTokenizer(str(folder / "vocab.json"))


def _naflex(_):
    return t.Siglip2ImageProcessorPil(patch_size=4, max_num_patches=20)


_TEXT = MLP | {"num_key_value_heads": 2, "head_dim": 8, "vocab_size": 400}
_TOWERS = {"text_config": _TEXT, "vision_config": MLP | _IMAGE | {"num_hidden_layers": 2}}
_QWEN = {
    "text_config": _TEXT | {"layer_types": ["linear_attention"] * 2 + ["full_attention"]},
    "vision_config": {"depth": 1, "hidden_size": 32, "num_heads": 4, "intermediate_size": 48},
}
_QWEN["text_config"] |= {"head_dim": 32, "linear_key_head_dim": 8, "linear_value_head_dim": 8}
_MOBILE = {"embedding_size": 16, "intra_bottleneck_size": 16, "pad_token_id": None}
_AUDIO = MLP | {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 16}

OTHERS = {  # classes by name, since importing each takes time
    "chat": ("LlamaForCausalLM", MLP, _chat),
    "opt": ("OPTForCausalLM", SIZE | {"ffn_dim": 48, "word_embed_proj_dim": 32}, _gpt2),
    "pythia": ("GPTNeoXForCausalLM", MLP, _gpt2),
    "dna": ("EsmForMaskedLM", _ESM | {"mask_token_id": 2}, _six_mers),
    "esmc": ("EsmcForMaskedLM", MLP, lambda _: t.EsmcTokenizer()),
    "fnet": ("FNetModel", {"hidden_size": 32, "num_hidden_layers": 3}, _wordpiece),
    "convbert": ("ConvBertModel", MLP | {"embedding_size": 32}, _wordpiece),
    "mobilebert": ("MobileBertModel", MLP | _MOBILE, _wordpiece),
    "gemma3": ("Gemma3ForConditionalGeneration", _TOWERS | {"mm_tokens_per_image": 4}, _gpt2),
    "mistral3": ("Mistral3ForConditionalGeneration", _TOWERS, _gpt2),
    "qwen3.5": ("Qwen3_5ForConditionalGeneration", _QWEN, _gpt2),
    "ijepa": ("IJepaModel", MLP | _IMAGE, _vit),
    "naflex": ("Siglip2VisionModel", MLP | {"patch_size": 4, "num_patches": 16}, _naflex),
    "dinov3": ("DINOv3ViTModel", MLP | _IMAGE | {"num_register_tokens": 4}, _vit),
    "yolos": ("YolosModel", MLP | {"image_size": [16, 16], "patch_size": 4}, _vit),
    "resnet": ("ResNetModel", {"hidden_sizes": [8, 8], "depths": [1, 1]}, _vit),
    "wav2vec2": ("Wav2Vec2ForCTC", _AUDIO, _letters),
}


def build(family, folder, **changes):
    """Returns the model and its processor. Norms get random weights too, so taps differ."""
    model_class, config, make_processor = (FAMILIES | OTHERS)[family]
    model_class = getattr(t, model_class) if isinstance(model_class, str) else model_class
    folder.mkdir(parents=True, exist_ok=True)
    processor = make_processor(folder)
    if hasattr(processor, "get_vocab") and "text_config" not in config:
        config = config | {"vocab_size": len(processor)}
    torch.manual_seed(0)
    model = model_class(model_class.config_class(**deepcopy(config) | changes)).eval()
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if weight.dim() == 1 and ("norm" in name.lower() or "ln_" in name):
                weight += 0.3 * torch.randn_like(weight)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    if family == "protbert":  # as published
        saved = json.loads((folder / "config.json").read_text())
        del saved["model_type"]
        (folder / "config.json").write_text(json.dumps(saved))
    return model, processor
