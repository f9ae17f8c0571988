"""Keys of cached vectors. Those that layerscope 0.1.0 computed wrongly must not be found again.

This is a closed list of past faults, so it may go by names, and needs no weights to be loaded.
"""

import json
import re

from layerscope.data.dataset import Dataset
from layerscope.models.identity import ModelSpec
from layerscope.store.files import digest

_SAW_PADDING = {"canine", "convbert", "cpmant", "fnet", "mobilebert", "nystromformer", "yoso"}
_NO_CLASS_TOKEN = {"aimv2", "idefics3", "ijepa", "smolvlm", "swin2sr", "granite_docling"}
_TRAILING_TOKENS = {"yolos"}


def vectors_key(spec: ModelSpec, dataset: Dataset, pool: str | None = None) -> str:
    """`spec.key`, unless vectors of this data that are stored under it may be wrong."""
    family = spec.config.get("model_type")
    wrong = (
        family in _SAW_PADDING | _TRAILING_TOKENS
        or (pool == "cls" and dataset.kind == "image" and _lacks_class_token(family))
        or _rounded_rotary(spec)
        or (dataset.kind == "text" and _unsplit(spec))
        or (dataset.kind == "protein" and _lost_residues(spec, dataset))
    )
    return digest(spec.key, "corrected") if wrong else spec.key


def _lacks_class_token(family: str | None) -> bool:
    return str(family).partition("_vision")[0] in _NO_CLASS_TOKEN


def _rounded_rotary(spec: ModelSpec) -> bool:
    if spec.dtype == "fp32" or spec.config.get("position_embedding_type") == "absolute":
        return False
    rotary = re.search(r'"(rope_|rotary|llama|falcon)', json.dumps(spec.config))
    return spec.origin == "fair-esm" or bool(rotary and spec.untrained_seed is not None)


def _unsplit(spec: ModelSpec) -> bool:
    """An EsmTokenizer read each run of letters as one unknown token."""
    if spec.loaded:
        return type(spec.loaded[1]).__name__ == "EsmTokenizer"
    named = spec.parts.processor.settings("tokenizer_config.json").get("tokenizer_class")
    return named == "EsmTokenizer" or (not named and spec.config.get("model_type") == "esm")


def _lost_residues(spec: ModelSpec, dataset: Dataset) -> bool:
    """U, Z, O and B were X to all models but ESM, which is right only for ProtBert's kind."""
    if spec.origin == "fair-esm" or spec.config.get("model_type") == "esm":
        return False
    if not any(re.search("[UZOB]", item) for item in dataset.items):
        return False
    from layerscope.models import pretrained  # slow, but seldom reached
    from layerscope.models.vocabularies import needs_spaces

    if spec.loaded:
        return hasattr(spec.loaded[1], "get_vocab") and not needs_spaces(spec.loaded[1])
    with pretrained.explained(spec):
        return not needs_spaces(pretrained.tokenizer(spec, pretrained.config(spec)))
