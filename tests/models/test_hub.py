"""Loading by name, against a hub of our own on loopback."""

import hashlib
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

import layerscope as ls
from tests.support import corpus, processes

COMMITS = {"main": "a" * 40, "step1": "b" * 40}


@pytest.fixture
def hub(tiny, tmp_path):
    folders = {COMMITS["main"]: Path(tiny("bert")), COMMITS["step1"]: Path(tiny("albert"))}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            parts = self.path.split("?")[0].strip("/").split("/")
            status, body, headers = 404, b"", {"X-Error-Code": "EntryNotFound"}
            if "gated" in parts:
                status, headers = 401, {"X-Error-Code": "GatedRepo"}
            elif "barred" in parts:
                status, headers = 403, {}
            elif parts[-1] == "chat_template.jinja":
                headers = {}  # as a mirror answers
            elif "busy" in parts:
                status, headers = 429, {"Retry-After": "0"}
            elif parts[:3] == ["lab", "toy", "resolve"]:
                commit = COMMITS.get(parts[3], parts[3])
                if commit not in folders:
                    headers = {"X-Error-Code": "RevisionNotFound"}
                elif (file := folders[commit] / parts[4]).is_file():
                    status, body = 200, file.read_bytes()
                    headers = {"ETag": hashlib.sha1(body).hexdigest()}
                headers["X-Repo-Commit"] = commit
            elif "toy" not in parts:
                headers = {"X-Error-Code": "RepoNotFound"}
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    plain = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
    address = f"http://127.0.0.1:{server.server_port}"
    server.env = plain | {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hf")}
    yield server
    server.shutdown()
    server.server_close()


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
    assert early.manifest["model"]["revision"] == COMMITS["step1"]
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
