"""A report as HTML: its methods in plain markup, the canvas's modules, and the packed parts."""

import gzip
import json
import re
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from typing import Any

from layerscope.results import comparison
from layerscope.results.canvas.packing import pack
from layerscope.results.run import Stored
from layerscope.results.series import Series
from layerscope.results.share.methods import methods
from layerscope.results.share.report.chapter import Member, Parts

_CANVAS = files("layerscope") / "canvas"
# The browser itself refuses any request, so that no fault of ours can make one.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; "
    "img-src data: blob:; base-uri 'none'; form-action 'none'"
)
_IMPORT = re.compile(r'from "[./\w]*/(\w+\.js)"')


def html(
    entries: Sequence[Stored],
    members: Sequence[Member[Any]],
    chapters: list[dict[str, Any]],
    parts: Parts,
    contents: str,
) -> str:
    title = escape(" · ".join(dict.fromkeys(each.name for each in entries)))
    finding = escape(next((each["finding"][0] for each in chapters if "finding" in each), ""))
    index = parts.add(pack(chapters=chapters))
    sheets = (_CANVAS / "style.css", _CANVAS / "report" / "page.css")
    names = comparison.display_names([each.run for each in members])
    leads = {each["lead"] for each in chapters}
    gaps = [
        f"<p>{escape(each.name)} is unfinished: {len(each.runs)} of {each.planned} runs.</p>"
        for each in entries
        if isinstance(each, Series) and each.is_unfinished
    ]
    runs = [_methods(each, names[each.run.id], each.run.id in leads) for each in members]
    # In base 64, no text of a user can end its element.
    data = "\n".join(
        f'<script type="application/gzip" id="part-{number}">'
        f"{b64encode(gzip.compress(part, 6, mtime=0)).decode()}</script>"
        for part, number in parts.numbers.items()
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{"".join(sheet.read_text("utf-8") for sheet in sheets)}</style>
<header><span class="brand">layerscope</span><b dir="auto">{title}</b><nav></nav></header>
<main>
<noscript><p>{finding} To explore this file, open it in a browser with JavaScript.</p></noscript>
<div id="chapters"></div>
<section id="methods" data-title="Methods"><h2>Methods</h2>{"".join(gaps + runs)}
<p class="small">{escape(contents)}</p></section>
</main>
{data}
<script type="importmap">{json.dumps({"imports": _modules()})}</script>
<script type="module">import {{ start }} from "start.js"; start({index});</script>
</html>
"""


def _methods(member: Member[Any], name: str, is_open: bool) -> str:
    run = member.slim
    notes = "".join(f"<li>{escape(note)}</li>" for note in run.notes)
    return (
        f"<details{' open' if is_open else ''}><summary><bdi>{escape(name)}</bdi></summary>"
        f"<p>{escape(methods(run))}</p><pre>{escape(run.record.command)}</pre>"
        f"<ul>{notes}</ul></details>"
    )


def _modules() -> dict[str, str]:
    """Each by its file's name, as a data address. Such a module has no folder to import from."""
    folders = (_CANVAS, _CANVAS / "report")
    sources = {file.name: file for folder in folders for file in folder.iterdir()}
    found, wanted = {}, ["start.js"]
    while wanted:
        if (name := wanted.pop()) not in found:
            code = sources[name].read_text("utf-8")
            wanted += _IMPORT.findall(code)
            bare = _IMPORT.sub(r'from "\1"', code).encode()
            found[name] = f"data:text/javascript;base64,{b64encode(bare).decode()}"
    return found
