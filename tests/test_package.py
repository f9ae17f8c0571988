"""An installed layerscope, in a new environment outside the checkout."""

import json
import os
import subprocess
import sys
import venv
from importlib import metadata
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from playwright.sync_api import expect

from layerscope.startup import APP_FOLDER
from tests.support import browser

pytestmark = pytest.mark.packaging
PIP = [sys.executable, "-m", "pip"]


def call(*words, **settings):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def built(source, folder):
    call(*PIP, "wheel", "--no-deps", "-w", folder, source)
    (wheel,) = folder.glob("layerscope-*.whl")
    return wheel


def needs(package, extra="", found=None):
    """Each (name, extra) that the package declares, directly or through another."""
    found = set() if found is None else found
    for each in map(Requirement, package.requires or ()):
        if not each.marker or each.marker.evaluate({"extra": extra}):
            for name, own in {(each.name, own) for own in ("", *each.extras)} - found:
                found.add((name, own))
                needs(metadata.distribution(name), own, found)
    return found


def lend_dependencies(wheel, site):
    """Links from this environment to what the wheel declares, and to no tool or extra."""
    (package,) = metadata.distributions(path=[str(wheel)])
    lent = map(metadata.distribution, {name for name, _ in needs(package)})
    tops = {file.parts[0]: each for each in lent for file in each.files}
    for top in tops.keys() - {"..", "__pycache__"}:
        (site / top).symlink_to(tops[top].locate_file(top))


def test_the_wheel_and_a_git_install(tiny, files, tmp_path, require):
    require(browser.chromium_path(), "Chromium is not on PATH, and CHROMIUM does not name it")
    wheel = built(APP_FOLDER, tmp_path / "folder")
    from_git = built(f"git+{APP_FOLDER.as_uri()}", tmp_path / "git")
    assert set(ZipFile(wheel).namelist()) == set(ZipFile(from_git).namelist())

    venv.create(env := tmp_path / "env", symlinks=True)
    lend_dependencies(wheel, *env.glob("lib/*/site-packages"))
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("LAYERSCOPE", "PYTHONPATH"))}
    here = {"cwd": tmp_path, "env": plain | {"XDG_DATA_HOME": str(tmp_path / "data")}}
    call(*PIP, "--python", env, "install", "--no-index", "--no-compile", wheel, **here)
    assert subprocess.run([env / "bin/python", "-c", "import pytest"], **here).returncode
    command = env / "bin/layerscope"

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
