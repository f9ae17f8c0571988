"""A transformers model and its tokenizer or image processor, from a folder or the hub."""

import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import transformers
from safetensors import SafetensorError
from torch import Tensor, nn

from layerscope import catalog
from layerscope.errors import InputError, first_line, is_out_of_memory, listing
from layerscope.models.identity import ModelSpec
from layerscope.models.kinds import is_masked
from layerscope.models.places import Place, rate_limited, status_of
from layerscope.tensors import DTYPES, cast, choose_device, seeded

_UNUSED = ("pooler", "contact_head", "mask_token")  # weights that we never run
_TASKS = {  # of peft
    "CAUSAL_LM": "AutoModelForCausalLM",
    "SEQ_2_SEQ_LM": "AutoModelForSeq2SeqLM",
    "SEQ_CLS": "AutoModelForSequenceClassification",
    "TOKEN_CLS": "AutoModelForTokenClassification",
    "QUESTION_ANS": "AutoModelForQuestionAnswering",
}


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
        own = f" It has Python code of its own, which was not run. {trust}" if unrun else ""
        if "trust_remote_code" in str(error):
            raise InputError(
                f"Model '{spec.name}' needs Python code from its repository. {trust}"
            ) from error
        raise InputError(
            f"Cannot load model '{spec.name}': {first_line(error)} Check that it is a "
            f"transformers model with weights and a tokenizer, and that it can be downloaded.{own}"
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
    """With `head`, the whole language model."""
    masked = is_masked(spec)
    whole = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
    auto = whole if head else _auto_class(spec, config)
    if spec.untrained_seed is not None:
        with seeded(spec.untrained_seed):
            module = auto.from_config(config, trust_remote_code=spec.trust_remote_code)
        return cast(module, DTYPES[spec.dtype]).to(choose_device(spec.device))
    if adapter := spec.parts.adapter:
        settings, saved = _read_adapter(spec, adapter)
        auto = _adapted_class(config, settings, list(saved)) or _auto_class(spec, config)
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
    unused = (*_UNUSED, "decoder.") if has_decoder(config) else _UNUSED  # OPT is all "decoder."
    missing = sorted(k for k in report["missing_keys"] if not any(u in k for u in unused))
    if needed := [name for name in missing if name.startswith(trunk)]:
        raise ValueError(f"its weights lack {listing(needed, 3)}, which would stay random.")
    if head and (missing or not (module.can_generate() or "MaskedLM" in type(module).__name__)):
        raise NoHeadError(
            f"The weights of '{spec.name}' hold no head that predicts tokens. Use a checkpoint "
            "that was saved with its language-model head."
        )
    if adapter and adapter != spec.parts.weights:  # beside whole weights, transformers applied it
        _adapt(module, settings, saved, trunk)
    return module if spec.device_map else module.to(choose_device(spec.device))


def _read_adapter(spec: ModelSpec, place: Place) -> tuple[Any, dict[str, Tensor]]:
    """peft's config, and the weights."""
    import peft  # slow, and seldom needed

    file = place.file("adapter_model.safetensors") or place.file("adapter_model.bin")
    if file is None:
        raise InputError(f"The adapter '{spec.name}' has no weights. Save it again.")
    settings = peft.PeftConfig.from_pretrained(str(file.parent))
    if settings.is_prompt_learning or getattr(settings, "alora_invocation_tokens", None):
        raise InputError(
            f"The adapter '{spec.name}' works through the prompt, not on the weights alone. "
            "Compute the vectors yourself and use `layerscope import`."
        )
    return settings, peft.load_peft_weights(str(file.parent), device="cpu")


def _adapted_class(config: Any, settings: Any, names: list[str]) -> Any:
    """The class with a head that the adapter was trained in, since it names that class's parts."""
    prefix = getattr(transformers.MODEL_MAPPING.get(type(config), None), "base_model_prefix", None)
    has_head = any(name.startswith(f"base_model.model.{prefix}.") for name in names)
    recorded = (settings.auto_mapping or {}).get("base_model_class")
    published = (config.architectures or []) if has_head else []
    named = [recorded, _TASKS.get(settings.task_type), *published]
    return next((getattr(transformers, n) for n in named if n and hasattr(transformers, n)), None)


def _adapt(module: Any, settings: Any, saved: dict[str, Tensor], trunk: str) -> None:
    """In place, and not merged: merging into a tied head would change the input embeddings."""
    import peft

    settings.inference_mode = True
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # what did not fit is checked below
        adapted = peft.get_peft_model(module, settings)
        wanted = peft.get_peft_model_state_dict(adapted, save_embedding_layers=False)
        # A classifier's head may have another number of classes, and is never run.
        report: Any = peft.set_peft_model_state_dict(adapted, saved, ignore_mismatched_sizes=True)
    shapes = {name: x.shape for name, x in (adapted.state_dict() | wanted).items()}
    unfit = {name for name, x in saved.items() if shapes.get(name, x.shape) != x.shape}
    unfit |= {*report.unexpected_keys, *(wanted.keys() - saved.keys())}
    names = sorted(name.removeprefix("base_model.model.") for name in unfit)
    if needed := [n for n in names if n.startswith(trunk) or "lm_head" in n]:
        raise ValueError(f"its adapter does not fit its base model at {listing(needed, 3)}.")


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
