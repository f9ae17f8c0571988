"""FASTA files, and the cleaning of protein sequences from any source."""

import re
from typing import NamedTuple

from layerscope.data import limits
from layerscope.data.dataset import Column, Dataset, add_note
from layerscope.data.text import lines
from layerscope.errors import InputError
from layerscope.options import ReadOptions

_SCOP = re.compile(r"\S+\s+([a-z](?:\.\d+){3})(\s|$)")
_SCOP_LEVELS = ("class", "fold", "superfamily", "family")
_FIELD = re.compile(r"\b([A-Za-z_]\w*)=(.*?)(?=[\s;]+[A-Za-z_]\w*=|$)")  # OS=Homo sapiens OX=9606
_CHANGES = [  # what to find, what to put there, and the note
    (r"[\s\d]+", "", "Removed spaces or position numbers from {}."),
    (r"[-.~]+", "", "Removed alignment gaps from {}."),
    (r"\*+$", "", "Removed the final * from {}."),
    (r"\*", "X", "Read an inner * as X in {}."),
]


def looks_like_fasta(text: str) -> bool:
    return bool(
        re.match(r"(\s*[;#].*\n)*\s*>.*\n(\s*[;>].*\n)*[\s\d]*[A-Za-z*.-]{8}", text[:99999])
    )


def are_sequences(items: list[str]) -> bool:
    """Whether nearly all items are one long word, or a word in capitals."""
    pattern = re.compile(r"[A-Z*.\n-]{6,}|[A-Za-z*.\n-]{25,}|([A-Z] ){9,}[A-Z]")
    sample = items[:: max(1, len(items) // 1000)]
    return bool(items) and sum(bool(pattern.fullmatch(i)) for i in sample) >= 0.9 * len(sample)


class Record(NamedTuple):
    id: str
    header: str
    lines: list[str]

    def annotation(self) -> str:
        return " ".join(self.lines)


def records(text: str, notes: list[str]) -> list[Record]:
    headers: list[str] = []
    parts: list[list[str]] = []
    comments = 0
    for number, line in enumerate(map(str.strip, lines(text)), 1):
        line = line.lstrip("\ufeff")  # files that were joined keep their marks
        if line.startswith(">"):
            headers.append(line[1:].strip())
            parts.append([])
            limits.check(len(headers), limits.ITEMS, "sequences")
        elif line.startswith((";", "#")):
            comments += 1
        elif line and not headers:
            raise InputError(
                f"Line {number} comes before any '>' header, so this is not FASTA. "
                "For one sequence a line, pass --format lines."
            )
        elif line:
            parts[-1].append(line)
    add_note(notes, comments, "comment line", "Skipped {}.")
    ids = [(header.split() or [f"record {n}"])[0] for n, header in enumerate(headers, 1)]
    return list(map(Record, ids, headers, parts))


def read_fasta(text: str, notes: list[str]) -> Dataset:
    found = records(text, notes)
    ids, parts = [each.id for each in found], [each.lines for each in found]
    columns = _header_columns([each.header for each in found])
    label = next((name for name in ("superfamily", "label") if name in columns), None)
    return Dataset(
        "protein", list(map("".join, parts)), ids, columns, label, has_ids=True, notes=notes
    )


def _header_columns(headers: list[str]) -> dict[str, Column]:
    codes = [match[1].split(".") if (match := _SCOP.match(h)) else None for h in headers]
    if any(codes):
        return {
            level: [".".join(code[:depth]) if code else None for code in codes]
            for depth, level in enumerate(_SCOP_LEVELS, 1)
        }
    fields = [dict(_FIELD.findall(header[:2000])) for header in headers]
    names = list(dict.fromkeys(name for each in fields for name in each))
    limits.check(len(names), limits.COLUMNS, "NAME=value fields in its headers")
    return {name: [each.get(name) for each in fields] for name in names}


def clean(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Leave one capital letter for each residue."""
    dataset.note(sum(s != s.upper() for s in dataset.items), "sequence", "Upper-cased {}.")
    sequences = [sequence.upper() for sequence in dataset.items]
    for pattern, replacement, note in _CHANGES:
        changed = [re.sub(pattern, replacement, sequence) for sequence in sequences]
        dataset.note(sum(map(str.__ne__, changed, sequences)), "sequence", note)
        sequences = changed
    for id, sequence in zip(dataset.ids, sequences, strict=True):
        if odd := re.search("[^A-Z]", sequence):
            raise InputError(
                f"Sequence '{id}' holds '{odd[0]}', which is no residue. Remove it, or pass "
                "--kind text if the items are not proteins."
            )
    dataset.items = sequences
    letters = "".join(sequences[:: max(1, len(sequences) // 1000)])
    if options.kind == "auto" and sum(map(letters.count, "ACGTUN")) > 0.95 * len(letters):
        dataset.kind = "dna"
        dataset.notes.append("The sequences look like DNA or RNA (see --kind).")
    return dataset
