"""A view's data as bytes. `packing.js` is the other end."""

import json
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

MAP_HOW = "Scroll to zoom and drag to move. Shift and drag to select many."
_STEPS = 2**16 - 1


@dataclass(frozen=True)
class Scene:
    """All that one view draws."""

    kind: str  # the module that draws it
    shown: dict[str, Any]
    parts: dict[str, bytes] = field(default_factory=dict)  # packed: large, and seldom changing

    @property
    def stamps(self) -> dict[str, int]:
        """The parts' checksums, by which the browser finds them."""
        return {name: int.from_bytes(part[:4], "little") for name, part in self.parts.items()}


def pack(**fields: Any) -> bytes:
    """A checksum, a JSON header, and the arrays among `fields` as they lie in memory."""
    arrays = {name: each for name, each in fields.items() if isinstance(each, np.ndarray)}
    plain = {name: each for name, each in fields.items() if name not in arrays}
    layout = [(name, each.dtype.name, each.nbytes) for name, each in arrays.items()]
    header = json.dumps({"plain": plain, "arrays": layout}, allow_nan=False).encode()
    body = b"".join([header, *(each.tobytes() for each in arrays.values())])
    return struct.pack("<II", zlib.crc32(body), len(header)) + body


def located(places: np.ndarray) -> dict[str, Any]:
    """Places [stops, points, 2] in 16 bits, and the window that shows them all."""
    low, high = (np.array([end(places[..., axis]) for axis in (0, 1)]) for end in (np.min, np.max))
    unit = float((high - low).max() or 1) / _STEPS
    return {
        "places": ((places - low) / unit).round().astype(np.uint16),
        "corner": low.tolist(),
        "unit": unit,
        "home": ((low + high) / 2).tolist(),
        "reach": np.maximum((high - low) / 2, 0.1).tolist(),
    }


def strings(name: str, texts: Iterable[str]) -> dict[str, np.ndarray]:
    """As one run of UTF-8, so that the browser decodes only those that it shows."""
    column = pa.array(pd.Series(texts, dtype="str").fillna(""), pa.large_string())
    column = pa.concat_arrays(getattr(column, "chunks", [column]))
    _, offsets, data = column.buffers()
    ends = np.frombuffer(offsets, np.int64)[1 : len(column) + 1].astype(np.uint32)
    return {name: np.frombuffer(data, np.uint8), f"{name}Ends": ends}


def bits(lit: np.ndarray | None) -> np.ndarray | None:
    return None if lit is None else np.packbits(lit, bitorder="little")
