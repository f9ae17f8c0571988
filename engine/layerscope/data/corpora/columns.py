"""Files of one word a line with its tags, and parallel files of tokens and labels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby
from pathlib import Path

from layerscope.data import limits
from layerscope.data.dataset import NO_TAG, TAG_SEPARATOR, Dataset, add_note
from layerscope.data.files import InputFile
from layerscope.data.sentences import from_words
from layerscope.data.text import lines, read_text
from layerscope.errors import InputError

Line = tuple[int, list[str]]  # its number and its fields

SUFFIXES = ".conll .iob .iob2 .bio"
_IOB = re.compile(r"O|[BIESLU]-\S+")
_STATEMENT = re.compile(r"-DOCSTART-|#+ ([\w .]+[=:] |.*(\t|\w=\w))")  # as "# id = 1"
_CHUNKS = {"NP", "VP", "PP", "NC", "VC", "PC"}
_NONE = {"_", "-", "O", "N/A", ""}
_MOST_TAGS = 200  # an unnamed column with more values holds lemmas or the like


def sniff(source: InputFile) -> bool:
    """Whether the first lines have a word and its tags, the last of them IOB."""
    options = source.options
    rows = [line.split() for line in source.top[:-1] if not line.startswith("#")]
    even = len(rows) > 3 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1
    is_table = source.suffix in (".tsv", ".tab") and (options.text or options.header_row == 0)
    return not is_table and bool(options.tag or (even and all(_IOB.fullmatch(r[-1]) for r in rows)))


def _sentences(text: str) -> Iterator[list[Line]]:
    tabbed = bool(re.search(r"(?m)^[^#\s][^\t\n]*\t", text))
    for is_full, block in groupby(enumerate(lines(text), 1), lambda line: bool(line[1].strip())):
        if is_full:
            yield [
                (number, [field.strip() for field in line.split("\t" if tabbed else None)])
                for number, line in block
                if not _STATEMENT.match(line)
            ]


def read(source: InputFile) -> Dataset:
    named, notes = source.options.tag, source.notes
    sentences = list(limits.capped(_sentences(source.text), limits.ITEMS, "sentences"))
    plain = [fields for each in sentences for _, fields in each if not fields[0].startswith("#")]
    if not plain:
        return from_words([])
    width = Counter(map(len, plain)).most_common(1)[0][0]
    indexed = width > 1 and all(fields[0].isdigit() for fields in plain)

    def is_comment(line: Line) -> bool:
        """A # or a hashtag is a word if its line is like the others."""
        fields = line[1]
        is_alike = not indexed and 1 < width <= len(fields) and not any(fields[width:])
        return fields[0].startswith("#") and not is_alike

    sentences = [words for each in sentences if (words := list(dropwhile(is_comment, each)))]
    rows = [line for sentence in sentences for line in sentence]
    for number, fields in rows:
        if len(fields) < width or any(fields[width:]):
            raise InputError(
                f"Line {number} has {len(fields)} fields, and most lines have {width}. Mend it."
            )
    columns = {c: [fields[c] for _, fields in rows] for c in range(indexed + 1, width)}
    chosen = _named_columns(named, width) if named else _recognised_columns(columns)
    if left := [str(c + 1) for c in columns if c not in chosen.values()]:
        notes.append(f"Left out column {', '.join(left)}; --tag NAME=NUMBER reads one as tags.")
    joiner = "~" if "ccg" in chosen else " "  # the Parallel Meaning Bank writes bus~stop
    word = re.compile(rf"(?<=\S){joiner}(?=\S)")
    if joiner != " ":
        joined = sum(bool(word.search(fields[indexed])) for _, fields in rows)
        add_note(notes, joined, "word", "Read ~ as a space in {}.")
    is_iob = {c: all(_IOB.fullmatch(f[c]) for _, f in rows) for c in chosen.values()}
    return from_words(
        [
            (
                [word.sub(" ", fields[indexed]) for _, fields in sentence],
                {n: [_tag(f[c], is_iob[c]) for _, f in sentence] for n, c in chosen.items()},
            )
            for sentence in sentences
        ]
    )


def _tag(value: str, is_iob: bool) -> str:
    return NO_TAG if value in _NONE else value[2:] if is_iob else value


def _named_columns(named: Sequence[str], width: int) -> dict[str, int]:
    chosen = {}
    for each in named:
        name, _, number = each.partition("=")
        if not (name and number.isdecimal() and 1 <= int(number) <= width):
            raise InputError(f"--tag is '{each}'. Use NAME=NUMBER, with a number up to {width}.")
        chosen[name] = int(number) - 1
    return chosen


def _recognised_columns(columns: dict[int, list[str]]) -> dict[str, int]:
    """Entities and CCG supertags by their look. Failing those, each column with few values."""
    chosen: dict[str, int] = {}
    for column, values in columns.items():
        tags = set(values)
        if all(map(_IOB.fullmatch, tags)) and len(tags) > 1:
            # The last one: CoNLL-2003 has its chunks before it.
            if "entity" not in chosen or not _is_inner(values, columns[chosen["entity"]]):
                chosen["entity"] = column
        elif (
            sum(bool(re.search(r"(?i)[\\/]\(*(np?|s|pp)\b", v)) for v in values) > len(values) / 10
        ):
            chosen["ccg"] = column
    few = [c for c, values in columns.items() if 1 < len(set(values)) <= _MOST_TAGS]
    if len(columns) == 1:
        return chosen or {"tag": next(iter(columns))}
    return chosen or {f"column{column + 1}": column for column in few}


def _is_inner(tags: list[str], outer: list[str]) -> bool:
    """Whether these mark the few entities that lie inside those of `outer`."""
    around = [other for tag, other in zip(tags, outer, strict=True) if tag != "O"]
    few = len(around) < (len(outer) - outer.count("O")) / 2
    return few and around.count("O") <= len(around) / 10 and not _CHUNKS & {t[2:] for t in outer}


def _labels_beside(source: InputFile) -> Path:
    return source.path.with_name(source.path.name.replace("tokens", "labels"))


def has_parallel(source: InputFile) -> bool:
    return _labels_beside(source) != source.path and _labels_beside(source).is_file()


def read_parallel(source: InputFile) -> Dataset:
    """BERT ConceptNet: a sentence a line, and a line of its words' comma-joined labels."""
    tokens, labels = source.text, read_text(_labels_beside(source), source.options.encoding, [])
    source.notes.append("Read a label for each word from the file beside it (see --format lines).")
    forms, marks = ([line.split() for line in lines(t.rstrip())] for t in (tokens, labels))
    if len(forms) != len(marks):
        raise InputError(
            f"The token file has {len(forms):,} lines and the label file {len(marks):,}. "
            "Give each sentence one line in both."
        )
    sentences = []
    for number, (words, typed) in enumerate(zip(forms, marks, strict=True), 1):
        if len(words) != len(typed):
            raise InputError(
                f"Line {number} has {len(words)} tokens and {len(typed)} labels. Make them match."
            )
        tags = [NO_TAG if t == "N/A" else TAG_SEPARATOR.join(sorted(t.split(","))) for t in typed]
        sentences.append((words, {"concept": tags}))
    return from_words(sentences)
