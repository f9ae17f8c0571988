import numpy as np
import pytest

import layerscope as ls
from layerscope.models.identity import identify
from layerscope.models.loading import load
from layerscope.options import ModelOptions
from tests.support import corpus


def encoder(folder, kind):
    return load(identify(folder, ModelOptions()), kind).encoder


@pytest.mark.parametrize(
    ("family", "typed"),
    [("bert", "[SEP]"), ("gpt2", "<|endoftext|>"), ("roberta", "</s>"), ("t5", "</s>")],
)
def test_literal_control_tokens_are_text(tiny, family, typed):
    found = encoder(tiny(family), "text")
    (item,) = found.encode([f"the fox {typed} hides"])
    assert found.tokenizer.convert_tokens_to_ids(typed) not in [item.inputs[t] for t in item.real]


@pytest.mark.parametrize("family", ["esm2", "esm1b", "protbert", "prott5"])
def test_one_residue_is_one_token(tiny, family):
    found = encoder(tiny(family), "protein")
    odd, plain = found.encode(["MJJJKUOBZ", "MXXXKXXXX"])
    assert len(odd.real) == 9
    assert odd.unknown == (3 if family.startswith("esm") else 7)
    assert (odd.inputs == plain.inputs) == family.startswith("prot")


@pytest.mark.parametrize(
    ("family", "item"), [("esm1b", "MKT" * 50), ("bert", "fox " * 99), ("roberta", "fox " * 99)]
)
def test_long_items_are_cut_and_keep_their_end_token(tiny, family, item):
    found = encoder(tiny(family), "protein" if family == "esm1b" else "text")
    long, short = found.encode([item, item[:9]])
    assert (long.length, len(long.real), long.cut, short.cut) == (64, 62, True, False)
    assert long.inputs[-1] == short.inputs[-1]


def test_odd_text_is_embedded_or_counted(tiny):
    odd = ["🦦🦦 fox", "水獺は石を持つ", "ثعلب صغير", "fox " * 300_000, "\u200b\u200b"]
    run = ls.profile(tiny("bert"), odd + corpus.sentences(25))
    assert run.record.data.items == 29
    assert run.items()["id"].tolist()[3:5] == ["4", "6"]
    assert np.isfinite(run.curves["id"]).all()
    assert {
        "Cut 1 item to the limit of 64 tokens.",
        "Skipped 1 item in which the model finds no token.",
    } <= set(run.notes)
