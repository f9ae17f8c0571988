"""Every format that is read: its suffixes, how its content looks, and its reader."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from layerscope.data.arrays import stores
from layerscope.data.corpora import columns, treebanks
from layerscope.data.files import InputFile
from layerscope.data.images import folders
from layerscope.data.images.files import SUFFIXES as IMAGES
from layerscope.data.sequences import alignments, fasta
from layerscope.data.tables import arrow, delimited, lines, records, workbook


class Format(NamedTuple):
    name: str
    gives: Literal["table", "lines", "items", "vectors"]  # a Table, a Table, a Dataset, Arrays
    read: Callable[[InputFile], Any]
    suffixes: str = ""
    sniff: Callable[[InputFile], object] = lambda source: False
    despite: str = ""  # other formats' suffixes, which the sniff overrules


def _starts(*marks: bytes) -> Callable[[InputFile], bool]:
    return lambda source: source.start.startswith(marks)


def _holds(suffixes: str) -> Callable[[InputFile], object]:
    """A folder or an archive of such files. One that has images is about those."""
    return lambda source: source.is_folder and source.named(suffixes) and not source.named(IMAGES)


# Sniffs are tried in this order: folders, then binary files, then text.
FORMATS = [
    Format("shards", "table", arrow.read, "", _holds(arrow.SUFFIXES)),
    Format("arrays", "vectors", stores.read_folder, "", _holds(stores.IN_FOLDERS)),
    Format("images", "items", folders.read, IMAGES, lambda source: source.is_folder),
    Format("parquet", "table", arrow.read, ".parquet .pq", _starts(b"PAR1")),
    Format("arrow", "table", arrow.read, ".arrow .feather", _starts(b"ARROW1", b"\xff" * 4)),
    Format("xlsx", "table", workbook.read, ".xlsx .xlsm .xls .ods"),
    Format("numpy", "vectors", stores.read_numpy, ".npy .npz", _starts(b"\x93NUMPY")),
    Format("hdf5", "vectors", stores.read_hdf5, ".h5 .hdf5 .hdf", _starts(b"\x89HDF")),
    Format("safetensors", "vectors", stores.read_safetensors, ".safetensors"),
    Format("torch", "vectors", stores.read_torch, "", stores.is_torch),
    Format("pickle", "vectors", stores.refuse_pickle, ".pkl .pickle .joblib"),
    Format("stockholm", "items", alignments.read_stockholm, ".sto .stk", alignments.is_stockholm),
    Format("clustal", "items", alignments.read_clustal, "", alignments.is_clustal),
    Format("fasta", "items", fasta.read, fasta.SUFFIXES, lambda s: fasta.looks_like(s.text)),
    Format("conllu", "items", treebanks.read, ".conllu", treebanks.sniff, columns.SUFFIXES),
    Format("json", "table", records.read, ".json .jsonl .ndjson", records.sniff),
    Format("columns", "items", columns.read, columns.SUFFIXES, columns.sniff, ".tsv .tab"),
    Format("tsv", "table", partial(delimited.read, usual="\t"), ".tsv .tab", delimited.is_tsv),
    Format("csv", "table", partial(delimited.read, usual=","), ".csv", delimited.is_csv),
    Format("concepts", "items", columns.read_parallel, "", columns.has_parallel),
    Format("lines", "lines", lines.read, "", lambda source: True),
    Format("labelled-lines", "lines", lines.read),
]
BY_NAME = {each.name: each for each in FORMATS}


def format_of(source: InputFile) -> Format:
    """--format decides, then the suffix, then the content."""
    if source.options.format != "auto":
        return BY_NAME[source.options.format]
    named = [each for each in FORMATS if source.suffix in each.suffixes.split()]
    rivals = [each for each in FORMATS if not named or source.suffix in each.despite.split()]
    return next((each for each in rivals if each.sniff(source)), None) or named[0]
