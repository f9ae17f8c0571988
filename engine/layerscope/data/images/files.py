"""One image, wherever it lies, and the check that each opens."""

import hashlib
import io
import warnings
import zipfile
import zlib
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageOps

from layerscope import progress
from layerscope.data import limits
from layerscope.data.dataset import Dataset
from layerscope.data.source import Member
from layerscope.errors import InputError, counted, listing

SUFFIXES = ".jpg .jpeg .png .gif .bmp .tif .tiff .webp .ppm .pgm"
_ENDINGS = tuple(SUFFIXES.split())
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
_THUMBNAIL = 96


@dataclass(frozen=True)
class ImageFile(Member):
    hash: str = ""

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
    return name.lower().endswith(_ENDINGS)


def is_image(content: object) -> bool:
    marks = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"BM", b"II*\0", b"MM\0*")
    return isinstance(content, bytes) and (content.startswith(marks) or content[8:12] == b"WEBP")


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
