"""A transformers model and its tokenizer or image processor, from a folder or the hub."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import transformers
from safetensors import SafetensorError
from torch import nn

from layerscope import catalog
from layerscope.errors import InputError, first_line, is_out_of_memory, listing
from layerscope.models import adapters
from layerscope.models.identity import ModelSpec
from layerscope.models.places import Place, rate_limited, status_of
from layerscope.tensors import DTYPES, cast, choose_device, seeded

_UNUSED = ("pooler", "contact_head", "mask_token", "decoder.")  # weights that we never run


class NoHeadError(InputError):
    """The checkpoint has no weights for the head that was asked for."""


@contextmanager
def explained(spec: ModelSpec) -> Iterator[None]:
    """Turn a failure to load into its cause and remedy."""
    try:
        yield
    except ImportError as error:
        said = " ".join(str(error).split())
        needed = re.search(r"requires the (\w+) library", said)
        remedy = (
            f"It needs {needed[1].lower()}: pip install {needed[1].lower()}" if needed else said
        )
        raise InputError(f"Cannot load model '{spec.name}'. {remedy}") from error
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        if is_out_of_memory(error):
            raise
        if status_of(error) == 429:
            raise rate_limited(spec.name) from error
        unrun = "auto_map" in spec.config and not spec.trust_remote_code
        trust = "If you trust that code, pass --trust-remote-code on the command line."
        if "trust_remote_code" in str(error):
            raise InputError(
                f"Model '{spec.name}' needs Python code from its repository. {trust}"
            ) from error
        raise InputError(
            f"Cannot load model '{spec.name}': {first_line(error)} Check that it is a "
            "transformers model with weights and a tokenizer, and that it can be downloaded."
            + f" It has Python code of its own, which was not run. {trust}"
            * unrun
        ) from error


def _fetch(loader: Callable[..., Any], spec: ModelSpec, place: Place, **options: Any) -> Any:
    """From the local cache if it is all there, so that a cached model needs no network."""
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    options["trust_remote_code"] = spec.trust_remote_code
    if place.origin != "hub":
        return loader(place.source, **options)
    try:
        found = loader(place.source, revision=place.revision, local_files_only=True, **options)
        if not _is_blank(found):
            return found
    except (OSError, ValueError, TypeError, AttributeError):
        pass  # some file is not cached
    return loader(place.source, revision=place.revision, **options)


def _is_blank(found: Any) -> bool:
    """Without its files, transformers builds a tokenizer that knows only its added tokens."""
    if not hasattr(found, "get_vocab"):
        return False
    return len(set(found.get_vocab()) - {*found.all_special_tokens, *found.get_added_vocab()}) < 4


def config(spec: ModelSpec) -> Any:
    if "model_type" in spec.config:
        found = _fetch(transformers.AutoConfig.from_pretrained, spec, spec.parts.weights)
    else:
        is_bert = any(name.startswith("Bert") for name in spec.config.get("architectures", []))
        model_type = catalog.MODEL_TYPES.get(spec.parts.weights.source, "bert" if is_bert else None)
        if model_type is None:
            raise ValueError("its config.json has no model_type.")
        found = transformers.AutoConfig.for_model(model_type, **spec.config)
    if hasattr(found, "mask_ratio"):
        found.mask_ratio = 0.0  # a masked autoencoder would drop patches at random
    return found


def image_processor(spec: ModelSpec) -> Any:
    loader = transformers.AutoImageProcessor.from_pretrained
    return _fetch(loader, spec, spec.parts.processor, backend="pil")


def tokenizer(spec: ModelSpec, config: Any) -> Any:
    place = spec.parts.processor
    found = _fetch(transformers.AutoTokenizer.from_pretrained, spec, place, config=config)
    if _is_blank(found):
        raise InputError(
            f"Model '{spec.name}' has no tokenizer files. Save its tokenizer into its folder or "
            "that folder's parent: tokenizer.save_pretrained(FOLDER)."
        )
    known = spec.sizes("text").vocabulary
    if place != spec.parts.weights and len(found) > known > 0:
        raise InputError(
            f"The tokenizer in '{place.source}' has {len(found):,} tokens, and model "
            f"'{spec.name}' knows {known:,}. Save the right tokenizer into the model's folder."
        )
    return found


def weights(spec: ModelSpec, config: Any, *, head: bool = False) -> nn.Module:
    """With `head`, the whole causal language model."""
    auto = transformers.AutoModelForCausalLM if head else _auto_class(spec, config)
    if spec.untrained_seed is not None:
        with seeded(spec.untrained_seed):
            module = auto.from_config(config, trust_remote_code=spec.trust_remote_code)
        return cast(module, DTYPES[spec.dtype]).to(choose_device(spec.device))
    module, report = _fetch(
        auto.from_pretrained,
        spec,
        spec.parts.weights,
        config=config,
        dtype=DTYPES[spec.dtype],
        device_map=spec.device_map,
        output_loading_info=True,
    )
    trunk = "" if module.base_model is module else module.base_model_prefix + "."
    missing = sorted(k for k in report["missing_keys"] if not any(u in k for u in _UNUSED))
    if needed := [name for name in missing if name.startswith(trunk)]:
        raise ValueError(f"its weights lack {listing(needed, 3)}, which would stay random.")
    if head and missing:
        raise NoHeadError(f"The weights of '{spec.name}' lack {listing(missing, 3)}.")
    if spec.parts.adapter:
        adapters.merge(module, spec.parts.adapter)
    return module if spec.device_map else module.to(choose_device(spec.device))


def _auto_class(spec: ModelSpec, config: Any) -> Any:
    """A model's own code may offer only classes with a head, whose base model then serves."""
    own = spec.config.get("auto_map", {}) if spec.trust_remote_code else {}
    heads = [
        name for name in own if name.startswith("AutoModelFor") and hasattr(transformers, name)
    ]
    if heads and "AutoModel" not in own:
        return getattr(transformers, heads[0])
    has_class = type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    encoder_only = has_decoder(config) and has_class
    return transformers.AutoModelForTextEncoding if encoder_only else transformers.AutoModel


def has_decoder(config: Any) -> bool:
    """A T5 encoder that was saved alone says that it has none, but is built with one."""
    return bool(config.is_encoder_decoder or "t5" in config.model_type)
