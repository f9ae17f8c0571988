"""fair-esm checkpoints (.pt), read without running the code that a pickle can hold."""

import argparse
import pickle
import warnings
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from layerscope.errors import InputError, first_line, is_out_of_memory
from layerscope.models.encoders import Encoder, ProteinEncoder
from layerscope.models.identity import ModelSpec
from layerscope.tensors import DTYPES, cast, choose_device

_MOST_TOKENS = 1024


class FairEsm(nn.Module):
    """Gives a fair-esm model the calling convention of transformers."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.config = SimpleNamespace(num_hidden_layers=len(model.layers))

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> SimpleNamespace:
        last = self.config.num_hidden_layers  # fair-esm finds the padding by its id
        out = self.model(input_ids, repr_layers=[last])
        return SimpleNamespace(last_hidden_state=out["representations"][last])


class WithHead(nn.Module):
    """The model's head once more, after the trunk, whose last layer may have been changed."""

    def __init__(self, trunk: Any) -> None:
        super().__init__()
        self.trunk = trunk

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> SimpleNamespace:
        last, model = self.trunk(input_ids, attention_mask).last_hidden_state, self.trunk.model
        if hasattr(model, "lm_head"):
            return SimpleNamespace(logits=model.lm_head(last))
        return SimpleNamespace(logits=linear(last, model.embed_out, model.embed_out_bias))  # ESM-1


def load(spec: ModelSpec) -> tuple[Any, Encoder]:
    from esm.pretrained import load_model_and_alphabet_core

    if spec.untrained_seed is not None:
        raise InputError("--untrained needs a transformers model. Use a name such as esm2-35m.")
    try:
        with torch.serialization.safe_globals([argparse.Namespace]):
            data = torch.load(spec.source, map_location="cpu", weights_only=True)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of the contact head, which we never run
            name = "esm1" if data.get("args") else "esm2"  # picks the architecture
            model, alphabet = load_model_and_alphabet_core(name, data, None)
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{spec.source} is not a plain fair-esm checkpoint, and unpickling other objects "
            "could run code. Use the model's hub id, or a transformers folder."
        ) from error
    except (RuntimeError, KeyError, AttributeError, EOFError, ValueError, IndexError) as error:
        if is_out_of_memory(error):
            raise
        raise InputError(
            f"{spec.source} is not a fair-esm checkpoint ({first_line(error)}). "
            "For a transformers model, give its folder."
        ) from error
    encoder = ProteinEncoder(
        alphabet.to_dict(),
        before=[alphabet.cls_idx] if alphabet.prepend_bos else [],
        after=[alphabet.eos_idx] if alphabet.append_eos else [],
        pad=alphabet.padding_idx,
        mask=alphabet.mask_idx,
        limit=min(spec.max_tokens or _MOST_TOKENS, _MOST_TOKENS),
    )
    if spec.dtype != "fp32":
        _keep_in(model, DTYPES[spec.dtype])
    return FairEsm(model).to(choose_device(spec.device)), encoder


def _keep_in(model: nn.Module, dtype: torch.dtype) -> None:
    """ESM-1b's token dropout and ESM-2's rotary tables would bring float32 back."""
    from esm.rotary_embedding import RotaryEmbedding

    def narrowed(values: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(x.to(dtype) if x.is_floating_point() else x for x in values)

    cast(model, dtype)
    for part in (*model.children(), *model.get_submodule("layers").children()):
        part.register_forward_pre_hook(lambda _, inputs: narrowed(inputs))
    for part in model.modules():
        if isinstance(part, RotaryEmbedding):
            part.register_forward_hook(lambda _, inputs, outputs: narrowed(outputs))
