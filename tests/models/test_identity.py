"""What is known of a model before it is loaded."""

import json
import shutil

import numpy as np
import pytest
import transformers as t

import layerscope as ls
from layerscope.models.identity import identify
from layerscope.models.kinds import require_kind
from layerscope.models.sizes import Sizes
from layerscope.options import ModelOptions
from tests.support import corpus

DOUBLING = """
import transformers

class Doubling(transformers.BertModel):
    def forward(self, input_ids, attention_mask):
        out = super().forward(input_ids, attention_mask)
        out.last_hidden_state = 2 * out.last_hidden_state
        return out
"""


def with_settings(source, folder, file="config.json", **settings):
    shutil.copytree(source, folder)
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | settings))
    return folder


def test_trusted_code_makes_another_run(tiny, tmp_path):
    folder = with_settings(tiny("bert"), tmp_path / "own", auto_map={"AutoModel": "own.Doubling"})
    (folder / "own.py").write_text(DOUBLING)
    plain, own = (
        ls.profile(folder, corpus.sentences(24), trust_remote_code=x) for x in (False, True)
    )
    np.testing.assert_allclose(own.embeddings(3), 2 * plain.embeddings(3), atol=1e-5)


def test_trust_changes_the_key_only_of_a_model_with_code(tiny, tmp_path):
    own = with_settings(tiny("bert"), tmp_path / "own", "tokenizer_config.json", auto_map={})
    for folder, count in ((tiny("bert"), 1), (own, 2)):
        keys = {identify(folder, ModelOptions(trust_remote_code=x)).key for x in (False, True)}
        assert len(keys) == count


@pytest.mark.parametrize("name", ["Gemma3Config", "CLIPConfig", "Qwen3_5Config", "Mistral3Config"])
def test_sizes_come_from_the_tower_that_reads_the_items(name, tmp_path):
    config = getattr(t, name)()
    config.save_pretrained(tmp_path)
    spec, text, vision = (
        identify(tmp_path, ModelOptions()),
        config.text_config,
        config.vision_config,
    )
    assert spec.sizes("text") == Sizes(text.num_hidden_layers, text.hidden_size, text.vocab_size)
    assert spec.sizes("image").width == vision.hidden_size
    assert spec.parameters == spec.sizes("text").parameters + spec.sizes("image").parameters


def test_the_rough_count_is_near_that_of_bert_base(tmp_path):
    t.BertConfig().save_pretrained(tmp_path)
    assert identify(tmp_path, ModelOptions()).parameters == pytest.approx(109.5e6, rel=0.02)


@pytest.mark.parametrize(
    ("family", "reads"),
    [
        *(("bert", "text"), ("gpt2", "text"), ("dna", "text"), ("vit", "image"), ("igpt", "image")),
        *((family, "protein") for family in ("esm2", "esmc", "protbert", "prott5")),
    ],
)
def test_a_model_for_other_data_is_refused_from_its_small_files(tiny, family, reads):
    spec = identify(tiny(family), ModelOptions())
    require_kind(spec, reads)
    for other in {"text", "protein", "image", "dna"} - {reads}:
        if (family, other) != ("bert", "protein"):  # its tiny vocabulary leaves that to loading
            with pytest.raises(ls.InputError, match=f"reads {reads}"):
                require_kind(spec, other)
