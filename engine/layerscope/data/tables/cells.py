"""A table of cells as typed, and the cells that hold more than text."""

from typing import Any, Self

import numpy as np
import pandas as pd

from layerscope.data import limits
from layerscope.data.dataset import Column, Turns, distinct, plain_text
from layerscope.data.images.files import ImageFile
from layerscope.data.tables.chats import as_turns

Table = dict[str, Column]

ITEM_COLUMNS = ("text", "sentence", "sequence", "seq", "path", "image", "file", "filename")
ID_COLUMNS = ("id", "entry", "accession", "idx", "index")
LABEL_COLUMNS = ("label", "labels", "class", "category", "target")
OPAQUE = "(binary or nested data)"  # stands for a cell that is not text


class Chat(str):
    """The plain text of a conversation, which also knows its turns."""

    turns: Turns

    @classmethod
    def of(cls, value: Any) -> Self | None:
        if not (turns := as_turns(value)):
            return None
        chat = cls(plain_text(turns))
        chat.turns = turns
        return chat


class Picture(str):
    """The name of an image that the table itself holds."""

    file: ImageFile


def from_frame(frame: pd.DataFrame) -> Table:
    names = distinct([str(name).strip() for name in frame.columns])
    return {
        name: [cell(value) for value in frame.iloc[:, place].tolist()]
        for place, name in enumerate(names)
    }


def cell(value: Any, depth: int = 1) -> str | None:
    if isinstance(value, list | tuple | np.ndarray):  # as in JSON: tokens join with spaces
        limits.check_depth(depth)
        chat = Chat.of(value)
        parts = (cell(part, depth + 1) for part in value)
        return " ".join(filter(None, parts)) if chat is None else chat
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # pandas turns whole numbers into floats beside a missing one
    return OPAQUE if isinstance(value, dict | bytes) else str(value)
