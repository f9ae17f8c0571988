import textwrap
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from layerscope import InputError
from layerscope.data.sentences import split_text
from layerscope.pipelines.inputs.check import checked, reading
from tests.support import corpus

MESSY_FASTA = """; made by hand
>sp|P1|A/1-9 first protein
mktay
IAKQ*

>twin
  1 MKT-AY..JU 9 OBZ
>empty
>twin
MK*TAY
"""


def test_fasta_as_people_write_it(read):
    dataset = read("p.txt", MESSY_FASTA.replace("mktay\n", "mktayiak\n").replace("\n", "\r\n"))
    assert dataset.items == ["MKTAYIAKIAKQ", "MKTAYJUOBZ", "MKXTAY"]
    assert dataset.ids == ["sp|P1|A/1-9", "twin", "twin#2"]
    assert len(dataset.notes) == 8  # comment, case, spaces, gaps, final *, inner *, empty, id


@given(
    sequences=st.lists(
        st.text("DEFHIKLMPQRSVWYX", min_size=1, max_size=50), min_size=1, max_size=5
    ),
    width=st.integers(1, 60),
    case=st.sampled_from([str.lower, str.upper]),
)
def test_any_wrapping_of_fasta_reads_back(read, sequences, width, case):
    wrapped = ("\n".join(s[at : at + width] for at in range(0, len(s), width)) for s in sequences)
    assert (
        read("p.fa", "".join(f">s {n}\n{case(s)}\n" for n, s in enumerate(wrapped))).items
        == sequences
    )


def test_header_columns(read):
    scope = read("p.fa", ">d1 b.1.18.2 (A:) x\nMKTW\n")
    assert scope.columns == {
        "class": ["b"],
        "fold": ["b.1"],
        "superfamily": ["b.1.18"],
        "family": ["b.1.18.2"],
    }
    assert scope.label == "superfamily"
    assert read("p.fa", ">sp|P1|A Name OS=Mus musculus OX=10090\nMKTW\n").columns["OS"] == [
        "Mus musculus"
    ]


def test_lines_break_only_at_line_ends(read):
    assert read("t.txt", " one \n\ntwo\u2028still\x0ctwo\r\n三\rfour").items == [
        "one",
        "two\u2028still\x0ctwo",
        "三",
        "four",
    ]


def test_labelled_lines_are_noted_and_can_be_kept_as_text(read):
    content = "".join(f"{n % 2} film number {n}\n" for n in range(12))
    assert read("t.dev", content).columns["label"][:2] == ["0", "1"]
    assert read("t.dev", content, format="lines").items[1] == "1 film number 1"


def test_only_the_built_in_newsgroups_lose_headers_quotes_and_signatures(read, monkeypatch):
    post = "From: x@y.test\nSubject: Re: otters\n\nIn article <1@y> x writes:\n"
    post += "> They swim.\nThey do.\nDaily.\n-- \nA motto"
    news = SimpleNamespace(data=[post], target=[0], target_names=["sci.otters"])
    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", lambda **_: news)
    assert checked("20newsgroups").items == ["They do.\nDaily."]
    assert checked("20newsgroups", keep_headers=True).items == [post]
    assert read("mail.csv", f'text\n"{post}"\n').items == checked([post]).items == [post]


def test_documents_split_into_sentences():
    assert split_text("Dr. Wren saw the\nU.S. coast. It rained!\n\nA heading") == [
        "Dr. Wren saw the\nU.S. coast.",
        "It rained!",
        "A heading",
    ]


def word(index, form, upos="X"):
    return f"{index}\t{form}\t_\t{upos}\t_\t_\t0\tdep\t_\t_\n"


def test_conllu_ranges_empty_nodes_and_odd_breaks(read):
    first = "# text = du #\n" + word("1-2", "du", "_") + word(1, "de", "ADP") + word(2, "le", "DET")
    first += word("2.1", "gone") + word(3, "#", "SYM")
    dataset = read("t.conllu", first + " \t\n" + word(1, "10 000", "NUM").rstrip())
    assert dataset.items == ["du #", "10 000"]
    assert dataset.words[0].tags["upos"] == ["ADP", "DET", "SYM"]
    assert dataset.words[1].spans == [(0, 6)]
    assert dataset.tagsets() == ["upos", "deprel"]


@pytest.mark.parametrize("gap", ["\t", " "])
def test_column_files(read, gap):
    content = "# id = 1\n#|O\n#otters|O\nLake|B-LOC\nWren|I-LOC\n \nhi|O".replace("|", gap)
    dataset = read("t.conll", content)
    assert dataset.items == ["# #otters Lake Wren", "hi"]
    assert dataset.words[0].tags == {"entity": ["", "", "LOC", "LOC"]}
    assert read("t.conll", content, tag=["mine=2"]).tagsets() == ["mine"]


def test_parallel_token_and_label_files(read, tmp_path):
    (tmp_path / "x_labels.txt").write_text("N/A b,a\n")
    assert read("x_tokens.txt", "in Ohio\n").words[0].tags == {"concept": ["", "a\tb"]}
    with pytest.raises(InputError, match=r"Line 1\b.*3 tokens.*2 labels"):
        read("x_tokens.txt", "in old Ohio\n")


@pytest.mark.parametrize(
    ("file", "items", "column", "values"),
    [
        ("scope/astral40-2.07.fa.gz", 14323, "superfamily", 2024),
        ("ud/en_ewt-ud-dev.conllu.gz", 2001, "upos", 17),
        ("ner/en_ewt-ud-test.iob2.gz", 2077, "entity", 3),
        ("ner/wnut17train.conll.gz", 3394, "entity", 6),
        ("sst2/stsa.binary.dev.gz", 872, "label", 2),
        ("images/imagenette-val-10x200.tar", 2000, "label", 10),
    ],
)
def test_public_files(shared, file, items, column, values):
    found = reading(checked(shared / "data" / file))
    assert (found["items"], found["columns"][column]) == (items, values)


def test_public_supertags_and_the_papers_class_filter(shared):
    ccg = checked(shared / "data/ccg/pmb-4.0.0-en-gold-dev.conll.gz")
    assert ccg.words[0].tags["ccg"][:3] == ["np/n", "n/n", "n"]
    scope = checked(shared / "data/scope/astral40-2.07.fa.gz", min_class_size=10)
    assert reading(scope)["columns"]["superfamily"] == 286


def test_wrapped_prose_is_joined_and_short_items_are_not(read):
    paragraphs = [" ".join(corpus.sentences(6, seed)) for seed in range(4)]
    assert read("t.txt", "\n\n".join(textwrap.fill(p, 70) for p in paragraphs)).items == paragraphs
    assert len(read("t.txt", "\n\n".join(p.replace(". ", ".\n") for p in paragraphs))) == 24


def test_a_tagged_corpus_named_txt(read):
    content = "-DOCSTART- -X- O\n\n" + "Wren NNP B-PER\nsings VBZ O\n\n" * 4
    assert read("train.txt", content).items == ["Wren sings"] * 4
