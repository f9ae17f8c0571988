"""Stockholm and Clustal alignments, as the sequences in them."""

import io
import re

from layerscope.data import limits
from layerscope.data.dataset import Dataset
from layerscope.data.files import InputFile
from layerscope.data.sequences import residues
from layerscope.data.text import reading


def is_stockholm(source: InputFile) -> bool:
    return bool(re.match(r"\s*# STOCKHOLM \d", source.text))


def is_clustal(source: InputFile) -> bool:
    tools = "CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign"
    return bool(re.match(rf"\s*({tools})\b.*(alignment|format|\d).*\n\s*\n", source.text))


def read_stockholm(source: InputFile) -> Dataset:
    return _read(source, "stockholm")


def read_clustal(source: InputFile) -> Dataset:
    return _read(source, "clustal")


def _read(source: InputFile, format: str) -> Dataset:
    from Bio import AlignIO

    with reading(f"{source.path.name} as a {format.title()} alignment", "Export it as FASTA."):
        alignments = list(AlignIO.parse(io.StringIO(source.text.lstrip()), format))
    limits.check(sum(map(len, alignments)), limits.ITEMS, "sequences")
    rows = [(str(n), record) for n, each in enumerate(alignments, 1) for record in each]
    sequences, ids = [str(record.seq) for _, record in rows], [record.id for _, record in rows]
    dataset = Dataset("protein", sequences, ids, has_ids=True)
    dataset.descriptions = [
        record.description.removeprefix(record.id).strip() for _, record in rows
    ]
    if len(alignments) > 1:  # Pfam keeps many families in one file
        names = re.findall(r"(?m)^#=GF\s+ID\s+(\S+)", source.text)
        named = len(names) == len(alignments)
        dataset.columns["family"] = [names[int(n) - 1] if named else n for n, _ in rows]
        dataset.label = "family"
    return residues.from_file(dataset, source.options)
