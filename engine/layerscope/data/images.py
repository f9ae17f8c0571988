"""Images in a folder, a tar or a zip. Archive members are read in place, never extracted."""

import hashlib
import io
import os
import tarfile
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps

from layerscope import progress
from layerscope.data import limits
from layerscope.data.dataset import Column, Dataset
from layerscope.errors import InputError, counted, first_line, listing

T = TypeVar("T")

_SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
_THUMBNAIL = 96


@lru_cache(maxsize=2)
def _zip(path: Path, modified: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


@dataclass(frozen=True)
class ImageFile:
    path: Path  # of the image, or of its archive
    member: str | None = None  # in a zip
    extent: tuple[int, int] | None = None  # offset and size in a tar
    hash: str = ""

    def content(self) -> bytes:
        if self.member:
            with _zip(self.path, self.path.stat().st_mtime_ns).open(self.member) as member:
                return member.read(limits.IMAGE_BYTES)
        offset, size = self.extent or (0, self.path.stat().st_size)
        with self.path.open("rb") as file:
            file.seek(offset)
            return file.read(min(size, limits.IMAGE_BYTES))

    def open(self, rough_size: int | None = None) -> Image.Image:
        """Upright and in RGB, with transparent parts white."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd EXIF data, and of size, which we limit
            image: Image.Image = Image.open(io.BytesIO(self.content()), formats=_FORMATS)
            if image.width * image.height > limits.PIXELS:
                raise Image.DecompressionBombError
            if rough_size:
                image.draft("RGB", (rough_size, rough_size))
            image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):  # which convert() would clip to white or black
            image = _eight_bits(np.asarray(image, float))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return image.convert("RGB")

    def thumbnail(self) -> bytes:
        image, out = self.open(_THUMBNAIL), io.BytesIO()
        image.thumbnail((_THUMBNAIL, _THUMBNAIL))
        image.save(out, "JPEG", quality=70)
        return out.getvalue()


def _eight_bits(pixels: np.ndarray) -> Image.Image:
    """Such a file does not say what white is: take the least usual range that holds it."""
    white = next((top for top in (1, 255, 4095, 65535) if pixels.max() <= top), None)
    if white is None or pixels.min() < 0:
        raise _RangeError
    image = Image.fromarray((pixels * 255 / white).round().astype(np.uint8))
    image.info["rescaled"] = True
    return image


class _RangeError(Exception):
    pass


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def read_images(path: Path) -> Dataset:
    """A folder, a zip, an unpacked tar or one image. The innermost varying folder is the label."""
    files = _list(path)
    names = sorted(name for name in files if has_image_suffix(name) and not _is_hidden(name))
    folders = [PurePosixPath(name).parts[-2::-1] for name in names]  # innermost first
    levels: Iterator[Column] = map(list, zip_longest(*folders))
    columns = next(({"label": level} for level in levels if len(set(level)) > 1), {})
    label = next(iter(columns), None)
    dataset = Dataset(
        "image", names, list(names), columns, label, images=[files[n] for n in names], has_ids=True
    )
    if others := sorted(set(files) - set(names)):
        if not names:
            raise InputError(
                f"{path.name} holds no images, only {listing(others, 3)}. Name a file."
            )
        dataset.note(len(others), "file", f"Skipped {{}} other than images: {listing(others, 5)}.")
    return dataset


def _is_hidden(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return any(part == "__MACOSX" or (part[0] == "." and part != "..") for part in parts)


def _list(path: Path) -> dict[str, ImageFile]:
    def capped(members: Iterable[T]) -> Iterator[T]:
        return limits.capped(members, limits.ARCHIVE_MEMBERS, "files")

    if path.is_dir():
        walk = os.walk(path, followlinks=True)
        found = capped(Path(folder, name) for folder, _, names in walk for name in names)
        return {file.relative_to(path).as_posix(): ImageFile(file) for file in found}
    if has_image_suffix(path.name):
        return {path.name: ImageFile(path)}
    try:
        if path.suffix.lower() == ".zip":
            members = [m for m in capped(zipfile.ZipFile(path).infolist()) if not m.is_dir()]
            limits.check(sum(m.file_size for m in members), limits.ARCHIVE_BYTES, "bytes unpacked")
            return {m.filename.replace("\\", "/"): ImageFile(path, m.filename) for m in members}
        with tarfile.open(path, "r:") as archive:
            return {
                m.name.removeprefix("./"): ImageFile(path, extent=(m.offset_data, m.size))
                for m in capped(archive)
                if m.isfile()
            }
    except (zipfile.BadZipFile, tarfile.TarError) as error:
        raise InputError(
            f"{path.name} is a damaged archive ({first_line(error)}). Copy or download it again."
        ) from error


def verified(dataset: Dataset) -> Dataset:
    """Hash the images, and skip by name those that do not open."""
    good: dict[int, ImageFile] = {}
    bad: dict[str, list[str]] = {}
    rescaled = 0
    for row, file in enumerate(progress.track(dataset.images or [], "Checking images")):
        try:
            rescaled += "rescaled" in file.open(rough_size=32).info
            good[row] = replace(file, hash=hashlib.sha256(file.content()).hexdigest()[:16])
            continue
        except _RangeError:
            fault = "with values outside 0 to 65,535"
        except FileNotFoundError:
            fault = "missing"
        except Image.DecompressionBombError:
            fault = f"over the limit of {limits.PIXELS:,} pixels"
        except (OSError, ValueError, SyntaxError, RuntimeError, zipfile.BadZipFile, zlib.error):
            fault = "corrupt"
        bad.setdefault(fault, []).append(dataset.items[row])
    kept = dataset.select(good)
    kept.images = list(good.values())
    faults = [f"{counted(len(n), 'image')}, {fault}: {listing(n, 20)}." for fault, n in bad.items()]
    if faults and not good:
        raise InputError(f"No image opens: {' '.join(faults)} Check the files and their paths.")
    kept.notes += [f"Skipped {fault}" for fault in faults]
    kept.note(rescaled, "image", "Scaled {} to 8 bits, each from 1, 255, 4,095 or 65,535 as white.")
    return kept
