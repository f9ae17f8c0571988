"""Loading by name, against a hub of our own on loopback."""

import json
import os
import shutil

import pytest
from safetensors.torch import load_file, save_file

import layerscope as ls
from tests.support import corpus, processes, servers


@pytest.fixture
def hub(tiny, tmp_path):
    with servers.hub("lab/toy", main=tiny("bert"), step1=tiny("albert")) as server:
        plain = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        server.env = plain | {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hf")}
        yield server


def test_revisions_refusals_and_a_hub_that_goes_away(hub, files):
    def words(model, *more):
        return "profile", model, files / "toy.csv", "--json", *more

    def profile(*given):
        return processes.run(*words(*given), env=hub.env)

    busy = processes.start(*words("lab/busy"), env=hub.env)  # the client retries for a while
    assert "hf auth login" in processes.refusal(profile("lab/gated"))
    assert "403" in processes.refusal(profile("lab/barred"))
    assert "layerscope models" in processes.refusal(profile("lab/nothing"))
    assert "'step9'" in processes.refusal(profile("lab/toy", "--revision", "step9"))
    early = ls.load(json.loads(profile("lab/toy", "--revision", "step1").stdout)["run"])
    assert early.manifest["model"]["revision"] == servers.COMMITS["step1"]
    said = busy.communicate(timeout=600)[1]
    assert busy.returncode == 2 and "rate limit" in said and "Traceback" not in said
    hub.shutdown()
    hub.server_close()
    assert "cannot be reached" in processes.refusal(profile("lab/toy"))
    offline = profile("lab/toy", "--revision", "step1", "--pool", "last")
    assert json.loads(offline.stdout)["items"] == 240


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
