"""Messages name options by their flags. The dashboard says what its form calls them."""

from layerscope.jobs.requests import NEW_RUNS, Import
from layerscope.options import flag, label, worded

_NOT_OFFERED = ("workspace", "trust_remote_code")
OFFERED = {
    name: each
    for request in (*NEW_RUNS, Import)
    for name, each in request.takes.declared().items()
    if name not in _NOT_OFFERED
}
_IN_THE_FORM = {
    "--each": "“Options to vary”",
    "`layerscope models`": "the menu of models",
    "`layerscope profile`": f"“{Import.title}”",
    "`layerscope import`": f"“{Import.title}”, which takes vectors as its data",
}


def reworded(message: str) -> str:
    """With the form's controls in place of the options that it names."""

    def control(name: str, word: str) -> str:
        if name not in OFFERED:
            return word if "command line" in message else f"{word} (on the command line)"
        return f"“{label(name)}”" if word == flag(name) else f"“{label(name)}: off”"

    prose, mark, command = message.partition(": layerscope ")
    for words, place in _IN_THE_FORM.items():
        prose = prose.replace(words, place)
    return worded(prose + mark + command, control)
