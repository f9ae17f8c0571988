"""FASTA, and its relatives A2M and A3M.

Biopython's parser joins the lines of a record, and so cannot tell a wrapped sequence from one
with a line of annotation below it.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from layerscope.data import limits
from layerscope.data.dataset import Column, Dataset, add_note
from layerscope.data.files import InputFile
from layerscope.data.sequences import residues
from layerscope.data.text import lines
from layerscope.errors import InputError, listing

SUFFIXES = ".fa .fasta .faa .fas .fna .ffn .pep .afa .a2m .a3m"
_SCOP = re.compile(r"\S+\s+([a-z](?:\.\d+){3})(\s|$)")
_SCOP_LEVELS = ("class", "fold", "superfamily", "family")
_NAME = r"[A-Za-z_][\w.-]*"
_FIELD = re.compile(rf"\b({_NAME})=(.*?)(?=[\s;]+{_NAME}=|$)")  # OS=Homo sapiens OX=9606
_BRACKETED = re.compile(rf"\[({_NAME})=((?:[^][]|\[[^][]*\])*)\]")  # NCBI's [gene=lacZ]
_HHSUITE = re.compile(r"(ss|sa|aa)_(pred|conf|dssp)")


def looks_like(text: str) -> bool:
    return bool(
        re.match(r"(\s*[;#].*\n)*\s*>.*\n(\s*[;>].*\n)*[\s\d]*[A-Za-z*.-]{8}", text[:99999])
    )


class Record(NamedTuple):
    id: str
    header: str
    lines: list[str]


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


def read(source: InputFile) -> Dataset:
    notes: list[str] = []
    found = records(source.text, notes)
    if extra := [each.id for each in found if _HHSUITE.fullmatch(each.id)]:
        found = [each for each in found if not _HHSUITE.fullmatch(each.id)]
        add_note(notes, len(extra), "record", f"Skipped {{}} of annotation: {listing(extra, 4)}.")
    annotated = is_annotated(found)
    if annotated:
        notes.append("Left out the annotation below each sequence; --tags-from reads it.")
    sequences = ["".join(each.lines[: 1 if annotated else None]) for each in found]
    columns = _header_columns([each.header for each in found])
    label = next((name for name in ("superfamily", "label") if name in columns), None)
    ids = [each.id for each in found]
    dataset = Dataset("protein", sequences, ids, columns, label, has_ids=True, notes=notes)
    dataset.descriptions = [each.header.removeprefix(each.id).strip() for each in found]
    return residues.from_file(dataset, source.options)


def is_annotated(found: list[Record]) -> bool:
    """Whether each record is a sequence and then lines of its length, such as a topology."""
    if not found or any(len(r.lines) < 2 or len(set(map(len, r.lines))) > 1 for r in found):
        return False
    first, second = ("".join(each.lines[n] for each in found[:1000]) for n in (0, 1))
    return len(first) >= 20 and _is_annotation(second) and not _is_annotation(first)


def _is_annotation(letters: str) -> bool:
    """Few symbols in long runs, or digits. The gappy end of aligned DNA is neither."""
    symbols = set(letters)
    if len(symbols) <= 2 or letters.isdigit():
        return not symbols <= set("AaNnXx-.")
    in_runs = sum(a == b for a, b in pairwise(letters)) > len(letters) / 2
    return in_runs and len(symbols) <= 12 and not set(letters.upper()) <= set("ACGTUN-.")


def _header_columns(headers: list[str]) -> dict[str, Column]:
    codes = [match[1].split(".") if (match := _SCOP.match(h)) else None for h in headers]
    if any(codes):
        return {
            level: [".".join(code[:depth]) if code else None for code in codes]
            for depth, level in enumerate(_SCOP_LEVELS, 1)
        }
    fields = [
        dict(_FIELD.findall(_BRACKETED.sub("", header).strip()) + _BRACKETED.findall(header))
        for header in (each[:2000] for each in headers)
    ]
    names = list(dict.fromkeys(name for each in fields for name in each))
    limits.check(len(names), limits.COLUMNS, "NAME=value fields in its headers")
    return {name: [each.get(name) for each in fields] for name in names}
