"""The docs' examples run, and the docs name only what exists."""

import json
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
import tokenizers
import torch
import transformers
from typer.main import get_command

import layerscope as ls
from layerscope.cli.command import app
from layerscope.startup import APP_FOLDER
from tests.support import corpus

PAGES = {page.stem: page for page in (APP_FOLDER / "README.md", *APP_FOLDER.glob("docs/*.md"))}
SMALL = {"--limit": "40", "--states": "8"}
FAMILIES = {"esm2": "esm2", "pythia": "pythia", "Instruct": "chat", "gpt2": "gpt2", "": "bert"}


@pytest.fixture
def follow(cli, tiny, tmp_path, monkeypatch):
    """Runs a page's bash and Python blocks in their order, and returns the Python's names.

    A folder comes before a model of its name, so tiny models stand in. Sizes are made small.
    """
    monkeypatch.chdir(tmp_path)

    def stand_in(model):
        if not Path(model).exists():
            shutil.copytree(tiny(next(FAMILIES[part] for part in FAMILIES if part in model)), model)
            Path(model, "name.json").write_text(json.dumps(model))  # or two would be one model

    def command(typed):
        words = [SMALL.get(before, word) for before, word in pairwise(typed)]
        if words[0] in ("profile", "states"):
            for model in words[1].split(","):
                stand_in(model)
        if words[0] == "states":
            words = ["0,3" if word == "all" else word for word in words] + ["--epochs", "1"]
        result = cli(*words)
        assert result.returncode == 0, (words, result.stderr)
        assert "-o" not in words or Path(words[words.index("-o") + 1]).stat().st_size > 5000

    def run(page):
        names = {}
        blocks = re.findall(r"(?s)```(bash|python)\n(.*?)```", PAGES[page].read_text())
        assert len(blocks) > 1
        for language, block in blocks:
            if language == "python":
                exec(block, names)
                continue
            for line in block.replace("\\\n", " ").splitlines():
                typed = shlex.split(line, comments=True)
                assert typed[0] == "layerscope"
                if typed[1] != "app":  # which the browser tests start
                    command(typed)
        return names

    return run


def gpt2_that_knows(text, folder):
    """Each word of the text is one token."""
    trained = tokenizers.ByteLevelBPETokenizer()
    trained.train_from_iterator([text], 2000, 1, False, ["<|endoftext|>"])
    pairs = json.loads(trained.to_str())["model"]
    tokenizer = transformers.GPT2Tokenizer(pairs["vocab"], [*map(tuple, pairs["merges"])])
    config = transformers.GPT2Config(vocab_size=len(tokenizer), n_embd=32, n_layer=4, n_head=4)
    torch.manual_seed(0)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def test_the_walkthrough(follow, cli, tmp_path):
    sentences = [f"The treaty has not yet said that {each}" for each in corpus.sentences(30)]
    sentences += [f"We would say that {each}" for each in corpus.sentences(30, seed=1)]
    Path("sotu").write_text(text := "\n".join(sentences))
    gpt2_that_knows(text, "distilgpt2")
    names = follow("walkthrough")
    assert names["swap"].attrs["piece"] == "has" and names["swap"].attrs["to"] == names["modals"]
    assert cli("import", "speeches.zip", "--workspace", tmp_path / "colleague").returncode == 0
    assert names["modals"] in ls.load("speeches", tmp_path / "colleague").marks()


def test_the_readme(follow):
    corpus.write_csv(Path("reviews.csv"), 40)
    assert len(follow("README")["run"].curves) == 4


def test_the_guide_to_curves(follow):
    corpus.write_csv(Path("reviews.csv"), 40)
    corpus.write_fasta(Path("domains.fa"))
    Path("sotu").write_text("\n".join(map(" ".join, pairwise(corpus.sentences(50)))))
    assert follow("geometry")["chart"].description


def test_the_guide_to_states(follow):
    corpus.write_conllu(Path("ewt.conllu"), 60)
    text = corpus.write_fasta(Path("cb513.fa")).read_text()
    tags = re.sub("(?m)^[A-Z]+$", lambda found: re.sub("[^H]", "C", found[0]), text)
    Path("cb513.ss3.fa").write_text(tags)
    follow("states")


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_and_flags_exist(page):
    text = PAGES[page].read_text()
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", text):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)
    taken = (each for command in get_command(app).commands.values() for each in command.params)
    known = {flag for each in taken for flag in (*each.opts, *each.secondary_opts)}
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", prose)) <= known | {"--help"}
