"""From a ModelSpec to a Model: a stack of blocks and the encoder that feeds it."""

import gc
import inspect
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import nn

from layerscope import progress
from layerscope.errors import InputError, is_out_of_memory
from layerscope.models import fair_esm, pretrained, probes
from layerscope.models.encoders import Encoder, TokenEncoder
from layerscope.models.identity import ModelSpec
from layerscope.models.images import ImageEncoder
from layerscope.models.kinds import require_kind, require_same
from layerscope.models.pooling import Head
from layerscope.models.stack import Stack
from layerscope.models.vocabularies import require_template, token_encoder

_TOWERS = {"image": ("vision_model", "vision_tower"), "text": ("text_model", "language_model")}
_IMPORT = "Compute the vectors yourself and use `layerscope import`."


@dataclass
class Model:
    spec: ModelSpec
    stack: Stack
    encoder: Encoder
    notes: list[str]
    pads: bool = True  # whether items of different lengths may share a batch
    with_head: nn.Module | None = None  # the module that holds the stack and its head

    @property
    def whole(self) -> nn.Module:
        assert self.with_head is not None, "load the model with its head"
        return self.with_head

    @property
    def tokens(self) -> TokenEncoder:
        """The encoder, of a model that reads text or proteins."""
        assert isinstance(self.encoder, TokenEncoder)
        return self.encoder

    @cached_property
    def embedding_head(self) -> Head:
        assert self.spec.embedder
        return Head(self.spec.embedder, self.spec.untrained_seed)

    @cached_property
    def first_is_huge(self) -> bool:
        encoder = self.encoder
        return isinstance(encoder, TokenEncoder) and probes.first_is_huge(self.stack, encoder)

    @cached_property
    def trained_first_is_huge(self) -> bool:
        """An untrained control asks the trained model, so that it keeps the same items."""
        if self.spec.untrained_seed is not None:
            with suppress(InputError):  # there may be no trained weights
                trained = replace(self.spec, untrained_seed=None)
                return _assemble(trained, self.encoder.kind, head=False).first_is_huge
        return self.first_is_huge


_last: dict[tuple[ModelSpec, str, bool], Model] = {}
_loading = threading.Lock()  # a cluster's worker has threads


def load(spec: ModelSpec, kind: str, *, head: bool = False) -> Model:
    """The model, for items of this kind. The last one loaded by name stays in memory."""
    if spec.loaded:
        return _assemble(spec, kind, head)
    with _loading:
        head = head or (spec, kind, True) in _last  # which has the same layers
        if (spec, kind, head) not in _last:
            _free_the_last()  # two models may not fit
            _last[spec, kind, head] = _assemble(spec, kind, head)
        return _last[spec, kind, head]


def _free_the_last() -> None:
    weights = [weakref.ref(w) for model in _last.values() for w in model.stack.module.parameters()]
    _last.clear()
    if any(each() is not None for each in weights):  # collecting is slow, and only cycles need it
        gc.collect()
    torch.cuda.empty_cache()


def _assemble(spec: ModelSpec, kind: str, head: bool) -> Model:
    require_kind(spec, kind)
    with progress.step("Loading the model"), _quiet(), _within_memory(spec), torch.device("cpu"):
        if spec.origin == "fair-esm":
            processor, notes = None, list[str]()
            require_template(spec, processor)
            module, encoder = fair_esm.load(spec)
            whole: nn.Module = fair_esm.WithHead(module)
        else:
            whole, processor = spec.loaded or _from_pretrained(spec, kind, head)
            require_template(spec, processor)
            module, notes = _trunk(whole, _reads(spec.name, whole.config, kind))
            if hasattr(processor, "get_vocab"):
                encoder = token_encoder(processor, module, spec)
            else:
                encoder = ImageEncoder(processor, module.config)
        require_same(spec.name, encoder.kind, kind)
        if getattr(processor, "chat_template", None) and kind == "text" and not spec.chat:
            notes.append(
                "The model has a chat template, which was not applied. If the items are prompts, "
                "pass --chat."
            )
        encoder.window = spec.window
        stack = Stack(module, encoder.probe())
        model = Model(
            spec, stack, encoder, _origin_notes(spec) + notes, with_head=whole if head else None
        )
        if not isinstance(encoder, TokenEncoder):
            encoder.has_cls = probes.leading_tokens(stack, encoder.probe()) > 0
        elif not probes.ignores_padding(stack, encoder):
            model.pads = False
            model.notes.append("Padding changes this model's vectors, so no item was padded.")
        return model


def _from_pretrained(spec: ModelSpec, kind: str, head: bool) -> tuple[nn.Module, Any]:
    """All that can be refused is refused before gigabytes are downloaded."""
    with pretrained.explained(spec):
        config = pretrained.config(spec)
        if _reads(spec.name, config, kind) == "image":
            require_same(spec.name, "image", kind)
            processor = pretrained.image_processor(spec)
        else:
            processor = pretrained.tokenizer(spec, config)
        require_template(spec, processor)
        return pretrained.weights(spec, config, head=head), processor


def _reads(name: str, config: Any, kind: str) -> str:
    """'image' or 'text', which covers proteins. A model with both towers reads what it is given."""
    tower = "image" if kind == "image" else "text"
    if getattr(config, {"image": "vision_config", "text": "text_config"}[tower], None):
        return tower
    classes = transformers.MODEL_MAPPING.get(type(config), None)
    takes = getattr(classes, "main_input_name", "input_ids")
    if takes in ("input_values", "input_features"):
        raise InputError(
            f"Model '{name}' reads audio, and audio models are not supported. {_IMPORT}"
        )
    if config.model_type == "imagegpt" or hasattr(config, "patch_size"):
        return "image"
    if takes == "pixel_values":
        raise InputError(f"Model '{name}' is not a transformer with one stack of blocks. {_IMPORT}")
    return "text"


def _trunk(whole: Any, reads: str) -> tuple[Any, list[str]]:
    """The part of a model that turns the items into hidden states."""
    module, parts = whole.base_model, []
    if "position_embeddings" in inspect.signature(module.forward).parameters:
        module = whole  # DINOv3's base model is its blocks alone
    if tower := next((name for name in _TOWERS[reads] if getattr(module, name, None)), None):
        module, parts = getattr(module, tower), [tower]
    if hasattr(module, "get_encoder") and pretrained.has_decoder(module.config):
        module, parts = module.get_encoder(), [*parts, "encoder"]
    elif tower == "language_model":
        module = module.get_decoder()  # without its head, if it has one
    return module, [f"The layers are those of the model's {'.'.join(parts)}."] if parts else []


def _origin_notes(spec: ModelSpec) -> list[str]:
    """They name no folder, since notes travel with a shared run."""
    parts, notes = spec.parts, []
    if parts.adapter and spec.untrained_seed is None:
        base = "the weights beside it" if parts.adapter == parts.weights else "its base model"
        named = f", {parts.weights.source}" if parts.weights.origin == "hub" else ""
        notes.append(f"Applied the adapter to {base}{named}.")
    if parts.processor.source != spec.source:
        is_parent = Path(spec.source).parent == Path(parts.processor.source)
        lender = "parent folder" if is_parent else "base model"
        notes.append(f"The checkpoint has no tokenizer or image processor: used its {lender}'s.")
    if "auto_map" in spec.config and not (spec.trust_remote_code or spec.loaded):
        notes.append(
            "The model has Python code of its own, but transformers' class ran in its place. "
            "If you trust that code, pass --trust-remote-code."
        )
    return notes


@contextmanager
def _within_memory(spec: ModelSpec) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError, OSError) as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(
            f"Out of memory while loading model '{spec.name}'. Use --dtype bf16, "
            "--device-map auto or a smaller model."
        ) from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the report on unused heads; the weights that matter are checked on loading."""
    logging = transformers.utils.logging
    level = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda make, args, named: make(*args, **named | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)
