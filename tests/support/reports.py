"""What a report holds, read without a browser."""

import gzip
import json
import re
import struct
from base64 import b64decode

import numpy as np


def unpacked(data):
    """The fields of one packed part."""
    (length,) = struct.unpack_from("<I", data, 4)
    header, at = json.loads(data[8 : 8 + length]), 8 + length
    fields = header["plain"]
    for name, kind, size in header["arrays"]:
        fields[name], at = np.frombuffer(data[at : at + size], kind), at + size
    return fields


def parts(html):
    found = re.findall(r'<script type="application/gzip"[^>]*>([^<]*)', html)
    return [unpacked(gzip.decompress(b64decode(each))) for each in found]


def text(html):
    """Its markup and all text of its parts. Code and numbers are left out: they spell anything."""

    def letters(array):
        return array.tobytes().decode(errors="replace") if array.dtype == np.uint8 else ""

    own = [part for part in parts(html) if "code" not in part]
    markup = re.sub(r"(?s)<script.*?</script>", "", html)
    return markup + json.dumps(own, default=letters, ensure_ascii=False)
