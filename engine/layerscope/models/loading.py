"""From a ModelSpec to a Model: a stack of blocks and the encoder that feeds it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import nn

from layerscope import catalog, progress
from layerscope.errors import InputError, first_line, listing
from layerscope.models import fair_esm
from layerscope.models.encoders import Encoder, ImageEncoder, token_encoder
from layerscope.models.identity import ModelSpec
from layerscope.models.stack import Stack
from layerscope.tensors import choose_device, seeded

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_UNUSED = ("pooler", "contact_head", "mask_token", "decoder.")  # weights that we never run
_WANTED = {"text": "text", "protein": "protein sequences", "image": "images", "dna": "DNA or RNA"}
_REMEDIES = {
    ("protein", "text"): " If the items really are proteins, pass --kind protein.",
    ("protein", "dna"): " Translate them first, or pass --kind protein if they are proteins.",
    ("text", "protein"): " To read the items as text all the same, pass --kind text.",
    ("text", "dna"): " If it was trained on nucleotides, pass --kind text.",
}


@dataclass
class Model:
    stack: Stack
    encoder: Encoder
    notes: list[str]


def load(spec: ModelSpec, kind: str) -> Model:
    """The model, for items of this kind. The last one loaded by name stays in memory."""
    return _assemble(spec, kind) if spec.loaded else _last_loaded(spec, kind)


def _assemble(spec: ModelSpec, kind: str) -> Model:
    with progress.step("Loading the model"), _quiet(), torch.device("cpu"):
        if spec.origin == "fair-esm":
            module, encoder = fair_esm.load(spec)
            module.to(choose_device(spec.device), DTYPES[spec.dtype])
            _require_kind(spec.name, encoder.kind, kind)
            return Model(Stack(module, encoder.probe()), encoder, [])
        whole, processor = spec.loaded or _from_pretrained(spec, kind)
        module, notes = _trunk(whole, kind)
        if hasattr(processor, "get_vocab"):
            encoder = token_encoder(processor, module, spec.max_tokens)
        else:
            encoder = ImageEncoder(processor, module.config)
        _require_kind(spec.name, encoder.kind, kind)
        return Model(Stack(module, encoder.probe()), encoder, notes)


_last_loaded = lru_cache(maxsize=1)(_assemble)


def _require_kind(name: str, reads: str, given: str) -> None:
    if reads != given:
        raise InputError(
            f"Model '{name}' reads {_WANTED[reads]}, but the data is {_WANTED[given]}. Choose a "
            f"model for this data (see `layerscope models`).{_REMEDIES.get((reads, given), '')}"
        )


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the report on unused heads; weights that matter are checked below."""
    logging = transformers.utils.logging
    level = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda make, args, named: make(*args, **named | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)


def _from_pretrained(spec: ModelSpec, kind: str) -> tuple[nn.Module, Any]:
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    for known in catalog.MODELS.values():
        if known.hub_id == spec.source:
            _require_kind(spec.name, known.kind, kind)  # before gigabytes are downloaded
    try:
        config = _config(spec)
        reads_images = config.model_type == "imagegpt" or hasattr(config, "patch_size")
        if reads_images or (kind == "image" and hasattr(config, "vision_config")):
            _require_kind(spec.name, "image", kind)
            processor = _fetch(transformers.AutoImageProcessor.from_pretrained, spec, backend="pil")
        else:
            processor = _tokenizer(spec, config)
        return _weights(spec, config), processor
    except (OSError, ValueError, KeyError, RuntimeError, ImportError, SafetensorError) as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"Model '{spec.name}' needs Python code from its repository. If you trust that "
                "code, pass --trust-remote-code on the command line."
            ) from error
        raise InputError(
            f"Cannot load model '{spec.name}': {first_line(error)} Check that it is a "
            "transformers model with weights and a tokenizer, and that it can be downloaded."
        ) from error


def _fetch(loader: Callable[..., Any], spec: ModelSpec, **options: Any) -> Any:
    """From the local cache if it is all there, so that a cached model needs no network."""
    options["trust_remote_code"] = spec.trust_remote_code
    if spec.origin != "hub":
        return loader(spec.source, **options)
    try:
        found = loader(spec.source, revision=spec.revision, local_files_only=True, **options)
        if not _is_blank(found):
            return found
    except (OSError, ValueError, TypeError, AttributeError):
        pass  # some file is not cached
    return loader(spec.source, revision=spec.revision, **options)


def _is_blank(found: Any) -> bool:
    """Without its files, transformers builds a tokenizer that knows no words."""
    if not hasattr(found, "get_vocab"):
        return False
    return len(set(found.get_vocab()) - set(found.all_special_tokens)) < 4


def _config(spec: ModelSpec) -> Any:
    if "model_type" in spec.config:
        config = _fetch(transformers.AutoConfig.from_pretrained, spec)
    else:
        is_bert = any(name.startswith("Bert") for name in spec.config.get("architectures", []))
        model_type = catalog.MODEL_TYPES.get(spec.source, "bert" if is_bert else None)
        if model_type is None:
            raise ValueError("its config.json has no model_type.")
        config = transformers.AutoConfig.for_model(model_type, **spec.config)
    if hasattr(config, "mask_ratio"):
        config.mask_ratio = 0.0  # a masked autoencoder would drop patches at random
    return config


def _tokenizer(spec: ModelSpec, config: Any) -> Any:
    tokenizer = _fetch(transformers.AutoTokenizer.from_pretrained, spec, config=config)
    if _is_blank(tokenizer):
        raise ValueError("it has no tokenizer files.")
    return tokenizer


def _weights(spec: ModelSpec, config: Any) -> nn.Module:
    encoder_only = config.is_encoder_decoder or "t5" in config.model_type
    has_class = encoder_only and type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    auto = transformers.AutoModelForTextEncoding if has_class else transformers.AutoModel
    dtype = DTYPES[spec.dtype]
    if spec.untrained_seed is not None:
        with seeded(spec.untrained_seed):
            module = auto.from_config(config, trust_remote_code=spec.trust_remote_code)
        return module.to(choose_device(spec.device), dtype)
    module, report = _fetch(
        auto.from_pretrained,
        spec,
        config=config,
        dtype=dtype,
        device_map=spec.device_map,
        output_loading_info=True,
    )
    if missing := sorted(k for k in report["missing_keys"] if not any(u in k for u in _UNUSED)):
        raise ValueError(f"its weights lack {listing(missing, 3)}, which would stay random.")
    return module if spec.device_map else module.to(choose_device(spec.device))


def _trunk(whole: Any, kind: str) -> tuple[Any, list[str]]:
    """The part of a model that turns the items into hidden states."""
    module = whole.base_model
    tower = "vision_model" if kind == "image" else "text_model"
    if hasattr(module, tower):
        return getattr(module, tower), [f"The layers are those of the model's {tower}."]
    if module.config.is_encoder_decoder or "t5" in module.config.model_type:
        return module.get_encoder(), ["The layers are those of the model's encoder."]
    return module, []
