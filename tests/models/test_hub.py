"""Loading by name, against a hub of our own on loopback."""

import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

import layerscope as ls
from layerscope.models import loading
from tests.support import corpus, servers
from tests.support.processes import refusal


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    with servers.hub("lab/toy", main=tiny("bert"), step1=tiny("albert")) as server:
        servers.use_as_hub(server, tmp_path / "hf", monkeypatch)
        yield server


@pytest.fixture
def profile(hub, cli, files):
    return lambda model, *more: cli("profile", model, files / "toy.csv", "--json", *more)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("lab/gated", "hf auth login"),
        ("lab/barred", "403"),
        ("lab/nothing", "layerscope models"),
        ("lab/toy --revision step9", "'step9'"),
        ("lab/busy", "rate limit"),
    ],
)
def test_what_the_hub_refuses_is_explained(profile, words, named):
    assert named in refusal(profile(*words.split()))


def test_a_revision_that_was_loaded_once_needs_no_hub(hub, profile, monkeypatch):
    early = ls.load(profile("lab/toy", "--revision", "step1").json["run"])
    assert early.manifest["model"]["revision"] == servers.COMMITS["step1"]
    hub.shutdown()
    hub.server_close()
    assert "internet" in refusal(profile("lab/toy"))
    monkeypatch.setattr(loading, "_last", {})
    assert profile("lab/toy", "--revision", "step1", "--pool", "last").json["items"] == 240


def test_a_tokenizer_with_only_its_added_tokens_is_no_tokenizer(tiny, tmp_path):
    """So is one built from a cache that has its config but not yet its vocabulary."""
    folder = shutil.copytree(tiny("gpt2"), tmp_path / "partial")
    (folder / "tokenizer.json").unlink()
    config = json.loads((folder / "tokenizer_config.json").read_text())
    added = {str(n): {"content": f"<tool{n}>", "special": False} for n in range(1, 9)}
    (folder / "tokenizer_config.json").write_text(
        json.dumps(config | {"added_tokens_decoder": added})
    )
    with pytest.raises(ls.InputError, match="save_pretrained"):
        ls.profile(folder, corpus.sentences(30))


def test_remote_code_needs_the_flag(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert"), tmp_path / "custom")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ls.InputError, match="--trust-remote-code"):
        ls.profile(folder, corpus.sentences(30))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("fault", ["weights", "tokenizer"])
def test_missing_parts_are_refused_not_made_up(tiny, tmp_path, fault):
    folder = shutil.copytree(tiny("bert"), tmp_path / "partial")
    if fault == "weights":
        weights = load_file(folder / "model.safetensors")
        save_file(
            {k: v for k, v in weights.items() if "layer.1." not in k}, folder / "model.safetensors"
        )
    else:
        for file in folder.glob("tokenizer*"):
            file.unlink()
    with pytest.raises(
        ls.InputError, match={"weights": "stay random", "tokenizer": "no tokenizer"}[fault]
    ):
        ls.profile(folder, corpus.sentences(30))
