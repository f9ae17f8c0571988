"""What a lasso caught. It is kept as a mask over the points, which suits any map of them."""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode

import numpy as np

from pages.widgets import literal, view

_LONGEST_LINK = 6000  # characters; proxies refuse a URL of 8 kB


def keep(caught: np.ndarray | None) -> None:
    packed = b"" if caught is None else zlib.compress(np.packbits(caught).tobytes(), 9)
    view.put(lasso=urlsafe_b64encode(packed).decode().rstrip("="))


def held(points: int) -> np.ndarray | None:
    """[points], if there is a lasso."""
    if not (text := view.get("lasso")):
        return None
    size = (points + 7) // 8
    try:
        packed = zlib.decompressobj().decompress(urlsafe_b64decode(text + "=="), size + 1)
    except (ValueError, zlib.error):
        packed = b""
    if len(packed) != size:
        keep(None)
        literal.message("The selection in this link does not fit this map. Draw it again.")
        return None
    if len(text) <= _LONGEST_LINK:
        view.use("lasso", text)
    else:
        literal.small("This selection is too large for the page's link. Its CSV keeps it.")
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=points).astype(bool)
