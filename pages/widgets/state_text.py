"""States in running text: concordances and a word's uses. All text is escaped."""

from collections.abc import Iterable
from html import escape

import pandas as pd
import streamlit as st

from layerscope.results.look import CONTENT, FUNCTION, context, direction
from layerscope.results.states.run import StatesRun
from pages.widgets import view

_CONTEXT = 90  # characters on either side of a word
_RESIDUES = 12
_STYLE = f"""<style>
.ls-kwic {{ display: grid; grid-template-columns: minmax(0, 1fr) auto minmax(0, 1fr);
  gap: .22rem 0; font-size: .92rem; }}
.ls-row {{ display: grid; grid-column: 1 / -1; grid-template-columns: subgrid; }}
.ls-row > span {{ height: 1lh; overflow: hidden; white-space: pre-wrap; overflow-wrap: anywhere; }}
.ls-row > .before {{ display: flex; justify-content: flex-end; white-space: pre;
  mask: linear-gradient(to right, #0000, #000 2.5em); }}
.ls-row > .before:dir(rtl) {{ mask: linear-gradient(to left, #0000, #000 2.5em); }}
.ls-words bdi {{ white-space: nowrap; }}
.ls-row > .word {{ text-align: center; white-space: pre; }}
:is(.ls-row, .ls-words) mark {{ background: {FUNCTION}55; color: inherit; border-radius: 3px;
  padding: 0; font-weight: 600; }}
.ls-kwic > .ls-small {{ grid-column: 1 / -1; margin-top: .3rem; white-space: normal; }}
.ls-cards {{ display: grid; gap: .7rem;
  grid-template-columns: repeat(auto-fit, minmax(20rem, 1fr)); }}
.ls-card {{ flex: 1; min-width: 0; border: 1px solid #8884; border-radius: 8px;
  padding: .6rem .8rem; overflow-wrap: anywhere; }}
.ls-card a {{ color: inherit; font-weight: 600; }}
.ls-share {{ height: 5px; margin: .35rem 0; background: #8883; }}
.ls-share div {{ height: 100%; background: {CONTENT}; }}
.ls-words small {{ opacity: .6; margin-inline-end: .5em; }}
</style>"""


def _draw(kind: str, parts: Iterable[str], words: Iterable[str] = ()) -> None:
    """The parts follow each other in the direction of the `words`."""
    runs = direction("".join(words))
    st.html(f'{_STYLE}<div class="ls-{kind}" dir="{runs}">{"".join(parts)}</div>')


def _small(text: str) -> str:
    return f'<div class="ls-small">{escape(text)}</div>'


def _flat(text: str) -> str:
    return escape(text.replace("\n", "\u21b5"))


def _lit(before: str, lit: str, after: str) -> str:
    return f"{_flat(before)}<mark>{_flat(lit)}</mark>{_flat(after)}"


def _lines(found: pd.DataFrame) -> str:
    lines = []
    for row in found.to_dict("records"):
        text, start, end = row["text"], row["start"], row["end"]
        opens, closes = row.get("word_start", start), row.get("word_end", end)
        title = row.get("title", "")  # a protein's, which needs the room
        before, after = context(text, opens, closes, _RESIDUES if title else _CONTEXT)
        named = f" <small>{escape(title)}</small>" if title else ""
        about = title or text[opens:closes].join(context(text, opens, closes, 400))
        word = _lit(text[opens:start], text[start:end], text[end:closes])
        lines.append(
            f'<div class="ls-row" dir="auto" title="{escape(about)}">'
            f'<span class="before">{_flat(before)}</span><span class="word">{word}</span>'
            f"<span>{_flat(after)}{named}</span></div>"
        )
    return "".join(lines)


def concordance(groups: dict[str, pd.DataFrame]) -> None:
    """Under each caption, its rows' `text`, aligned on the characters from `start` to `end`."""
    _draw("kwic", (_small(title) + _lines(rows) for title, rows in groups.items() if len(rows)))


def counted(words: pd.DataFrame) -> None:
    """Pieces, or whole words with their pieces lit, and their counts. None is cut off."""
    if "lit" in words:
        texts = words["word"]
        shown = list(map(_lit, words["before"], words["lit"], words["after"]))
    else:
        texts = words["piece"]
        shown = [f"<b>{escape(piece)}</b>" for piece in texts]
    rows = zip(shown, words["count"], strict=True)
    _draw("words", (f"<bdi>{word}</bdi>&nbsp;<small>{n:,}</small> " for word, n in rows), texts)


def predicted(found: pd.DataFrame) -> None:
    """A state's predictions, each with its probability and lift."""
    rows = zip(found["piece"], found["probability"], found["lift"], strict=True)
    parts = (
        f"<bdi><b>{escape(piece)}</b></bdi>&nbsp;<small>{p:.1%}&nbsp;&times;{lift:,.1f}</small> "
        for piece, p, lift in rows
    )
    _draw("words", parts, found["piece"])


def about(state: int, name: str, mark: str) -> str:
    return f"State {state}: {_marked(name, mark)}"


def _marked(name: str, mark: str) -> str:
    return f"{name} · {mark}" if mark else name


def _link(run: StatesRun, state: int, text: str, **attributes: str) -> str:
    attributes["href"] = view.link("states", states=run.id, state=state)
    given = " ".join(f'{key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    return f"<a {given}>{text}</a>"


def _heading(run: StatesRun, row: pd.Series) -> str:
    return _link(run, row["state"], escape(_marked(row["name"], row["mark"])))


def uses(run: StatesRun, table: pd.DataFrame) -> None:
    """Rows of `run.uses`, side by side."""
    cards = []
    for _, row in table.iterrows():
        share = f"{row['share']:.0%}" if row["share"] >= 0.01 else "under 1%"
        facts = [f"{share} of “{row['piece']}”", f"{row['count']:,} tokens", row["tags"]]
        parts = [
            _heading(run, row),
            f'<div class="ls-share"><div style="width: {row["share"]:.1%}"></div></div>',
            _small(" · ".join(filter(None, [f"State {row['state']}", *facts]))),
            *(
                f"<div><small>{side}</small> <bdi>{escape(row[column])}</bdi></div>"
                for side, column in (("Follows", "before"), ("Precedes", "after"))
                if row[column]
            ),
        ]
        if run.folder.has("pieces"):
            found = run.concordance(row["state"], 3, row["piece"]).head(3)
            parts.append(f'<div class="ls-kwic" style="margin-top: .5rem">{_lines(found)}</div>')
        cards.append(f'<div class="ls-card">{"".join(parts)}</div>')
    _draw("cards", cards)
