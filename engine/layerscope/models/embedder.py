"""How a sentence-transformers model makes its own embedding, read from its small files."""

from dataclasses import dataclass
from typing import Any, TypedDict

from layerscope.errors import InputError, listing
from layerscope.models.places import Place

_OLDER_FLAGS = {  # in the order in which their vectors are joined
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
_AFTER_POOLING = {"Dense", "Normalize", "Dropout"}


class _Module(TypedDict):
    type: str
    path: str


@dataclass(frozen=True)
class Embedder:
    place: Place
    modules: tuple[tuple[str, str], ...]  # the class and folder of each, after the transformer
    pools: tuple[str, ...]  # their vectors are joined
    max_tokens: int | None
    lower_case: bool
    prompt: str  # put before every text
    pools_prompt: bool
    width: int | None  # the embedding is cut to this

    def prepared(self, text: str) -> str:
        return (self.prompt + text).lower() if self.lower_case else self.prompt + text

    def require_known(self, name: str) -> None:
        first, *later = (kind for kind, _ in self.modules)
        unknown = [kind for kind in later if kind not in _AFTER_POOLING]
        unknown += [] if first == "Pooling" else [first]
        unknown += sorted(set(self.pools) - {"last", *_OLDER_FLAGS.values()})
        unknown += ["include_prompt: false"] if self.prompt and not self.pools_prompt else []
        if unknown:
            raise InputError(
                f"The embedding of '{name}' uses {listing(unknown)}, which layerscope cannot "
                "compute. Choose --pool mean, cls or last to measure the layers before it."
            )


def read_embedder(place: Place) -> Embedder | None:
    """None unless the model pools its tokens into one embedding."""
    modules = place.parsed("modules.json", list[_Module]) or []
    listed = [(each["type"].rpartition(".")[2], each["path"]) for each in modules]
    folders = dict(listed)
    if "Pooling" not in folders:
        return None
    if not (pooling := place.settings(f"{folders['Pooling']}/config.json")):
        raise InputError(
            f"Model '{place.source}' lacks {folders['Pooling']}/config.json, which its "
            "modules.json names. Save or download it again."
        )
    reading = place.settings("sentence_bert_config.json")
    whole = place.settings("config_sentence_transformers.json")
    return Embedder(
        place,
        modules=tuple(listed[1:]),
        pools=tuple("last" if mode == "lasttoken" else mode for mode in _modes(pooling)),
        max_tokens=reading.get("max_seq_length"),
        lower_case=bool(reading.get("do_lower_case")),
        prompt=(whole.get("prompts") or {}).get(whole.get("default_prompt_name")) or "",
        pools_prompt=pooling.get("include_prompt", True),
        width=whole.get("truncate_dim"),
    )


def _modes(pooling: dict[str, Any]) -> list[str]:
    flagged = [mode for flag, mode in _OLDER_FLAGS.items() if pooling.get(f"pooling_mode_{flag}")]
    named = pooling.get("pooling_mode") or flagged or "mean"
    return [named] if isinstance(named, str) else named
