"""Plain text: an item a line or a paragraph, perhaps after its label."""

import re
from itertools import pairwise

from layerscope.data import code, limits, sense
from layerscope.data.dataset import Column, add_note
from layerscope.data.files import InputFile
from layerscope.data.tables.cells import Table
from layerscope.data.text import lines
from layerscope.errors import InputError

_NUMBERED = re.compile(r"(\d{1,2})[ \t]+(\S.*)")
_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)\s*")
_NOTE = "Read the first word of each line as its label; --format lines keeps it as text."


def read(source: InputFile) -> Table:
    text, format, top = source.text, source.options.format, source.top
    limits.check(sum(1 for _ in re.finditer(r"(?m)^[^\S\n]*\S", text)), limits.ITEMS, "items")
    typed = [line.rstrip("\n") for line in lines(text)]
    if format == "lines":
        return {"text": list(typed)}
    if format == "auto" and code.is_source_file(text):
        source.notes.append("Read code, a block an item; --format lines reads one item a line.")
        return {"text": list(code.blocks("\n".join(typed)))}
    full = [line.strip() for line in typed if line.strip()]
    if sense.nearly_all("__label__" in line for line in full):
        return _fasttext(full, source.notes)
    if format == "auto" and len(top) > 5 and all("\t" in line.strip() for line in top[:-1]):
        raise InputError(
            "Every line of this file holds a tab, so it may be a table or a tagged corpus. "
            "Pass --format tsv, columns, labelled-lines or lines."
        )
    if format == "auto" and _is_wrapped(typed):
        note = "Joined wrapped lines into paragraphs; --format lines reads one item a line."
        source.notes.append(note)
        return {"text": [" ".join(part.split()) for part in re.split(r"\n\s*\n", text)]}
    found = [match for line in full if (match := _NUMBERED.fullmatch(line))]
    labels: Column = [match[1] for match in found]
    if format != "auto" and len(found) < len(full):
        raise InputError("Some lines do not start with a number as their label. Check --format.")
    if format == "auto" and len(found) < max(10, len(full), 4 * len(set(labels))):
        return {"text": list(typed)}
    source.notes.append(_NOTE)
    return {"text": [match[2] for match in found], "label": labels}


def _fasttext(typed: list[str], notes: list[str]) -> Table:
    found = [_FASTTEXT.findall(line) for line in typed]
    notes.append("Read each __label__ as a label; --format lines keeps it as text.")
    several = sum(len(each) > 1 for each in found)
    add_note(notes, several, "line", "Found a second label on {}, and kept only the first.")
    return {
        "text": [_FASTTEXT.sub("", line).strip() for line in typed],
        "label": [next(iter(each), None) for each in found],
    }


def _is_wrapped(typed: list[str]) -> bool:
    """Paragraphs between blank lines, whose inner lines are full and stop in mid-sentence."""
    inner = [a.rstrip() for a, b in pairwise(typed[:5000]) if a.strip() and b.strip()]
    if len(inner) < 5 or len(inner) > 40 * sum(not line.strip() for line in typed[:5000]):
        return False
    width = sorted(map(len, inner))[len(inner) * 9 // 10]
    full = [line for line in inner if 0.75 * width < len(line) < width + 10]
    unfinished = sum(line[-1] not in ".!?" for line in full)
    has_prose = sum(line.rstrip().endswith((".", "!", "?")) for line in typed[:5000]) > 1
    return (
        has_prose
        and 50 <= width <= 120
        and len(full) > 0.85 * len(inner)
        and unfinished > 0.7 * len(full)
    )
