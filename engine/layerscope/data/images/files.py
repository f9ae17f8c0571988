"""One image, wherever it lies, and what all the images of a data set have in common."""

import hashlib
import io
import math
import warnings
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageOps

from layerscope import progress
from layerscope.data import limits
from layerscope.data.dataset import Dataset
from layerscope.data.files import Member
from layerscope.errors import InputError, counted, listing

SUFFIXES = ".jpg .jpeg .png .gif .bmp .tif .tiff .webp .ppm .pgm"
_ENDINGS = tuple(SUFFIXES.split())
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
_THUMBNAIL = 96
_DEEP = ("I", "F")  # modes of more than 8 bits, which convert() would clip
_DEEPEST = 65535
_VISIBLE = 48  # the mean distance of a shape from its ground, in levels of 255


@dataclass(frozen=True)
class ImageFile(Member):
    hash: str = ""  # of the file, and of what follows where that changes its pixels
    white: int = _DEEPEST  # in an image of more than 8 bits
    ground: int = 255  # the grey behind transparent parts

    def decoded(self, rough_size: int | None = None) -> Image.Image:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd EXIF data, and of size, which we limit
            image: Image.Image = Image.open(io.BytesIO(self.content()), formats=_FORMATS)
            if image.width * image.height > limits.PIXELS:
                raise Image.DecompressionBombError
            if rough_size:
                image.draft("RGB", (rough_size, rough_size))
            return ImageOps.exif_transpose(image)

    def open(self, rough_size: int | None = None) -> Image.Image:
        """Upright, opaque and in 8-bit RGB."""
        image = self.decoded(rough_size)
        if image.mode.startswith(_DEEP):
            levels = np.asarray(image, float) * 255 / self.white
            image = Image.fromarray(levels.round().astype(np.uint8))
        if image.has_transparency_data:
            ground = Image.new("RGBA", image.size, (self.ground,) * 3)
            image = Image.alpha_composite(ground, image.convert("RGBA"))
        return image.convert("RGB")

    def thumbnail(self) -> bytes:
        image, out = self.open(_THUMBNAIL), io.BytesIO()
        image.thumbnail((_THUMBNAIL, _THUMBNAIL))
        image.save(out, "JPEG", quality=70)
        return out.getvalue()


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(_ENDINGS)


def is_image(content: object) -> bool:
    marks = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"BM", b"II*\0", b"MM\0*")
    return isinstance(content, bytes) and (content.startswith(marks) or content[8:12] == b"WEBP")


def verified(dataset: Dataset) -> Dataset:
    """Hash the images, give them one scale and one ground, and skip those that do not open."""
    good: dict[int, ImageFile] = {}
    bad: dict[str, list[str]] = {}
    peaks: dict[int, float] = {}  # by row, of the deep images
    seen_through: list[int] = []
    contrast = np.full(256, np.inf)  # on each grey, of the shape that is hardest to see there
    for row, file in enumerate(progress.track(dataset.images or [], "Checking images")):
        image = _decoded_or_fault(file)
        if isinstance(image, str):
            bad.setdefault(image, []).append(dataset.items[row])
            continue
        good[row] = replace(file, hash=hashlib.sha256(file.content()).hexdigest()[:16])
        if image.mode.startswith(_DEEP):
            peaks[row] = np.asarray(image).max()
        elif _is_seen_through(image):
            seen_through.append(row)
            contrast = np.minimum(contrast, _contrast(image.convert("RGBA")))
    # A deep file does not say what white is: take the fewest bits that hold every image.
    white = 2 ** max(1, math.ceil(max(peaks.values(), default=0)).bit_length()) - 1
    ground = 255 if contrast[255] >= _VISIBLE else int(contrast.argmax())
    for row in peaks:
        good[row] = replace(good[row], white=white, hash=f"{good[row].hash} white {white}")
    for row in seen_through:
        good[row] = replace(good[row], ground=ground, hash=f"{good[row].hash} on {ground}")
    kept = dataset.select(good)
    kept.images = list(good.values())
    faults = [f"{counted(len(n), 'image')}, {fault}: {listing(n, 20)}." for fault, n in bad.items()]
    if faults and not good:
        raise InputError(f"No image opens: {' '.join(faults)} Check the files and their paths.")
    kept.notes += [f"Skipped {fault}" for fault in faults]
    kept.note(len(peaks), "image", f"Scaled {{}} to 8 bits, with {white:,} as white.")
    shade = {0: "black", 255: "white"}.get(ground, f"grey ({ground} of 255)")
    kept.note(len(seen_through), "transparent image", f"Laid {{}} on {shade}.")
    return kept


def _decoded_or_fault(file: ImageFile) -> Image.Image | str:
    try:
        image = file.decoded(rough_size=32)
    except FileNotFoundError:
        return "missing"
    except Image.DecompressionBombError:
        return f"over the limit of {limits.PIXELS:,} pixels"
    except Exception:  # each decoder, of an image or of its archive, has errors of its own
        return "corrupt"
    if image.mode.startswith(_DEEP):
        levels = np.asarray(image)
        if not 0 <= levels.min() <= levels.max() <= _DEEPEST:
            return f"with values outside 0 to {_DEEPEST:,}"
    return image


def _is_seen_through(image: Image.Image) -> bool:
    return image.has_transparency_data and np.asarray(image.convert("RGBA"))[..., 3].min() < 255


def _contrast(shape: Image.Image) -> np.ndarray:
    """[256]: how far the visible pixels of an RGBA image lie, on average, from each grey."""
    visible = shape.getchannel("A")
    counts = np.reshape(shape.histogram(visible), (4, 256))[:3].sum(0)  # [level]
    if not counts.any():
        return np.full(256, np.inf)
    levels = np.arange(256)
    return np.asarray(abs(levels[:, None] - levels) @ counts / counts.sum())
