"""The docs' examples run, and the docs name only what exists."""

import re
import shlex
import shutil
from itertools import pairwise, starmap
from pathlib import Path

import pytest
from typer.main import get_command

from layerscope.cli.command import app
from layerscope.store.workspace import APP_FOLDER
from tests.support import corpus

README = (APP_FOLDER / "README.md").read_text()


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(text):
    lines = "".join(blocks(text, "bash")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("layerscope")]


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_the_readme_examples(cli, tmp_path, monkeypatch, capsys):
    corpus.write_csv(tmp_path / "reviews.csv", 150)
    monkeypatch.chdir(tmp_path)
    *computing, serving = commands(README)
    assert [cli(*words).returncode for words in computing] == [0, 0]
    assert serving == ["app"]  # which the browser tests start
    exec(blocks(README, "python")[0])
    assert re.search(r"overlap_label[\s\S]*score", capsys.readouterr().out)


@pytest.mark.parametrize("page", ["walkthrough", "geometry", "states"])
def test_the_commands_of_a_page_run(page, cli, tiny, files, tmp_path, monkeypatch):
    """As typed, but with a tiny model of each family, toy data and small sizes."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(files / "toy.csv", "reviews.csv")
    corpus.write_conllu(tmp_path / "ewt.conllu", 60)
    for name in ("domains", "cb513", "ts115"):
        text = corpus.write_fasta(tmp_path / f"{name}.fa").read_text().replace(">d", f">{name}")
        Path(f"{name}.fa").write_text(text)
        tags = re.sub("(?m)^[A-Z]+$", lambda m: re.sub("[^H]", "C", m[0]), text)
        Path(f"{name}.ss3.fa").write_text(tags)
    small = {"--limit": "40", "--states": "8"}

    def stand_in(place, model):
        family = next(
            name for name in ("esm2", "pythia", "Instruct", "gpt2", "bert") if name in model
        )
        found = tiny("chat" if family == "Instruct" else family)
        return str(shutil.copytree(found, tmp_path / f"{family}-{place}", dirs_exist_ok=True))

    typed = commands((APP_FOLDER / f"docs/{page}.md").read_text())
    assert len(typed) > 2
    for words in typed:
        words = [small.get(before, word) for before, word in pairwise(["", *words])]
        if words[0] in ("profile", "states"):
            words[1] = ",".join(starmap(stand_in, enumerate(words[1].split(","))))
        if words[-2:] == ["--name", "tuned"]:  # the same tiny weights would give the same run
            words.append("--untrained")
        if words[0] == "states":  # the tiny models have three blocks
            layer = words.index("--layer") + 1
            words[layer] = "1" if words[layer].isdecimal() else "0,3"
            words += ["--epochs", "1"]
        result = cli(*words)
        assert result.returncode == 0, (words, result.stderr)
        assert "-o" not in words or Path(words[words.index("-o") + 1]).stat().st_size > 5000


@pytest.mark.parametrize(
    "page", [APP_FOLDER / "README.md", *sorted(APP_FOLDER.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_and_flags_exist(page):
    text = page.read_text()
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)
    taken = (each for command in get_command(app).commands.values() for each in command.params)
    known = {flag for each in taken for flag in (*each.opts, *each.secondary_opts)}
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", prose)) <= known | {"--help"}
