"""Stockholm and Clustal alignments, as the sequences in them."""

import io
import re

from layerscope.data import limits
from layerscope.data.dataset import Dataset
from layerscope.data.sequences import residues
from layerscope.data.source import Source
from layerscope.errors import InputError, first_line


def is_stockholm(source: Source) -> bool:
    return bool(re.match(r"\s*# STOCKHOLM \d", source.text))


def is_clustal(source: Source) -> bool:
    tools = "CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign"
    return bool(re.match(rf"\s*({tools})\b.*(alignment|format|\d).*\n\s*\n", source.text))


def read_stockholm(source: Source) -> Dataset:
    return _read(source, "stockholm")


def read_clustal(source: Source) -> Dataset:
    return _read(source, "clustal")


def _read(source: Source, format: str) -> Dataset:
    from Bio import AlignIO

    try:
        alignments = list(AlignIO.parse(io.StringIO(source.text.lstrip()), format))
    except (ValueError, AssertionError, IndexError, KeyError) as error:
        raise InputError(
            f"{source.path.name} is not a readable {format.title()} alignment "
            f"({first_line(error)}). Export it again, or as FASTA."
        ) from error
    limits.check(sum(map(len, alignments)), limits.ITEMS, "sequences")
    rows = [(str(n), record) for n, each in enumerate(alignments, 1) for record in each]
    sequences, ids = [str(record.seq) for _, record in rows], [record.id for _, record in rows]
    dataset = Dataset("protein", sequences, ids, has_ids=True)
    if len(alignments) > 1:  # Pfam keeps many families in one file
        names = re.findall(r"(?m)^#=GF\s+ID\s+(\S+)", source.text)
        named = len(names) == len(alignments)
        dataset.columns["family"] = [names[int(n) - 1] if named else n for n, _ in rows]
        dataset.label = "family"
    return residues.from_file(dataset, source.options)
