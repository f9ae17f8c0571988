"""Each front end words the options that a message names, and leaves users' text alone."""

import ast
import pickle
import re
import traceback

import pytest
from typer.main import get_command

import layerscope as ls
from layerscope.cli.command import app
from layerscope.errors import worded
from layerscope.startup import APP_FOLDER
from pages.widgets.wording import reworded

FLAG = r"(?<![\w-])(?:--[a-z][a-z-]*|-k\b)"


def sentences(node):
    """The prose below a node of source code, with an X for each value. Docstrings are none."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from sentences(child)


def test_every_flag_in_the_engine_exists_and_is_found():
    taken = (each for command in get_command(app).commands.values() for each in command.params)
    known = {flag for each in taken for flag in (*each.opts, *each.secondary_opts)}
    files = (APP_FOLDER / "engine").rglob("*.py")
    files = [file for file in files if file.parent.name != "cli" and file.name != "errors.py"]
    written = (text for file in files for text in sentences(ast.parse(file.read_text())))
    prose = (text for text in written if " " in text and "var(--" not in text)  # no style sheet
    messages = [text for text in prose if re.search(FLAG, text)]
    assert len(messages) > 100
    for text in messages:
        assert set(re.findall(FLAG, text)) <= known, text
        assert not re.search(FLAG, worded(text, lambda _: "").partition(": layerscope ")[0]), text


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Use --limit, --dtype bf16 or less.", "Use “Random sample”, “Precision” bf16 or less."),
        ("-k is 30. Use a smaller -k.", "“Neighbours (k)” is 30. Use a smaller “Neighbours (k)”."),
        ("Use fewer (--states), or --no-probe.", "Use fewer (“States”), or “Linear probe: off”."),
        ("Use another --workspace.", "Use another --workspace (on the command line)."),
        ("An item's 'x' is odd; see --text.", "An item's 'x' is odd; see “Column of items”."),
        ("Check it (see `layerscope models`).", "Check it (see the menu of models)."),
        ("Compute it with: layerscope profile a b --limit 9", None),
        ("Cannot read --limit.csv, or the top-k of models--org--name.", None),
    ],
)
def test_the_dashboard_names_its_controls(message, shown):
    assert reworded(message) == (shown or message)


@pytest.mark.parametrize(
    "text",
    [
        "--label",
        "a --label b",
        "it's --label",
        "the dogs' --label here",
        "'tis --label",
        "a\n--label b",
        "see `layerscope models`",
        "run: layerscope profile",
    ],
)
def test_users_text_stays_as_it_is(text):
    for quoted in (f"'{text}'", f"“{text}”", repr(text)):
        message = f"No column {quoted}. Give --kind, or 'x'."
        assert reworded(message) == f"No column {quoted}. Give “Kind”, or 'x'."


def test_python_gets_keywords_and_the_command_line_flags(cli):
    with pytest.raises(ls.InputError) as caught:
        ls.profile("minilm", ["a text"], min_class_size=0)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):  # as from a worker
        assert "".join(traceback.format_exception_only(error)).count("min_class_size=") == 1
    said = cli("profile", "minilm", "sotu", "--min-class-size", 0).stderr
    assert "--min-class-size" in said and "min_class_size" not in said
    assert "dedupe=False" in ls.InputError("Pass --no-dedupe.").__notes__[0]
