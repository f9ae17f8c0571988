"""How large a model is, from its config.json alone."""

from dataclasses import dataclass
from typing import Any

_NAMES = {
    "depth": ("num_hidden_layers", "n_layer", "n_layers", "num_layers", "encoder_layers", "depth"),
    "width": ("hidden_size", "n_embd", "d_model", "dim", "embed_dim"),
    "vocabulary": ("vocab_size",),
}
_TOWERS = {"image": ("vision_config",), "text": ("text_config", "llm_config", "encoder")}


@dataclass(frozen=True)
class Sizes:
    """Of one stack of blocks. A size that the config does not state is 0."""

    depth: int
    width: int
    vocabulary: int

    @property
    def block_parameters(self) -> int:
        """Roughly: four square matrices for attention, and eight for the MLP."""
        return 12 * self.depth * self.width**2

    @property
    def parameters(self) -> int:
        return self.block_parameters + self.vocabulary * self.width


def sizes(config: dict[str, Any], kind: str) -> Sizes:
    """Of the stack that reads items of this kind, however deep its config is nested."""
    wanted = _TOWERS["image" if kind == "image" else "text"]
    parts = _parts(config)
    named = [part for name, part in parts if name in wanted]
    return next((found for part in (*named, config) if (found := _stated(part)).width), _stated({}))


def parameters(config: dict[str, Any]) -> int:
    """Of all the model's towers, since all are downloaded and loaded."""
    return sum(each.parameters for each in {sizes(config, kind) for kind in _TOWERS})


def _parts(config: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    nested = [(name, part) for name, part in config.items() if isinstance(part, dict)]
    return nested + [inner for _, part in nested for inner in _parts(part)]


def _stated(config: dict[str, Any]) -> Sizes:
    def first(names: tuple[str, ...]) -> int:
        return next((config[name] for name in names if isinstance(config.get(name), int)), 0)

    return Sizes(**{size: first(names) for size, names in _NAMES.items()})
