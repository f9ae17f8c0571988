"""Short names of well-known models. Any other hub id or folder works as well."""

from typing import NamedTuple


class Entry(NamedTuple):
    hub_id: str
    kind: str
    blocks: int
    width: int
    heads: int
    million_parameters: int
    trained_on: str


def _esm2(blocks: int, size: str, width: int, heads: int, millions: int) -> Entry:
    hub_id = f"facebook/esm2_t{blocks}_{size}_UR50D"
    return Entry(hub_id, "protein", blocks, width, heads, millions, "UniRef50")


_BOOKS = "BookCorpus, Wikipedia"

MODELS = {
    "esm2-8m": _esm2(6, "8M", 320, 20, 8),
    "esm2-35m": _esm2(12, "35M", 480, 20, 35),
    "esm2-150m": _esm2(30, "150M", 640, 20, 150),
    "esm2-650m": _esm2(33, "650M", 1280, 20, 650),
    "esm2-3b": _esm2(36, "3B", 2560, 40, 3000),
    "esm2-15b": _esm2(48, "15B", 5120, 40, 15000),
    "esm1b": Entry("facebook/esm1b_t33_650M_UR50S", "protein", 33, 1280, 20, 650, "UniRef50"),
    "esm1v": Entry("facebook/esm1v_t33_650M_UR90S_1", "protein", 33, 1280, 20, 650, "UniRef90"),
    "protbert": Entry("Rostlab/prot_bert", "protein", 30, 1024, 16, 420, "UniRef100"),
    "prott5-xl-u50": Entry(
        "Rostlab/prot_t5_xl_uniref50", "protein", 24, 1024, 32, 3000, "BFD, UniRef50"
    ),
    "igpt-s": Entry("openai/imagegpt-small", "image", 24, 512, 8, 76, "ImageNet"),
    "igpt-m": Entry("openai/imagegpt-medium", "image", 36, 1024, 8, 455, "ImageNet"),
    "igpt-l": Entry("openai/imagegpt-large", "image", 48, 1536, 16, 1400, "ImageNet"),
    "vit-base": Entry("google/vit-base-patch16-224", "image", 12, 768, 12, 86, "ImageNet-21k, 1k"),
    "dinov2-small": Entry("facebook/dinov2-small", "image", 12, 384, 6, 22, "LVD-142M"),
    "dinov2-base": Entry("facebook/dinov2-base", "image", 12, 768, 12, 87, "LVD-142M"),
    "distilgpt2": Entry("distilbert/distilgpt2", "text", 6, 768, 12, 82, "OpenWebText"),
    "gpt2": Entry("openai-community/gpt2", "text", 12, 768, 12, 124, "WebText"),
    "gpt2-medium": Entry("openai-community/gpt2-medium", "text", 24, 1024, 16, 355, "WebText"),
    "gpt2-large": Entry("openai-community/gpt2-large", "text", 36, 1280, 20, 774, "WebText"),
    "gpt2-xl": Entry("openai-community/gpt2-xl", "text", 48, 1600, 25, 1558, "WebText"),
    "minilm": Entry(
        "sentence-transformers/all-MiniLM-L6-v2", "text", 6, 384, 12, 23, "Sentence pairs"
    ),
    "bert-base-uncased": Entry("google-bert/bert-base-uncased", "text", 12, 768, 12, 110, _BOOKS),
    "bert-base-cased": Entry("google-bert/bert-base-cased", "text", 12, 768, 12, 108, _BOOKS),
    "bert-base-multilingual-cased": Entry(
        "google-bert/bert-base-multilingual-cased", "text", 12, 768, 12, 178, "Wikipedia"
    ),
    "roberta-base": Entry("FacebookAI/roberta-base", "text", 12, 768, 12, 125, "Books, news, web"),
    "t5-small": Entry("google-t5/t5-small", "text", 6, 512, 8, 60, "C4"),
    "t5-base": Entry("google-t5/t5-base", "text", 12, 768, 12, 220, "C4"),
    "smollm2-135m": Entry("HuggingFaceTB/SmolLM2-135M", "text", 30, 576, 9, 135, "Web, code"),
}

# Repositories whose config.json may not say what they are.
MODEL_TYPES = {"Rostlab/prot_bert": "bert", "Rostlab/prot_bert_bfd": "bert"}


def hub_id(name: str) -> str:
    entry = MODELS.get(name.lower())
    return entry.hub_id if entry else name


def short_name(model: str) -> str:
    known = (name for name, entry in MODELS.items() if entry.hub_id == model)
    return next(known, model.rsplit("/", 1)[-1])
