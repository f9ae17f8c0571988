"""requirements.txt can be installed without a compiler on each supported system."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
LINES = [line.partition("#")[0] for line in (ROOT / "requirements.txt").read_text().splitlines()]
PINS = [Requirement(line) for line in LINES if line.strip() and not line.startswith("-")]

GLIBC = ["manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(17, 29))]
SYSTEMS = {  # sys_platform, platform_machine, wheel tags
    "Linux": ("linux", "x86_64", GLIBC),
    "Darwin": ("darwin", "arm64", ["macosx_14_0_arm64"]),
    "Windows": ("win32", "AMD64", ["win_amd64"]),
}


def test_each_dependency_is_pinned_within_its_range():
    pinned = {pin.name: next(iter(pin.specifier)).version for pin in PINS}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for needed in map(Requirement, project["dependencies"]):
        assert pinned[needed.name] in needed.specifier, needed


@pytest.mark.pins
@pytest.mark.parametrize("system", SYSTEMS)
def test_each_pin_has_a_wheel(system, tmp_path):
    """Whatever --platform says, pip reads markers for this machine. So they are read here, and
    --no-deps keeps it from seeking torch's Linux libraries for a Mac."""
    name, machine, tags = SYSTEMS[system]
    there = {"sys_platform": name, "platform_system": system, "platform_machine": machine}
    pins = [f"{p.name}{p.specifier}" for p in PINS if not p.marker or p.marker.evaluate(there)]
    line = [sys.executable, "-m", "pip", "install", "--dry-run", "--quiet", "--no-deps"]
    line += ["--only-binary=:all:", f"--target={tmp_path}", *(f"--platform={tag}" for tag in tags)]
    done = subprocess.run([*line, *pins], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
