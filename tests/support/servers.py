"""Servers on loopback that stand in for the model hub and for the sites of built-in data."""

import functools
import hashlib
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from huggingface_hub import constants

from layerscope.data.builtin import SOURCES

COMMITS = {"main": "a" * 40, "step1": "b" * 40}


@contextmanager
def _serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@contextmanager
def publishing(folder, monkeypatch):
    """Gives a function that serves a file in the place of a built-in data set."""

    def redirect(name, content, own_checksum=True):
        source = SOURCES[name]
        file = folder / source.url.rpartition("/")[2]
        file.write_bytes(content)
        if own_checksum and source.checksum:
            source = source._replace(checksum=f"md5:{hashlib.md5(content).hexdigest()}")
        monkeypatch.setitem(SOURCES, name, source._replace(url=f"{server.url}/{file.name}"))
        return file

    with _serving(functools.partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        yield redirect


def hub(repository, **revisions):
    """It has one repository, with a folder for each revision. Some other names are refused."""
    folders = {COMMITS[name]: Path(folder) for name, folder in revisions.items()}
    owner, model = repository.split("/")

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
            elif parts[:3] == [owner, model, "resolve"]:
                commit = COMMITS.get(parts[3], parts[3])
                if commit not in folders:
                    headers = {"X-Error-Code": "RevisionNotFound"}
                elif (file := folders[commit] / parts[4]).is_file():
                    status, body = 200, file.read_bytes()
                    headers = {"ETag": hashlib.sha1(body).hexdigest()}
                headers["X-Repo-Commit"] = commit
            elif model not in parts:
                headers = {"X-Error-Code": "RepoNotFound"}
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    return _serving(Handler)


def use_as_hub(server, home, monkeypatch):
    """For this process, which has read its environment already, and for those that it starts."""
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(home))
    settings = {
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_HUB_OFFLINE": False,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
