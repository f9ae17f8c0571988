"""Users' text, shown as it is. Streamlit's alerts, captions and labels would read Markdown."""

from collections.abc import Iterable, Sequence
from html import escape

import streamlit as st

from layerscope.results import glossary
from layerscope.results.look import FUNCTION, context

STYLE = f"""<style>
.ls-message {{ border-left: 4px solid {FUNCTION}; background: {FUNCTION}1c; border-radius: 4px;
  padding: .55rem .9rem; overflow-wrap: anywhere; }}
.ls-title {{ font-size: 1.15rem; font-weight: 600; overflow-wrap: anywhere; }}
.ls-lead {{ font-size: 1.05rem; overflow-wrap: anywhere; }}
.ls-small {{ font-size: .875rem; overflow-wrap: anywhere;
  color: color-mix(in srgb, currentColor 70%, transparent); }}
.ls-line {{ margin: 0 0 .45rem; font-size: .92rem; overflow-wrap: anywhere; }}
.ls-line[dir] {{ white-space: pre-wrap; }}
.ls-line mark {{ background: {FUNCTION}66; color: inherit; border-radius: 3px; }}
dfn {{ font-style: normal; text-decoration: underline dotted #999; text-underline-offset: 3px;
  cursor: help; }}
dfn:is(:hover, :focus)::after {{ content: attr(aria-description); position: absolute; z-index: 99;
  margin: 1.6em 0 0 -3rem; width: 20rem; max-width: 70vw; padding: .5rem .7rem; font-size: .875rem;
  border-radius: 6px; background: #31333f; color: #fff; pointer-events: none; }}
</style>"""
_CONTEXT = 110  # characters on either side of a highlight


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _block(kind: str, text: str) -> None:
    st.html(f'<div class="ls-{kind}">{escape(text)}</div>')


def message(text: str) -> None:
    _block("message", text)


def title(text: str) -> None:
    _block("title", text)


def lead(text: str) -> None:
    """The one sentence over a page's picture."""
    _prose("lead", text)


def small(text: str) -> None:
    _prose("small", text)


def worded(label: str) -> str:
    """A fixed label in the nouns of the states on the bar: a protein has residues, not words."""
    nouns = st.session_state.get("nouns")
    return nouns.say(label) if nouns else label


def titles(choices: dict[str, str]) -> dict[str, str]:
    return {key: worded(title) for key, title in choices.items()}


def meaning(name: str) -> str | None:
    """The glossary's sentence for a control or a column, if it has one."""
    found = glossary.meaning(name)
    return worded(found) if found else None


def _prose(kind: str, text: str) -> None:
    """Pointing at a term of the glossary, or tabbing to it, shows its sentence."""
    parts = (
        f'<dfn tabindex="0" aria-description="{escape(worded(sentence))}">{escape(words)}</dfn>'
        if sentence
        else escape(words)
        for words, sentence in glossary.explained(text)
    )
    st.html(f'<div class="ls-{kind}">{"".join(parts)}</div>')


def notes(lines: Sequence[str], heading: str = "Notes", expanded: bool = False) -> None:
    if lines:
        with st.expander(f"{heading} ({len(lines)})", expanded, icon=":material/info:"):
            st.html("".join(f'<p class="ls-line">{escape(line)}</p>' for line in lines))


def highlighted(stretches: Iterable[tuple[str, int, int]]) -> None:
    """Sentences, each with the characters from start to end marked."""
    lines = []
    for text, start, end in stretches:
        before, after = context(text, start, end, _CONTEXT)
        marked = f"{escape(before)}<mark>{escape(text[start:end])}</mark>{escape(after)}"
        lines.append(f'<p class="ls-line" dir="auto">{marked}</p>')
    if lines:
        st.html("".join(lines))
