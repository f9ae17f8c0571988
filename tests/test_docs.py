"""The docs' examples run, and the docs name only what exists."""

import re
import shlex
from dataclasses import fields

import pytest

from layerscope import options
from layerscope.store.workspace import APP_FOLDER
from tests.support import corpus

README = (APP_FOLDER / "README.md").read_text()


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(text):
    lines = "".join(blocks(text, "bash")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("layerscope")]


def test_the_readme_examples(cli, tmp_path, monkeypatch, capsys):
    corpus.write_csv(tmp_path / "reviews.csv", 150)
    monkeypatch.chdir(tmp_path)
    *computing, serving = commands(README)
    assert [cli(*words).returncode for words in computing] == [0, 0]
    assert serving == ["app"]  # which the browser tests start
    exec(blocks(README, "python")[0])
    assert re.search(r"overlap_label[\s\S]*score", capsys.readouterr().out)


@pytest.mark.parametrize(
    "page", [APP_FOLDER / "README.md", *sorted(APP_FOLDER.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_and_flags_exist(page):
    text = page.read_text()
    assert all((page.parent / target).exists() for target in re.findall(r"\]\(([^)#:]+)\)", text))
    kinds = (options.ProfileOptions, options.StatesOptions, options.SearchOptions)
    known = {options.flag(each.name) for kind in kinds for each in fields(kind)}
    source = "".join(path.read_text() for path in APP_FOLDER.glob("engine/layerscope/cli/*.py"))
    known |= {options.flag(name) for name in re.findall(r"(\w+): (?:Annotated|[A-Z]\w+ =)", source)}
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", prose)) <= known | {"--help"}
