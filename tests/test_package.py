"""An installed layerscope, in a new environment outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from layerscope.store.workspace import APP_FOLDER
from tests.support import browser

pytestmark = pytest.mark.packaging


def call(*words, **settings):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_wheel_and_a_git_install(tiny, files, tmp_path, require):
    require(browser.chromium_path(), "Chromium is not on PATH, and CHROMIUM does not name it")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, APP_FOLDER)
    (wheel,) = tmp_path.glob("layerscope-*.whl")
    pins = tmp_path / "pins.txt"
    pins.write_text(
        "\n".join(re.findall(r"(?m)^\S+==\S+", (APP_FOLDER / "requirements.txt").read_text()))
    )
    call(sys.executable, "-m", "venv", tmp_path / "env")
    pip, command = tmp_path / "env/bin/pip", tmp_path / "env/bin/layerscope"
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("LAYERSCOPE", "PYTHONPATH"))}
    here = {"cwd": tmp_path, "env": plain | {"XDG_DATA_HOME": str(tmp_path / "data")}}

    def installed(source):
        call(pip, "install", "--no-compile", "-c", pins, source, **here)
        (package,) = tmp_path.glob("env/lib/*/site-packages/layerscope")
        return {path.relative_to(package) for path in package.rglob("*") if path.is_file()}

    from_git = installed(f"git+{APP_FOLDER.as_uri()}")
    call(pip, "uninstall", "-y", "layerscope")
    assert installed(wheel) == from_git

    profile = call(command, "profile", tiny("bert"), files / "toy.csv", "--json", **here)
    states = call(
        command, "states", tiny("bert"), files / "toy.conllu", "--epochs", 1, "--json", **here
    )
    assert json.loads(profile)["items"] == 240 and json.loads(states)["active_states"] > 10
    listed = json.loads(call(command, "runs", "--json", **here))
    assert (len(listed["runs"]), len(listed["gallery"] + listed["series"])) == (
        2,
        len(list(APP_FOLDER.glob("cache/gallery/*/manifest.json"))),
    )
    serving = browser.serving(command, "app", "--no-browser", "--port", **here)
    with serving as server, browser.chromium() as chromium:
        page = chromium.new_page()
        page.goto(f"{server.url}/state_map")
        browser.settle(page)
        expect(page.locator(".names text").first).to_be_visible()
    shutil.rmtree(tmp_path / "env")
