"""Which weights a model name means, settled without loading them or importing torch."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from layerscope import catalog
from layerscope.errors import InputError
from layerscope.models.embedder import Embedder, read_embedder
from layerscope.models.places import Place, hub_file, unknown
from layerscope.models.sizes import Sizes, parameters, sizes
from layerscope.options import ModelOptions
from layerscope.store.files import digest

ADAPTER = "adapter_config.json"
_MODEL_FILES = {".safetensors", ".bin", ".json", ".txt", ".model", ".py"}
_PROCESSOR_FILES = ("*token*.json", "vocab*", "merges.txt", "*.model", "*processor_config.json")


class Window(NamedTuple):
    size: int  # tokens
    seed: int


@dataclass(frozen=True)
class Parts:
    """A training checkpoint may hold only some of a model. Usually these are one place."""

    weights: Place
    processor: Place  # the tokenizer or image processor
    adapter: Place | None = None

    @property
    def places(self) -> list[Place]:
        return list(dict.fromkeys(filter(None, (self.adapter, self.weights, self.processor))))


@dataclass(frozen=True)
class ModelSpec:
    """All that a process needs to load a model, and to turn items into its inputs."""

    name: str
    origin: str  # hub, folder, fair-esm or memory
    source: str  # hub id or path
    revision: str  # commit, or hash of the weights
    parts: Parts
    untrained_seed: int | None
    dtype: str
    max_tokens: int | None
    device: str
    device_map: str | None
    trust_remote_code: bool
    config: dict[str, Any] = field(compare=False)
    loaded: tuple[Any, Any] | None = field(default=None, compare=False)
    chat: bool = False
    window: Window | None = None
    embedder: Embedder | None = None  # of a sentence-transformers model

    @property
    def key(self) -> str:
        """Everything that changes the vectors."""
        return digest(
            [self.revision, *(place.revision for place in self.parts.places)],
            [self.untrained_seed, self.dtype, self.max_tokens, self.window],
            self.trust_remote_code and self.has_own_code,
            self.chat and _chat_template(self.parts, self.loaded),
            self.embedder and _embedder_key(self.embedder),
        )

    @property
    def has_own_code(self) -> bool:
        files = ("tokenizer_config.json", "preprocessor_config.json")
        return "auto_map" in self.config or any(
            "auto_map" in self.parts.processor.settings(name) for name in files
        )

    def sizes(self, kind: str) -> Sizes:
        """Of the stack that reads items of this kind."""
        return sizes(self.config, kind)

    @property
    def parameters(self) -> int:
        """A rough count, over all towers."""
        return parameters(self.config)

    def describe(self) -> dict[str, Any]:
        names = ("name", "origin", "source", "revision", "untrained_seed", "dtype", "max_tokens")
        size, seed = self.window or (None, None)
        inputs = {"chat": self.chat, "window": size, "window_seed": seed}
        return {name: getattr(self, name) for name in names} | inputs


def identify(model: Any, options: ModelOptions, *, conversations: bool = False) -> ModelSpec:
    """`model` is a short name, hub id, folder, fair-esm file or (model, tokenizer) pair.

    `conversations` says whether the items are such, which decides on the chat template.
    """
    loaded = None
    if isinstance(model, str | Path):
        place = _locate(model, options.revision)
        path = Path(place.source)
        name = {"hub": place.source, "folder": path.name, "fair-esm": path.stem}[place.origin]
    else:
        loaded = _pair(model)
        name = loaded[0].config.name_or_path or type(loaded[0]).__name__
        name = Path(name).name if Path(name).exists() else name  # a path must not travel
        place = Place("memory", name, _hash_loaded(*loaded))
    if options.revision and place.origin != "hub":
        raise InputError(f"--revision picks a hub model's version, and '{name}' is local. Drop it.")
    if loaded and (options.untrained or options.dtype != "fp32" or options.scheduler):
        raise InputError(
            "A loaded model is used as it is. Pass its name to use untrained, dtype or scheduler."
        )
    if options.chat and options.window:
        raise InputError("--window would cut into the template of --chat. Use one of them.")
    parts, embedder, chat = _parts(place), read_embedder(place), options.chat
    if chat is None:
        chat = conversations and not options.window and bool(_chat_template(parts, loaded))
    borrows = place.origin == "folder" and len(parts.places) > 1
    return ModelSpec(
        name=name,
        origin=place.origin,
        source=place.source,
        revision=digest([each.revision for each in parts.places]) if borrows else place.revision,
        parts=parts,
        untrained_seed=options.seed if options.untrained else None,
        config=loaded[0].config.to_dict() if loaded else parts.weights.settings("config.json"),
        loaded=loaded,
        window=Window(options.window, options.seed) if options.window else None,
        max_tokens=options.max_tokens or (embedder.max_tokens if embedder else None),
        chat=chat,
        embedder=embedder,
        **options.pick("dtype", "device", "device_map", "trust_remote_code"),
    )


def weights_at_hand(spec: ModelSpec) -> bool:
    place = spec.parts.weights
    config = place.file("config.json")
    return place.origin != "hub" or bool(config and _has_weights(config.parent))


def _chat_template(parts: Parts, loaded: tuple[Any, Any] | None) -> Any:
    if loaded:
        return getattr(loaded[1], "chat_template", None)
    if file := parts.processor.file("chat_template.jinja"):
        return file.read_text("utf-8")
    return parts.processor.settings("tokenizer_config.json").get("chat_template")


def _embedder_key(embedder: Embedder) -> list[Any]:
    """A folder's revision does not cover the folders of its modules."""
    place = embedder.place
    folders = [folder for _, folder in embedder.modules] if place.origin == "folder" else []
    files = [file for folder in folders for file in sorted(Path(place.source, folder).glob("*"))]
    return [asdict(embedder) | {"place": None}, _hash_files(files)]


def _locate(model: str | Path, revision: str | None = None) -> Place:
    path, marks = Path(model).expanduser(), ("config.json", ADAPTER)
    if path.is_file():
        return Place("fair-esm", str(path.resolve()), _hash_files([path]))
    if any((path / mark).is_file() for mark in marks):
        files = (file for file in sorted(path.iterdir()) if file.suffix in _MODEL_FILES)
        return Place("folder", str(path.resolve()), _hash_files(files))
    repository = catalog.hub_id(str(model))
    for mark in marks:
        if file := hub_file(repository, mark, revision):
            return Place("hub", repository, file.parent.name)
    raise unknown(repository)


def _parts(place: Place) -> Parts:
    if not (adapter := place.settings(ADAPTER)):
        return Parts(place, _processor(place) or _lender(place) or place)
    if place.origin == "folder" and place.file("config.json") and _has_weights(Path(place.source)):
        return Parts(place, _processor(place) or _lender(place) or place, place)
    named = adapter.get("base_model_name_or_path")
    try:
        base = _locate(str(named), adapter.get("revision"))
        if base.file("config.json") is None:
            raise InputError("It is not a whole transformers model.")
    except InputError as error:
        raise InputError(
            f"'{place.source}' is an adapter, and its base model cannot be used. {error} The base "
            f"is named by base_model_name_or_path in {ADAPTER}."
        ) from error
    return Parts(base, _processor(place, sure=True) or _parts(base).processor, place)


def _processor(place: Place, *, sure: bool = False) -> Place | None:
    """The place with the tokenizer or image processor: this one, or else its parent folder."""
    if place.origin != "folder":
        return place if not sure or place.file("tokenizer_config.json") else None
    if _processor_files(folder := Path(place.source)):
        return place
    files = _processor_files(folder.parent)
    return Place("folder", str(folder.parent), _hash_files(files)) if files else None


def _lender(place: Place) -> Place | None:
    """The model that training began from, if the config names one that can still be found."""
    if named := place.settings("config.json").get("_name_or_path"):
        with suppress(InputError):
            return _processor(_locate(named))
    return None


def _processor_files(folder: Path) -> list[Path]:
    return sorted({file for pattern in _PROCESSOR_FILES for file in folder.glob(pattern)})


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(name)) for name in ("model*.safetensors", "pytorch_model*.bin"))


def _pair(model: Any) -> tuple[Any, Any]:
    if not (isinstance(model, tuple | list) and len(model) == 2 and hasattr(model[0], "config")):
        raise InputError("Pass a loaded model as a pair: (model, tokenizer or image processor).")
    is_peft = hasattr(model[0], "get_base_model")  # its adapters sit inside the model that it wraps
    return model[0].get_base_model() if is_peft else model[0], model[1]


def _hash_files(paths: Iterable[Path]) -> str:
    return digest([_hash_file(path, path.stat().st_ctime_ns) for path in paths if path.is_file()])


@lru_cache(maxsize=256)
def _hash_file(path: Path, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_loaded(model: Any, processor: Any) -> str:
    import torch

    weights = hashlib.sha256()
    for tensor in model.state_dict().values():
        weights.update(tensor.detach().cpu().reshape(-1).view(torch.uint8).numpy().data)
    if hasattr(processor, "get_vocab"):
        # The sample shows settings such as lower-casing, which the vocabulary does not.
        settings = [processor.get_vocab(), processor("A Café, 1.")["input_ids"]]
    else:
        settings = [processor.to_json_string()]
    return digest(weights.hexdigest(), model.config.to_json_string(), settings)
