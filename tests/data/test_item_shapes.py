"""Items under other names and in other containers than those of the shared cases."""

import io
import json
import shutil

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from layerscope import InputError
from layerscope.data import limits
from layerscope.data.shuffle import shuffled
from layerscope.pipelines.inputs.check import checked
from tests.support import corpus

TEXTS = corpus.sentences(12, 0)
PROTEINS = ["MKWLEDQRSTAYHPNVGFIC"[n:] + "MKWLEDQRSTAYHPNVGFIC"[:n] for n in range(12)]
TURNS = [{"role": "user", "content": "Is it wet?"}, {"role": "assistant", "content": "It is."}]


def parquet(table):
    pq.write_table(table, out := io.BytesIO())
    return out.getvalue()


def test_parquet_names_that_differ_in_padding(read):
    table = pa.table([["a"], ["b"], ["c"], ["d"]], ["note", "note ", "text", "label"])
    dataset = read("t.parquet", parquet(table))
    assert (dataset.items, dataset.columns) == (
        ["c"],
        {"note": ["a"], "note#2": ["b"], "label": ["d"]},
    )
    twins = pa.table([["a"], ["b"], ["c"], ["d"]], ["x", "x", "x.y", "text"])
    assert read("t.parquet", parquet(twins)).columns == {"x": ["a"], "x#2": ["b"], "x.y": ["c"]}


@pytest.mark.parametrize("top", ["text,label\n", "A title\n\ntext,label\n"])
@pytest.mark.parametrize("row", ["row {},b\n", '"row\n{}",b\n'])
def test_the_header_is_not_one_of_the_rows_allowed(read, monkeypatch, top, row):
    monkeypatch.setattr(limits, "ITEMS", 100)
    assert len(read("t.csv", top + "".join(map(row.format, range(100))))) == 100
    with pytest.raises(InputError, match=" 100 rows"):
        read("t.csv", top + "".join(map(row.format, range(101))))


WORDS = "ˈɒtə ʃɪp ŋ̊ ʔ été 😂 выдра 水獺 ∑ ok"


@given(st.lists(st.sampled_from(WORDS.split()), min_size=8))
def test_utf8_is_never_taken_for_another_encoding(read, words):
    dataset = read("t.txt", " ".join(words) + "\n")
    assert (dataset.items, dataset.notes) == ([" ".join(words)], [])


def test_a_name_that_promises_compression_in_vain(read):
    assert read("t.csv.gz", "text\nalready unpacked\n").items == ["already unpacked"]


PARTS = [{"role": t["role"], "content": [{"type": "text", "text": t["content"]}]} for t in TURNS]
NAMED = [{"speaker": "Human", "text": "Is it wet?"}, {"speaker": "Bot", "text": "It is."}]
CHATS = {
    "one.jsonl": json.dumps({"messages": TURNS}),
    "bare.json": json.dumps([TURNS]),
    "parts.jsonl": json.dumps({"messages": PARTS, "prompt": "a much longer text " * 9}),
    "named.parquet": pd.DataFrame({"dialog": [NAMED]}).to_parquet(),
    "printed.csv": pd.DataFrame({"chat": [TURNS]}).to_csv(index=False),
    "json.csv": pd.DataFrame({"chat": [json.dumps(TURNS)]}).to_csv(index=False),
}


@pytest.mark.parametrize("name", CHATS)
def test_conversations(read, name):
    dataset = read(name, CHATS[name])
    assert (dataset.turns, dataset.items) == ([TURNS], ["Is it wet?\n\nIt is."])


def test_roles_count_in_the_hash_and_survive_a_shuffle():
    dataset, swapped = checked([TURNS]), [turn | {"role": "user"} for turn in TURNS]
    assert dataset.content_hash() != checked([swapped]).content_hash()
    words = [sorted(turn["content"].split()) for turn in shuffled(dataset, 1).turns[0]]
    assert words == [["Is", "it", "wet?"], ["It", "is."]]


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def fasta(*lines):
    return "".join(
        f">p{n}\n" + "\n".join(each) + "\n" for n, each in enumerate(zip(*lines, strict=True))
    )


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("t.jsonl", json.dumps({"chosen": TURNS, "rejected": TURNS}), "'chosen', 'rejected'"),
        ("t.parquet", pd.DataFrame({"text": [[{"a": 1}] * 2]}).to_parquet(), "nested"),
        ("t.csv", table(text=["n/a"] * 12), "All 12 items are 'n/a'.*--kind text"),
        ("t.fa", fasta([f"CC{'H' * n}EEC" for n in range(12)]), "secondary structure"),
        ("t.csv", table(seq=[f"{p}/{p}" for p in PROTEINS]), "holds '/'"),
        ("t.csv", "Good,pos\n" + "".join(f"{t},pos\n" for t in "abcdefg"), "--header-row 0"),
        ("t.csv", "Dull,0.25\n" + "".join(f"t {n},{n / 7}\n" for n in range(9)), "--header-row 0"),
        ("t.sto", "# STOCKHOLM 1.0\na MKW\nb MK\n//\n", "Stockholm"),
        ("t.csv", table(title=TEXTS, body=[t * 9 for t in TEXTS]), "'title', 'body'.*--text"),
        ("t.conllu", "1\ta\t_\tX\n", "Sentence 1 is not CoNLL-U"),
    ],
    ids=range(10),
)
def test_what_makes_no_sense_is_refused(read, name, content, said):
    with pytest.raises(InputError, match=said):
        read(name, content)


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"url": [f"https://a.test/{n}" for n in range(12)]}, "URL"),
        ({"text": TEXTS, "label": ["train", "dev", "test"] * 4}, "name splits"),
        ({"text": [f"cafÃ© {n}" for n in range(12)]}, "garbled"),
    ],
)
def test_what_may_be_meant_is_noted(read, columns, said):
    assert said in " ".join(read("t.csv", table(**columns)).notes)


@pytest.mark.parametrize(
    ("codes", "classes"),
    [((-1, 1), 2), ((-1, 0, 1), 3), ((-1, 0, 1, 2), 3), ((-100, 0, 1), 2), ((-2, -1, 0, 1), 4)],
)
def test_when_a_negative_code_is_a_class(read, codes, classes):
    dataset = read("t.csv", table(text=TEXTS, label=codes * (12 // len(codes))))
    assert len(set(dataset.columns["label"]) - {None}) == classes


def test_annotation_is_told_from_wrapping(read):
    structure = [("C" * n + "H" * 9 + "E" * 20)[:20] for n in range(12)]
    assert read("t.fa", fasta(PROTEINS, structure, ["0123456789" * 2] * 12)).items == PROTEINS
    assert read("t.fa", fasta(PROTEINS, PROTEINS)).items == [p * 2 for p in PROTEINS]
    gappy = fasta(PROTEINS, [p[:2] + "-" * 18 for p in PROTEINS])
    assert read("t.fa", gappy).items == [p + p[:2] for p in PROTEINS]


def test_the_families_of_a_stockholm_file_are_labels(read):
    block = "# STOCKHOLM 1.0\n#=GF ID {}\na/1-4 MK.W\nb/1-4 MKwL\n\na/1-4 E\nb/1-4 -\n//\n"
    dataset = read("t.txt", block.format("One") + block.format("Two"))
    assert dataset.items == ["MKWE", "MKWL"] * 2
    assert dataset.columns[dataset.label] == ["One", "One", "Two", "Two"]


def test_chunks_are_not_entities(read):
    dataset = read("t.conll", "Wren NNP B-NP B-PER\nsings VBZ B-VP O\nsongs NNS B-NP O\n")
    assert dataset.words[0].tags == {"entity": ["PER", "", ""]}


@pytest.mark.parametrize("form", ["folder", "zip", "gztar"])
def test_shards_in_natural_order_with_their_splits(tmp_path, form):
    (folder := tmp_path / "set").mkdir()
    for name, texts in {"train-10": "c", "train-2": "b", "test-0": "a", "cache-1f": "x"}.items():
        pd.DataFrame({"text": [texts]}).to_parquet(folder / f"{name}.parquet")
    dataset = checked(folder if form == "folder" else shutil.make_archive(folder, form, folder))
    assert (dataset.items, dataset.columns) == ([*"abc"], {"split": ["test", "train", "train"]})
    pd.DataFrame({"other": ["d"]}).to_parquet(folder / "val.parquet")
    with pytest.raises(InputError, match=r"val\.parquet.*'other'"):
        checked(folder)


def png(shade):
    Image.new("L", (2, 2), shade).save(out := io.BytesIO(), "PNG")
    return out.getvalue()


def test_images_inside_a_table(read):
    content = pd.DataFrame({"jpg": [png(9), None, b"cut", png(7)], "text": [*"abcd"]}).to_parquet()
    assert read("t.parquet", content).items == [*"abcd"]
    dataset = read("t.parquet", content, kind="image")
    assert [image.open().getpixel((0, 0))[0] for image in dataset.images] == [9, 7]
    assert dataset.columns["text"] == ["a", "d"]


@pytest.mark.parametrize(
    ("paths", "labels"),
    [
        (["bus/1", "train/1"], ["bus", "train"]),
        (["set/seg_test/1", "set/seg_train/a/1", "set/seg_train/b/1"], [None, "a", "b"]),
        (["train/a/images/1", "train/b/images/1", "val/images/1"], ["a", "b", None]),
        (["a/Training/1", "a/val2017/1", "b/Training/1"], ["a", "a", "b"]),
    ],
)
def test_folders_that_are_splits(tmp_path, paths, labels):
    for path in paths:
        (file := tmp_path / "all" / f"{path}.png").parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(png(0))
    assert checked(tmp_path / "all").columns == {"label": labels}
