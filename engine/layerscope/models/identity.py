"""Which weights a model name means, settled without loading them or importing torch."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from layerscope import catalog
from layerscope.errors import InputError, first_line
from layerscope.models.sizes import Sizes, parameters, sizes
from layerscope.options import ModelOptions
from layerscope.store.files import digest

_MODEL_FILES = {".safetensors", ".bin", ".json", ".txt", ".model", ".py"}
_SETTINGS_FILES = ("config.json", "tokenizer_config.json", "preprocessor_config.json")


@dataclass(frozen=True)
class ModelSpec:
    """All that a process needs to load a model."""

    name: str
    origin: str  # hub, folder, fair-esm or memory
    source: str  # hub id or path
    revision: str  # commit, or hash of the weights
    untrained_seed: int | None
    dtype: str
    max_tokens: int | None
    device: str
    device_map: str | None
    trust_remote_code: bool
    config: dict[str, Any] = field(compare=False)
    loaded: tuple[Any, Any] | None = field(default=None, compare=False)
    runs_own_code: bool = False  # it has some, and that is trusted

    @property
    def key(self) -> str:
        """Everything that changes the vectors."""
        rare = ["own code"] * self.runs_own_code  # only if set, so that stored keys stay valid
        return digest(self.revision, self.untrained_seed, self.dtype, self.max_tokens, *rare)

    def sizes(self, kind: str) -> Sizes:
        """Of the stack that reads items of this kind."""
        return sizes(self.config, kind)

    @property
    def parameters(self) -> int:
        """A rough count, over all towers."""
        return parameters(self.config)

    def describe(self) -> dict[str, Any]:
        names = ("name", "origin", "source", "revision", "untrained_seed", "dtype", "max_tokens")
        return {name: getattr(self, name) for name in names}


def identify(model: Any, options: ModelOptions) -> ModelSpec:
    """`model` is a short name, hub id, folder, fair-esm file or (model, tokenizer) pair."""
    loaded, config = None, {}
    if not isinstance(model, str | Path):
        loaded = _pair(model)
        config = loaded[0].config.to_dict()
        name = loaded[0].config.name_or_path or type(loaded[0]).__name__
        origin, source, revision = "memory", name, _hash_loaded(*loaded)
    elif (path := Path(model).expanduser()).is_file():
        name, origin, source = path.stem, "fair-esm", str(path.resolve())
        revision = _hash_files([path])
    elif (path / "config.json").is_file():
        name, origin, source = path.resolve().name, "folder", str(path.resolve())
        revision = _hash_files(p for p in sorted(path.iterdir()) if p.suffix in _MODEL_FILES)
        config = _read_config(path / "config.json")
    else:
        name = source = catalog.hub_id(str(model))
        config_path = _hub_config(source, options.revision)
        origin, revision, config = "hub", config_path.parent.name, _read_config(config_path)
    if options.revision and origin != "hub":
        raise InputError(f"--revision picks a hub model's version, and '{name}' is local. Drop it.")
    if loaded and (options.untrained or options.dtype != "fp32" or options.scheduler):
        raise InputError(
            "A loaded model is used as it is. Pass its name to use untrained, dtype or scheduler."
        )
    return ModelSpec(
        name=name,
        origin=origin,
        source=source,
        revision=revision,
        untrained_seed=options.seed if options.untrained else None,
        config=config,
        loaded=loaded,
        runs_own_code=options.trust_remote_code and _has_own_code(origin, source, revision),
        **options.pick("dtype", "max_tokens", "device", "device_map", "trust_remote_code"),
    )


def weights_at_hand(spec: ModelSpec) -> bool:
    if spec.origin != "hub":
        return True
    files = _hub_config(spec.source, spec.revision).parent.iterdir()
    return any(file.suffix in (".safetensors", ".bin") for file in files)


def _has_own_code(origin: str, source: str, revision: str) -> bool:
    files = (model_file(origin, source, revision, name) for name in _SETTINGS_FILES)
    return any(file and "auto_map" in _read_config(file) for file in files)


def model_file(origin: str, source: str, revision: str, name: str) -> Path | None:
    """One small file of a folder or hub model, if it has that file."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    if origin != "hub":
        path = Path(source, name)
        return path if origin == "folder" and path.is_file() else None
    if cached := try_to_load_from_cache(source, name, revision=revision):
        return Path(cached) if isinstance(cached, str) else None  # or known to be absent
    try:
        return Path(hf_hub_download(source, name, revision=revision))
    except errors.EntryNotFoundError:  # also offline, where only cached files can be loaded
        return None


def _pair(model: Any) -> tuple[Any, Any]:
    if not (isinstance(model, tuple | list) and len(model) == 2 and hasattr(model[0], "config")):
        raise InputError("Pass a loaded model as a pair: (model, tokenizer or image processor).")
    return model[0], model[1]


def _read_config(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a JSON object. Save or download it again.") from error


def _hub_config(repository: str, revision: str | None) -> Path:
    """The config.json, in a folder named by its commit. A cached one needs no network."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    unknown = (
        f"Model '{repository}' is not a short name, a folder with a config.json, a fair-esm file "
        "or a hub model that you may read. Check the spelling (see `layerscope models`); "
        "for a private or gated model, log in with `hf auth login`."
    )
    try:
        cached = try_to_load_from_cache(repository, "config.json", revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repository, "config.json", revision=revision))
    except errors.GatedRepoError as error:
        raise InputError(
            f"Model '{repository}' is gated. Accept its terms on huggingface.co/{repository}, "
            "then log in with `hf auth login`."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(
            f"Model '{repository}' has no revision '{revision}'. Use a branch, tag or commit."
        ) from error
    except errors.LocalEntryNotFoundError as error:
        if getattr(getattr(error.__cause__, "response", None), "status_code", 500) < 500:
            raise InputError(unknown) from error
        raise _unreachable(repository, error.__cause__ or error) from error
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        raise InputError(unknown) from error
    except Exception as error:  # the hub client passes on its HTTP library's own errors
        raise _unreachable(repository, error) from error


def _unreachable(repository: str, cause: BaseException) -> InputError:
    return InputError(
        f"Model '{repository}' is not cached and the hub cannot be reached "
        f"({first_line(cause)}). Connect to the internet, or give a local folder."
    )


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
