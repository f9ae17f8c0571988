"""Tagged corpora: CoNLL-U, other files of one word a line, and parallel token and label files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from layerscope.data import limits
from layerscope.data.dataset import NO_TAG, TAG_SEPARATOR, Dataset, Words, add_note, row_ids
from layerscope.data.text import lines
from layerscope.errors import InputError

Line = tuple[int, list[str]]  # its number and its fields

_UD_TAGS = {"upos": 3, "xpos": 4, "deprel": 7}
_IOB = re.compile(r"O|[BIESLU]-\S+")
_NONE = {"_", "-", "O", "N/A", ""}
_MOST_TAGS = 200  # an unnamed column with more values holds lemmas or the like


def looks_like_conllu(text: str) -> bool:
    return bool(re.match(r"(\s*#.*\n)*\s*\d[\d.-]*(\t[^\t\n]*){9}\n", text[:99999]))


def looks_like_columns(top: list[str]) -> bool:
    """Whether these first lines have a word and its tags, the last of them IOB."""
    rows = [line.split() for line in top[:-1] if not line.startswith("#")]
    even = len(rows) > 3 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1
    return even and all(_IOB.fullmatch(row[-1]) for row in rows)


def _sentences(text: str) -> Iterator[list[Line]]:
    tabbed = "\t" in text
    sentence: list[Line] = []
    for number, line in enumerate(lines(text + "\n\n"), 1):
        fields = [f.strip() for f in line.rstrip("\n").split("\t")] if tabbed else line.split()
        if not line.strip():
            if sentence:
                yield sentence
            sentence = []
        elif not _is_comment(line, fields, tabbed, bool(sentence)) and fields[0] != "-DOCSTART-":
            sentence.append((number, fields))


def _is_comment(line: str, fields: list[str], tabbed: bool, inside: bool) -> bool:
    """A # or a hashtag with tags beside it is a word."""
    if not line.startswith("#") or len(fields) == 1:
        return line.startswith("#")
    if tabbed:
        return " " in fields[0]
    return not inside and bool(re.match(r"#+ [\w .]+[=:] ", line))


def _dataset(sentences: Sequence[tuple[list[str], dict[str, list[str]]]]) -> Dataset:
    """Words joined by spaces are the text; each word keeps its characters and its tags."""
    used = {name for _, tags in sentences for name, values in tags.items() if any(values)}
    items, words = [], []
    for forms, tags in sentences:
        spans, start = [], 0
        for form in forms:
            spans.append((start, start + len(form)))
            start += len(form) + 1
        items.append(" ".join(forms))
        words.append(Words(spans, {name: tags[name] for name in tags if name in used}))
    return Dataset("text", items, row_ids(len(items)), words=words)


def read_conllu(text: str, notes: list[str]) -> Dataset:
    sentences, skipped = [], Counter[str]()
    for sentence in limits.capped(_sentences(text), limits.ITEMS, "sentences"):
        rows: list[list[str]] = []
        for number, fields in sentence:
            if (
                len(fields) < 10
                or any(fields[10:])
                or not re.fullmatch(r"\d+([-.]\d+)?", fields[0])
            ):
                raise InputError(
                    f"Line {number} is not a CoNLL-U word: an index and nine more fields, between "
                    "tabs. Mend it, or pass --format columns."
                )
            if not fields[0].isdigit():
                skipped["range" if "-" in fields[0] else "node"] += 1
            elif fields[0] == "1" and rows:
                raise InputError(f"A sentence starts on line {number}. Put a blank line above it.")
            else:
                rows.append(fields)
        tags = {n: [NO_TAG if r[c] == "_" else r[c] for r in rows] for n, c in _UD_TAGS.items()}
        sentences.append(([row[1] for row in rows], tags))
    add_note(notes, skipped["range"], "multiword token", "Read {} as their separate words.")
    add_note(notes, skipped["node"], "empty node", "Skipped {}.")
    return _dataset(sentences)


def read_columns(text: str, named: Sequence[str], notes: list[str]) -> Dataset:
    sentences = list(limits.capped(_sentences(text), limits.ITEMS, "sentences"))
    rows = [line for sentence in sentences for line in sentence]
    if not rows:
        return _dataset([])
    width = Counter(len(fields) for _, fields in rows).most_common(1)[0][0]
    for number, fields in rows:
        if len(fields) < width or any(fields[width:]):
            raise InputError(
                f"Line {number} has {len(fields)} fields, and most lines have {width}. Mend it."
            )
    indexed = width > 1 and all(f[0].isdigit() for _, f in rows)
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
    return _dataset(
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
    chosen = {}
    for column, values in columns.items():
        tags = set(values)
        if all(map(_IOB.fullmatch, tags)) and len(tags) > 1:
            chosen["entity"] = column  # the last one: CoNLL-2003 has its chunks before it
        elif (
            sum(bool(re.search(r"(?i)[\\/]\(*(np?|s|pp)\b", v)) for v in values) > len(values) / 10
        ):
            chosen["ccg"] = column
    few = [c for c, values in columns.items() if 1 < len(set(values)) <= _MOST_TAGS]
    if len(columns) == 1:
        return chosen or {"tag": next(iter(columns))}
    return chosen or {f"column{column + 1}": column for column in few}


def read_parallel(tokens: str, labels: str) -> Dataset:
    """BERT ConceptNet: a sentence a line, and a line of its words' comma-joined labels."""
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
    return _dataset(sentences)
