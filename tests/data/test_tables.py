import csv
import gzip
import io
import json
import re

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layerscope import InputError
from layerscope.data.formats import FORMATS
from layerscope.pipelines.inputs.check import checked

TEXTS = ["A café, by the quay", "NA", 'She said "no"', "007", "two\nlines", "null", "1.10"]
LABELS = ["1.10", "1.1", "NA", "007", "7", "null", "None"]
ROWS = list(zip(TEXTS, LABELS, strict=True))


def table(header=("text", "label"), rows=ROWS, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return out.getvalue()


def workbook(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


RECORDS = [{"text": text, "label": label} for text, label in ROWS]
SAME = {
    "plain.csv": table(),
    "packed.csv.gz": gzip.compress(table().encode()),
    "bom.csv": table().encode("utf-8-sig"),
    "utf16.csv": table().encode("utf-16"),
    "utf16-bare.csv": table().encode("utf-16-be"),
    "windows.csv": table().replace("\n", "\r\n").encode("cp1252"),
    "semicolons.csv": table(delimiter=";"),
    "stated.csv": "sep=|\n" + table(delimiter="|"),
    "titled.csv": "Survey of texts\nMade in May, by the quay,\n\n" + table((" Text ", "LABEL")),
    "padded-title.csv": "Survey,\n,\n" + table() + ",\n\n",
    "totals.csv": table() + "Total,16.2\n",
    "fenced.csv": f"```csv\n{table()}```\n",
    "repeated-header.csv": table(rows=[*ROWS[:3], ("text", "label"), *ROWS[3:]]),
    "excel.tsv": table(delimiter="\t"),
    "excel-unicode.txt": table(delimiter="\t").encode("utf-16"),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 2, "rows": RECORDS}),
    "columns.json": pd.DataFrame(RECORDS).to_json(),
    "split.json": pd.DataFrame(RECORDS).to_json(orient="split"),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)).replace(
        '"label": "1.10"', '"Label": 1.10'
    ),
    "frame.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "with-notes.xlsx": workbook([["Made in May"]], [["text", "label"], *ROWS]),
    "book.xlsx": workbook([["Survey"], [], ["Text", "Label"], *ROWS]),
}


@pytest.mark.parametrize("name", SAME)
def test_every_form_reads_as_typed(read, name):
    dataset = read(name, SAME[name], text="text", label="label")
    assert (dataset.items, dataset.columns[dataset.label]) == (TEXTS, LABELS)
    assert read(name, SAME[name]).items == TEXTS


cell = st.text(
    st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff")
    | st.sampled_from(',;"\t\n|'),
    max_size=12,
)


@given(
    texts=st.lists(cell, min_size=1, max_size=8),
    separator=st.sampled_from(",;"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_written_csv_or_json_reads_back(read, texts, separator, encoding):
    texts = [f"a {text} z" for text in texts]
    assert (
        read(
            "t.csv", table(rows=[(t, "x") for t in texts], delimiter=separator).encode(encoding)
        ).items
        == texts
    )
    lines = "\n".join(json.dumps({"text": text}, ensure_ascii=False) for text in texts)
    assert read("t.jsonl", lines.encode(encoding)).items == texts


@given(
    content=st.binary(max_size=60) | st.text('a1 ,;"\t\n>#{}[]:-', max_size=60).map(str.encode),
    suffix=st.sampled_from(
        [each.suffixes.split()[0][1:] for each in FORMATS if each.suffixes]
        + ["txt", "zip", "tar", "pt"]
    ),
)
@settings(max_examples=400)
def test_any_bytes_are_read_or_refused(read, content, suffix):
    try:
        dataset = read(f"any.{suffix}", content)
    except InputError:
        return
    assert all(dataset.items) and len(set(dataset.ids)) == len(dataset)


@pytest.mark.parametrize(
    "texts",
    [['"Open', "middle", 'closed"', "last"], ['"Never closed', "b"], ['"Quoted"', 'a 5" nail']],
)
def test_stray_quotes_in_a_tsv_lose_nothing(read, texts):
    assert read("t.tsv", "text\tlabel\n" + "".join(f"{t}\tx\n" for t in texts)).items == texts


def test_labels_are_merged_and_gaps_counted(read):
    dataset = read("t.csv", "text,label\na,Pos\nb, pos \nc,Pos\nd,\n,neg\n")
    assert dataset.columns["label"] == ["Pos", "Pos", "Pos", None]
    assert [re.findall(r"\d+", note) for note in dataset.notes] == [["1"]] * 3


def labelled(labels):
    return checked(
        pd.DataFrame({"text": [f"row {n}" for n in range(len(labels))], "label": labels})
    )


@pytest.mark.parametrize(
    "spellings",
    [
        "Positive|positive |POSITIVE",
        "A| A",
        "tool|ｔｏｏｌ",
        "é|e\u0301",
        "Type A|type  A",
        "Yes|yes",
    ],
)
def test_one_label_typed_twice_is_one(spellings):
    labels = spellings.split("|")
    assert set(labelled(labels).columns["label"]) == {labels[0]}


@pytest.mark.parametrize(
    "codes",
    [
        "A|a",
        "Co|CO",
        "SHH|Shh",
        "ACTB|Actb",
        "Brca1|BRCA1",
        "AaBb|aabb",
        "Type A|Type a",
        "tool|tool.",
    ],
)
def test_labels_that_only_look_alike_stay_apart(codes):
    dataset = labelled(labels := codes.split("|"))
    assert dataset.columns["label"] == labels
    assert all(f"'{label}'" in dataset.notes[0] for label in labels)


@pytest.mark.parametrize(
    ("name", "content", "remedy", "options"),
    [
        ("t.csv", 'text,label\n"open,x\nb,y\n', "--quotes literal", {"quotes": "literal"}),
        ("t.csv", "title,body\none two,three four\nfive six,seven\n", "--text", {"text": "body"}),
        (
            "t.csv",
            "the first of many rows is long,x\nanother long row here,y\n",
            "--header-row 0",
            {"header_row": 0},
        ),
        (
            "t.csv",
            "text\nвыдра плывёт\nцапля\n".encode("cp1251"),
            "--encoding",
            {"encoding": "cp1251"},
        ),
        (
            "t.csv",
            "text\nこれは良い映画でした\n川のかわうそ\n".encode("shift_jis"),
            "--encoding",
            {"encoding": "shift_jis"},
        ),
        (
            "t.xlsx",
            workbook([["text"], ["a"]], [["text"], ["b"], ["c"]]),
            "--sheet",
            {"sheet": "s1"},
        ),
    ],
    ids=range(6),
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, name, content, remedy, options):
    with pytest.raises(InputError, match=remedy):
        read(name, content)
    assert len(read(name, content, **options)) == 2


@pytest.mark.parametrize(
    "content", ["text,label\na,x\nb, c,y\n", "text\nfirst, second\nthird, fourth\nfifth\n"]
)
def test_an_unquoted_separator_is_refused_by_row(read, content):
    with pytest.raises(InputError, match=r"Row [23] has"):
        read("t.csv", content)


def test_json_text_stays_as_written_but_for_half_an_emoji(read):
    texts = ["a\r\nb \U0001f602", "\\ud83d is an escape", "cut \ud83d"]
    assert read("t.json", json.dumps(texts)).items == [*texts[:2], "cut \ufffd"]


def test_a_workbook_number_reads_as_shown(read):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in (["text", "label"], ["a", 7], ["b", 1.1], ["c", 2]):
        book.active.append(row)
    book.active["B2"].number_format, book.active["B3"].number_format = "000", "0.00"
    book.save(out)
    assert read("t.xlsx", out.getvalue()).columns["label"] == ["007", "1.10", "2"]


def test_side_labels_join_on_id_and_small_classes_go(read, tmp_path):
    (tmp_path / "side.tsv").write_text("Entry\tPlace\nP3\twall\nP1\twall\nP2\tcore\n")
    fasta = "".join(f">sp|P{n}|NAME\nMKTAYIAKQR\n" for n in (1, 2, 3, 4))
    dataset = read("t.fa", fasta, labels_from=tmp_path / "side.tsv")
    assert dataset.columns["Place"] == ["wall", "core", "wall", None]
    kept = read("t.fa", fasta, labels_from=tmp_path / "side.tsv", min_class_size=2)
    assert kept.ids == ["sp|P1|NAME", "sp|P3|NAME"]


def test_a_limit_draws_a_seeded_sample_whatever_the_labels():
    frame = pd.DataFrame({"text": [f"row {n}" for n in range(1000)], "label": ["a", "b"] * 500})
    sample = checked(frame, limit=100)
    assert 400 < sum(map(int, sample.ids)) / 100 < 600
    assert checked(frame.assign(label="c"), limit=100).ids == sample.ids
    assert checked(frame, limit=100, seed=1).ids != sample.ids


def test_side_labels_never_join_on_row_numbers(read, tmp_path):
    (tmp_path / "side.csv").write_text("doc,label\n1,one\n2,two\n")
    joined = read("t.csv", "doc,text\n2,b\n1,a\n", labels_from=tmp_path / "side.csv")
    assert joined.columns["label"] == ["two", "one"]
    with pytest.raises(InputError, match=r"\bids\b"):
        read("t.txt", "b\na\n", labels_from=tmp_path / "side.csv")


LONG = [f"A rather long review, number {n}; it goes on | and on" for n in range(8)]


@pytest.mark.parametrize(
    ("name", "header", "rows"),
    [
        ("t.csv", ("filename", "content"), [(f"{n}.txt", t) for n, t in enumerate(LONG)]),
        ("t.csv", ("seq", "review"), list(enumerate(LONG))),
        ("t.csv", ("prompt", "modality"), [(t, "image") for t in LONG]),
        ("t.csv", ("text",), [(t,) for t in LONG]),
        ("pasted.txt", ("review", "sentiment"), [(t, "pos") for t in LONG]),
    ],
)
def test_misleading_names_and_cells(read, name, header, rows):
    assert read(name, table(header, rows)).items == LONG


def test_stray_quotes_beside_a_short_row_lose_nothing(read):
    assert len(read("t.tsv", 'text\tlabel\n"a\tx\nb\nc\tx\nd"\tx\n')) == 4


def test_nested_parquet_cells(read):
    frame = pd.DataFrame({"tokens": [["a", "fox"]], "image": [{"bytes": b"\x89"}]})
    assert read("t.parquet", frame.to_parquet(), text="tokens").items == ["a fox"]
    with pytest.raises(InputError, match="nested"):
        read("t.parquet", frame.to_parquet(), text="image")
