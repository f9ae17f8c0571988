"""The files that `cases/make.py` of the test data writes, in the shapes of common tools."""

import os
import subprocess
import sys

import numpy as np
import pytest

import layerscope as ls
from layerscope.options import ReadOptions
from layerscope.pipelines.inputs.check import checked, reading
from layerscope.pipelines.inputs.vectors import given_vectors

SENTENCE = "The otter counts seven lanterns in Velmora ."
PROTEIN = "MKWLEDQRSTAYHPNVGFICMKDLERWQSTHAYPNGVFLE"
CHAT = f"{SENTENCE}\n\nNoted, thank you."
ALL, LAST = list(range(13)), [12]


@pytest.fixture(scope="module")
def cases(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    make = [sys.executable, shared / "cases/make.py", folder, "--seed", "3"]
    subprocess.run(make, check=True, env=os.environ)
    return folder


@pytest.mark.parametrize(
    ("file", "items", "layers", "numbers", "note"),
    [
        ("reference.npz", None, ALL, ALL, ""),
        ("stack.npy", "items.csv", ALL, ALL, ""),
        ("items_first.npy", "items.csv", ALL, ALL, "120 items x 13 layers"),
        ("items_first.npy", None, ALL, ALL, "120 items x 13 layers"),
        ("side_arrays.npz", None, ALL, ALL, "'attention_mask', 'input_ids'"),
        ("object_ids.npz", None, ALL, ALL, "'ids'"),
        ("named_layers.npz", None, ALL, ALL, "'embeddings'"),
        ("negative_layers.npz", None, ALL, list(range(-13, 0)), ""),
        ("from_one.npz", None, ALL[1:], ALL[1:], ""),
        ("sparse_layers.npz", None, [0, 6, 12], [0, 6, 12], ""),
        ("per_protein.npz", "items.csv", LAST, [0], "on id"),
        ("per_protein.h5", "items.csv", LAST, [0], "on id"),
        ("bio_embeddings.h5", "items.csv", LAST, [0], "on id"),
        ("per_residue.h5", "items.csv", LAST, [0], "mean"),
        ("layers.safetensors", None, ALL, ALL, ""),
        ("embedding_column.parquet", None, LAST, [0], ""),
        ("projector/tensors.tsv", "projector/metadata.tsv", LAST, [0], "no header"),
        ("stack.pt", None, ALL, ALL, ""),
        ("esm_extract", "items.fasta", [0, 6, 12], [0, 6, 12], "fair-esm"),
        ("stack.npy", "items.txt", ALL, ALL, "no header"),
        ("stack.npy", "items.fasta", ALL, ALL, ""),
        ("stack.npy", "labels.npy", ALL, ALL, ""),
        ("stack.npy", "projector/metadata.tsv", ALL, ALL, "no header"),
        ("reference.npz", "items_text_only.csv", ALL, ALL, ""),
    ],
)
def test_each_vector_meets_its_layer_and_its_item(cases, file, items, layers, numbers, note):
    reference = np.load(cases / "reference.npz")
    given = given_vectors(cases / file, items and cases / items, ReadOptions())
    dataset, ids = given.dataset, reference["ids"].tolist()
    rows = [ids.index(id) for id in dataset.ids] if dataset.has_ids else range(120)
    assert (len(dataset), given.vectors.numbers) == (120, numbers)
    rounding = {"layers.safetensors": 2**-8, "per_protein.h5": 2**-11}.get(file, 1e-7)
    for place, layer in enumerate(layers):
        expected = reference[f"layer_{layer}"][rows]
        np.testing.assert_allclose(given.vectors.layer(place), expected, rounding, 1e-6)
    assert note in " ".join(dataset.notes)
    unlabelled = items in (None, "items.txt") and not file.startswith(("ref", "side", "obj", "emb"))
    if not unlabelled:
        pairs = set(zip(dataset.columns[dataset.label], reference["labels"][rows], strict=True))
        assert len(pairs) == len(dict(pairs)) == 3
    if items in ("items.txt", "items.csv", "items_text_only.csv") or "parquet" in file:
        assert dataset.items[list(rows).index(0)] == SENTENCE


def test_a_run_keeps_the_numbers_of_its_layers(cases):
    whole, sparse, negative = (
        ls.import_arrays(cases / f"{name}.npz").curves.set_index("layer")["id_full"]
        for name in ("reference", "sparse_layers", "negative_layers")
    )
    assert sparse.to_dict() == whole[[0, 6, 12]].to_dict()
    assert negative.to_dict() == {layer - 13: value for layer, value in whole.items()}


def test_what_settles_an_ambiguous_array(cases):
    for items, options in ((cases / "items_30.csv", {}), (None, {"axes": "items,layers,width"})):
        vectors = given_vectors(cases / "items_first_30.npy", items, ReadOptions(**options)).vectors
        assert (vectors.items, len(vectors.numbers)) == (30, 33)
    pooled = given_vectors(cases / "per_residue.npz", None, ReadOptions(axes="tokens,width"))
    whole = given_vectors(cases / "per_protein.npz", None, ReadOptions())
    np.testing.assert_allclose(pooled.vectors.layer(0), whole.vectors.layer(0), atol=1e-5)


def test_full_ids_join_bare_accessions(cases):
    found = checked(cases / "reference.npz", labels_from=cases / "full_ids.csv")
    assert found.columns["family"] == found.columns["labels"]


LABEL, UD, NCBI = {"label": 3}, {"upos": 7, "deprel": 8}, {"gene": 3, "protein": 4}


@pytest.mark.parametrize(
    ("file", "items", "first", "columns", "note"),
    [
        ("chat.parquet", 120, CHAT, LABEL, "blank line"),
        ("chat.jsonl", 120, CHAT, {}, "blank line"),
        ("sharegpt.json", 120, CHAT, {}, "blank line"),
        ("fasttext_one.txt", 120, SENTENCE, LABEL, ""),
        ("fasttext_many.txt", 120, SENTENCE, {"label": 40}, ""),
        ("fasttext_multi.txt", 120, SENTENCE, LABEL, "second label"),
        ("longest_url.csv", 120, SENTENCE[4:-13], LABEL | {"url": 120}, "'headline'"),
        ("longest_path.csv", 120, SENTENCE[4:-13], LABEL | {"audio": 120}, "'transcript'"),
        ("glue_test.parquet", 120, SENTENCE, {"label": 0}, "-1"),
        ("some_unlabelled.parquet", 120, SENTENCE, LABEL, "12 items"),
        ("nul_late.csv", 120, SENTENCE, LABEL, "1 zero byte"),
        ("nul_early.csv", 120, SENTENCE, LABEL, "1 zero byte"),
        ("nul_early.txt", 120, SENTENCE, {}, "1 zero byte"),
        ("hub_shards", 120, SENTENCE, LABEL, "'amber', 'jade', 'slate'"),
        ("saved_to_disk", 120, SENTENCE, LABEL, ""),
        ("saved_to_disk/data-00000-of-00001.arrow", 120, SENTENCE, LABEL, ""),
        ("three_line.fasta", 120, PROTEIN, {}, "annotation"),
        ("hhsuite.a3m", 120, PROTEIN, {}, "'ss_pred', 'ss_conf'"),
        ("final_nul.a3m", 120, PROTEIN, {}, "1 zero byte"),
        ("biomart.fasta", 108, PROTEIN, {}, "12 records"),
        ("ncbi.faa", 120, PROTEIN, NCBI | {"protein_id": 120, "gbkey": 1}, ""),
        ("hyphen_field.fasta", 120, PROTEIN, {"group": 3, "build-version": 1}, ""),
        ("family.sto", 120, PROTEIN, {}, "gaps"),
        ("family.aln", 120, PROTEIN, {}, "gaps"),
        ("multiconer.conll", 120, SENTENCE, {"entity": 2}, ""),
        ("germeval.tsv", 120, SENTENCE, {"entity": 2}, "column 4"),
        ("plus_few.conllup", 120, SENTENCE, UD, ""),
        ("plus_more.cupt", 120, SENTENCE, UD, "PARSEME:MWE"),
    ],
)
def test_items(cases, file, items, first, columns, note):
    found = reading(checked(cases / file))
    assert (found["items"], found["preview"][0], found["columns"]) == (items, first, columns)
    assert found["label"] == next((name for name in ("label", "group") if columns.get(name)), None)
    assert found["kind"] == ("protein" if first == PROTEIN else "text")
    assert note in " ".join(found["notes"])


def test_conversations_are_the_same_in_every_form(cases):
    first, *others = (checked(cases / n) for n in ("chat.parquet", "chat.jsonl", "sharegpt.json"))
    assert [turn["role"] for turn in first.turns[0]] == ["user", "assistant"]
    assert all(each.turns == first.turns for each in others)


@pytest.mark.parametrize(
    ("name", "unlabelled"),
    [("images.parquet", 0), ("split_then_class", 0), ("class_then_split", 0), ("flat_test", 20)],
)
def test_an_image_is_labelled_by_its_colour(cases, name, unlabelled):
    dataset = checked(cases / name)
    colours = [np.asarray(image.open()).mean((0, 1)).argmax() for image in dataset.images]
    labels = dataset.columns[dataset.label]
    classes = "012" if "parquet" in name else ["amber", "jade", "slate"]
    assert (len(dataset), labels.count(None)) == (60, unlabelled)
    assert all(label in (None, classes[c]) for label, c in zip(labels, colours, strict=True))


def test_splits_alone_are_no_label(cases):
    dataset = checked(cases / "splits_only")
    assert (len(dataset), dataset.label) == (60, None)
    assert "are splits" in dataset.notes[0]


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("items_first_30.npy", "layers,items,width.*items,layers,width"),
        ("per_residue.npz", "--axes tokens,width.*pooling"),
        ("longest_rationale.csv", "'question', 'rationale'.*--text"),
        ("headerless.tsv", "--header-row 0"),
        ("headerless_short.csv", "--header-row 0"),
        ("headerless_peptides.csv", "--header-row 0"),
        ("two_chains.csv", "holds ':'"),
        ("withheld.conllu", "'_'.*withheld"),
    ],
)
def test_refusals(cases, file, said):
    with pytest.raises(ls.InputError, match=said):
        checked(cases / file)
