"""Where a model's files are, and its small ones, fetched without importing torch."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from layerscope.errors import InputError, first_line


class Place(NamedTuple):
    origin: str  # hub, folder, fair-esm or memory
    source: str  # hub id or path
    revision: str  # commit, or hash of the files

    def file(self, name: str) -> Path | None:
        if self.origin == "hub":
            with suppress(UnreachableError):  # then only what is cached can be loaded, too
                return hub_file(self.source, name, self.revision)
        path = Path(self.source, name)
        return path if self.origin == "folder" and path.is_file() else None

    def settings(self, name: str) -> dict[str, Any]:
        """The content of a JSON file. Empty if there is no such file."""
        return self.parsed(name, dict[str, Any]) or {}

    def parsed(self, name: str, shape: Any) -> Any:
        if (path := self.file(name)) is None:
            return None
        try:
            return msgspec.convert(json.loads(path.read_bytes()), shape)  # json also reads NaN
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(
                f"{path} is not the JSON that it should be ({first_line(error)}). Save or download "
                "it again."
            ) from error


class UnreachableError(InputError):
    """The hub gave no answer, so a file that is not cached may or may not exist."""


def hub_file(repository: str, name: str, revision: str | None) -> Path | None:
    """A file in a folder named by its commit, or None. A cached answer needs no network."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        if cached := try_to_load_from_cache(repository, name, revision=revision):
            return Path(cached) if isinstance(cached, str) else None  # known to be absent
        _require_answer(repository, name, revision)
        return Path(hf_hub_download(repository, name, revision=revision))
    except errors.GatedRepoError as error:
        raise InputError(
            f"Model '{repository}' is gated. Accept its terms on huggingface.co/{repository}, "
            "then log in with `hf auth login`."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(
            f"Model '{repository}' has no revision '{revision}'. Use a branch, tag or commit."
        ) from error
    except Exception as error:  # the hub client passes on its HTTP library's own errors
        if status_of(error) == 404:  # a mirror may not say what it is that it lacks
            return None
        if isinstance(error, errors.HFValidationError) or status_of(error) in (400, 401):
            raise unknown(repository) from error
        if status_of(error) == 403:
            raise InputError(
                f"The hub refuses to give model '{repository}' (403 Forbidden). Check its name, "
                "that your token may read it (`hf auth login`), and that any proxy or mirror lets "
                "it through; or give a local folder."
            ) from error
        if status_of(error) == 429:
            raise rate_limited(repository) from error
        raise UnreachableError(
            f"Model '{repository}' is not cached and the hub cannot be reached "
            f"({first_line(error.__cause__ or error)}). Connect to the internet, or give a local "
            "folder."
        ) from error


def _require_answer(repository: str, name: str, revision: str | None) -> None:
    """Fails at once without a network, where a download would retry for half a minute."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    with suppress(errors.HfHubHTTPError):  # an answer, which the download will explain and cache
        get_hf_file_metadata(hf_hub_url(repository, name, revision=revision))


def status_of(error: BaseException | None) -> int | None:
    """The HTTP status behind an error, however often that was wrapped."""
    if error is None:
        return None
    own = getattr(getattr(error, "response", None), "status_code", None)
    return own or status_of(error.__cause__)


def unknown(repository: str) -> InputError:
    return InputError(
        f"Model '{repository}' is not a short name, a folder with a config.json, a fair-esm file "
        "or a hub model that you may read. Check the spelling (see `layerscope models`); "
        "for a private or gated model, log in with `hf auth login`."
    )


def rate_limited(repository: str) -> InputError:
    return InputError(
        f"Cannot download model '{repository}': you are rate limited by the hub. Try later, or "
        "log in with `hf auth login` for a higher limit."
    )
