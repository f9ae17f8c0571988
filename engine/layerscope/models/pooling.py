"""From the vectors of an item's tokens to one vector."""

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from layerscope.errors import InputError, first_line
from layerscope.models.embedder import Embedder
from layerscope.tensors import is_huge, seeded


def without_huge(hidden: Tensor, among: Tensor, *, first_is_huge: bool) -> Tensor:
    """Those among [B, T] the tokens whose vectors [B, T, D] are not huge beside their item's.

    A first position that is huge at any layer stays out at all, if the item has another. Else
    items near the threshold, and successive layers, would be means of unlike things.
    """
    among = among.clone()
    if first_is_huge:
        among[:, 0] &= ~among[:, 1:].any(1)
    return among & ~is_huge(hidden.norm(dim=2).where(among, torch.nan))


def pooled(hidden: Tensor, among: Tensor, last: Tensor, pool: str) -> Tensor:
    """From hidden [B, T, D] to [B, D]. among [B, T] is true at the tokens to pool; last is [B]."""
    if pool == "cls":
        return hidden[:, 0].clone()
    if pool == "last":
        return hidden[torch.arange(len(hidden), device=hidden.device), last]
    if pool == "max":
        return hidden.masked_fill(~among[:, :, None], -torch.inf).amax(1)
    weights = among.float()
    if pool == "weightedmean":
        weights = weights * torch.arange(1, among.shape[1] + 1, device=among.device)
    total = weights.sum(1, keepdim=True)
    return (weights[:, None] @ hidden)[:, 0] / (total.sqrt() if "sqrt" in pool else total)


class Dense(nn.Module):
    """The module of that name in sentence-transformers, with the same names for its weights."""

    def __init__(self, embedder: Embedder, folder: str) -> None:
        super().__init__()
        config = embedder.place.settings(f"{folder}/config.json")
        sizes = config["in_features"], config["out_features"]
        self.linear = nn.Linear(*sizes, bias=config.get("bias", True))
        activation = config.get("activation_function", "Tanh").rpartition(".")[2]
        self.activation_function = getattr(nn, activation)()
        self.residual: nn.Module | None = None
        if config.get("use_residual"):
            self.residual = nn.Identity() if sizes[0] == sizes[1] else nn.Linear(*sizes, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        out = self.activation_function(self.linear(x))
        return out if self.residual is None else out + self.residual(x)


class Head(nn.Module):
    """What a sentence-transformers model does to its pooled vectors [B, D]."""

    def __init__(self, embedder: Embedder, untrained_seed: int | None) -> None:
        super().__init__()
        self.width, self.steps = embedder.width, nn.ModuleList()
        with seeded(untrained_seed or 0), torch.device("cpu"):
            for kind, folder in embedder.modules:
                if kind == "Dense":
                    self.steps.append(_dense(embedder, folder, trained=untrained_seed is None))
                elif kind == "Normalize":
                    self.steps.append(_Normalize())

    @torch.no_grad()
    def forward(self, x: Tensor) -> Tensor:
        for step in self.steps:
            x = step(x)
        return x[:, : self.width]


class _Normalize(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return functional.normalize(x, dim=1)


def _dense(embedder: Embedder, folder: str, *, trained: bool) -> Dense:
    place = embedder.place
    try:
        dense = Dense(embedder, folder)
        if not trained:
            return dense
        if file := place.file(f"{folder}/model.safetensors"):
            dense.load_state_dict(load_file(file))
        elif file := place.file(f"{folder}/pytorch_model.bin"):
            dense.load_state_dict(torch.load(file, map_location="cpu", weights_only=True))
        else:
            raise OSError("it has no weights")
        return dense
    except (OSError, KeyError, AttributeError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"Cannot load the module {folder} of model '{place.source}' ({first_line(error)}). "
            "Save or download it again, or choose --pool mean, cls or last."
        ) from error
