"""Whether a model reads a kind of data, as far as its small files tell. Needs no torch."""

from collections.abc import Iterable

from layerscope import catalog
from layerscope.errors import InputError
from layerscope.models.identity import ModelSpec
from layerscope.models.places import Place

_RESIDUES = set("ACDEFGHIKLMNPQRSTVWYX")
_MOST_LETTERS = 60
_SMALL_VOCABULARY = 200  # rows of embeddings, with the control tokens
_WANTED = {"text": "text", "protein": "protein sequences", "image": "images", "dna": "DNA or RNA"}
_REMEDIES = {
    ("protein", "text"): " If the items really are proteins, pass --kind protein.",
    ("protein", "dna"): " Translate them first, or pass --kind protein if they are proteins.",
    ("text", "protein"): " To read the items as text all the same, pass --kind text.",
    ("text", "dna"): " If it was trained on nucleotides, pass --kind text.",
}


def require_kind(spec: ModelSpec, kind: str) -> None:
    """Refuse what is sure to fail, before any weights are fetched. Loading settles the rest."""
    require_same(spec.name, _reads(spec, kind) or kind, kind)
    if spec.window and kind == "image":
        raise InputError("--window takes tokens from text or sequences, not images. Drop it.")


def require_same(name: str, reads: str, given: str) -> None:
    if reads != given:
        raise InputError(
            f"Model '{name}' reads {_WANTED[reads]}, but the data is {_WANTED[given]}. Choose a "
            f"model for this data (see `layerscope models`).{_REMEDIES.get((reads, given), '')}"
        )


def architectures(spec: ModelSpec) -> list[str]:
    """The classes that the weights were saved from."""
    if spec.loaded:
        return [type(spec.loaded[0]).__name__]
    return list(spec.config.get("architectures") or ())


def is_masked(spec: ModelSpec) -> bool:
    """Whether it is a trained model with a head that fills masks."""
    has_head = any(name.endswith("ForMaskedLM") for name in architectures(spec))
    return (has_head or spec.origin == "fair-esm") and spec.untrained_seed is None


def spells_proteins(words: Iterable[str]) -> bool:
    """A vocabulary of hardly more than the amino acids marks a protein model."""
    letters = {word.lstrip("▁") for word in words if not word.startswith("<")}
    return len(letters) <= _MOST_LETTERS and letters >= _RESIDUES


def _reads(spec: ModelSpec, kind: str) -> str | None:
    config = spec.config
    if spec.origin == "fair-esm":
        return "protein"
    if known := [each for each in catalog.MODELS.values() if each.hub_id == spec.source]:
        return known[0].kind
    if config.keys() & {"vision_config", "text_config", "num_mel_bins", "conv_dim"}:
        return None  # it has towers, or reads audio
    if "patch_size" in config or config.get("model_type") == "imagegpt":
        return "image"
    size = spec.sizes("text").vocabulary
    if not size or kind == ("protein" if size <= _SMALL_VOCABULARY else "text"):
        return None  # likely enough to spare reading the vocabulary
    words = _words(spec.parts.processor)
    return None if not words else "protein" if spells_proteins(words) else "text"


def _words(place: Place) -> list[str]:
    if whole := place.settings("tokenizer.json"):
        listed = whole.get("model", {}).get("vocab", [])  # a unigram model's has scores
        special = {each["content"] for each in whole.get("added_tokens", []) if each["special"]}
        words = [word if isinstance(word, str) else word[0] for word in listed]
        return [word for word in words if word not in special]
    file = place.file("vocab.txt")
    return file.read_text("utf-8", "replace").split() if file else []
