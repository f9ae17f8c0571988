"""Pieces of the state pages. Every state that they show leads to that state's view."""

import time
from typing import Any

import pandas as pd
import streamlit as st

from layerscope.analysis.states.stability import RECURS
from layerscope.errors import InputError
from layerscope.results.library import all_series
from layerscope.results.states.depth import DepthSeries
from layerscope.results.states.run import StatesRun
from layerscope.store.user import CATEGORIES
from pages.widgets import figures, literal, shell, state_text, view

_MOST_ROWS = 2000
_MOST_OFFERED = 50
_SCROLL = """<i id="shown-{0}"></i><script>
document.getElementById("shown-{0}").scrollIntoView({{block: "center"}})</script>"""


def chosen_state(states: pd.DataFrame, preferred: pd.DataFrame | None = None) -> int:
    """The state that the user chose, else the first of `preferred`, else the best to read."""
    chosen = view.number("state", states["state"].tolist())
    if chosen is None and view.get("state"):
        literal.message(f"No token here takes state {view.get('state')}, so another is shown.")
    first = states.nlargest(1, "score") if preferred is None or preferred.empty else preferred
    return view.use("state", int(first["state"].iloc[0])) if chosen is None else chosen


def chosen_sentence(run: StatesRun, validation: bool) -> int | str:
    """The text that the user typed, or else the number of the sentence picked from the corpus."""
    sentences, (left, right) = run.sentences(), st.columns([1, 2])
    with left:
        wanted = view.text("Find in the corpus", "contains", "A word or phrase")
    texts = run.sentences(wanted, validation)
    offered = texts.head(_MOST_OFFERED).str.slice(0, 160).to_dict()
    if (linked := view.number("sentence", range(len(sentences)))) is not None and not wanted:
        offered[linked] = sentences[linked][:160]
    with right:
        label = f"Sentence ({len(offered)} of {len(texts):,})"
        number = view.select(label, "sentence", offered) if offered else None
    chosen = view.text("Or type your own", "typed", "It is decoded by the run's model") or number
    if chosen is None:
        raise InputError("No sentence holds that text.")
    return chosen


def choose(row: figures.Row) -> None:
    """A click that shows a state on this page, and scrolls to its heading."""
    view.put(state=row["state"], edge=None)
    st.session_state["scroll"] = time.time_ns()


def state_table(
    run: StatesRun,
    rows: pd.DataFrame,
    key: str,
    validation: bool = False,
    height: int = 330,
    *,
    here: bool = False,
) -> None:
    """Rows with a `state`, each with its name and mark. A click opens it, `here` or in its list."""
    shown = run.named(rows.head(_MOST_ROWS))
    marked = ["mark"] * bool((shown["mark"] != "").any())
    shown = shown[["state", "name", *marked, *shown.columns.drop(["state", "name", "mark"])]]
    opened = figures.leading_to("states", lambda row: {"states": run.id, "state": row["state"]})
    figures.table(shown, key, choose if here else opened, height=height)


def heading(states: pd.DataFrame, state: int, *, split: bool) -> None:
    row = states[states["state"] == state].iloc[0]
    literal.title(f"State {state}: {row['name']}")
    facts = [
        row["kind"].replace("word", "word" if split else "residue").capitalize(),
        f"{row['count']:,} tokens",
        f"{row['function_share']:.0%} function words" * split,
        _recurs(row["recurrence"]) if pd.notna(row.get("recurrence")) else "",
        row["mark"],
    ]
    literal.small(" · ".join(filter(None, facts)))
    if moment := st.session_state.pop("scroll", None):
        st.html(_SCROLL.format(moment), unsafe_allow_javascript=True)


def _recurs(jaccard: float) -> str:
    return f"{'recurs' if jaccard >= RECURS else 'does not recur'} with other seeds ({jaccard:.2f})"


def word_list(
    run: StatesRun, state: int, validation: bool, key: str = "words", height: int = 330
) -> None:
    figures.table(run.words(state, validation), key, height=height, empty="Only rare words.")
    if not run.has_sentences:
        st.caption("This copy lists only words seen at least three times.")


def depth_button(run: StatesRun, state: int) -> None:
    """If the run is a layer of a series."""
    holding = [s for s in all_series() if isinstance(s, DepthSeries) and run.id in s.labels()]
    if holding and st.button("Follow it through depth", icon=":material/waterfall_chart:"):
        chosen = {"states": run.id, "state": state, "along": "family", "branch": None}
        view.go("context", chain=holding[0].id, **chosen)


def open_button(run: StatesRun, state: int, key: str = "open") -> None:
    if st.button(f"Open state {state}", key=f"{key}:{state}", icon=":material/arrow_forward:"):
        view.go("states", states=run.id, state=state, browse=None)


def bigram_table(
    run: StatesRun, key: str, validation: bool, source: int | None = None, target: int | None = None
) -> None:
    figures.table(run.bigram_list(source, target, validation)[["bigram", "count"]], key)


def concordance(run: StatesRun, state: int, validation: bool, most: int = 8) -> None:
    if not run.has_sentences:
        phrases = run.phrases(state, most + most // 2, validation)
        state_text.concordance({"Its commonest phrases": phrases})
        literal.small(str(run.lacking("its sentences")))
        return
    found = run.concordance(state, most, validation)
    captions = {
        "typical": "Typical: the word and its neighbours nearly always lead to this state",
        "borderline": "Borderline: they more often lead elsewhere",
    }
    state_text.concordance({text: found[found["group"] == key] for key, text in captions.items()})


def mark_editor(run: StatesRun, state: int) -> None:
    """Each control saves its own part alone, since another tab may have changed the other."""
    if not shell.may_write():
        st.caption("Marks cannot be changed here: this dashboard is read-only.")
        return
    mark, key = run.marks().get(state, {}), f"mark:{run.id}:{state}"
    st.session_state[f"{key}:category"] = mark.get("category") or None
    st.session_state[f"{key}:name"] = mark.get("name", "")

    def save(part: str) -> None:
        parts = {"category": None, "name": None, part: st.session_state[f"{key}:{part}"] or ""}
        with shell.guarded():
            run.mark(state, **parts)

    def saved(part: str) -> dict[str, Any]:
        return {"key": f"{key}:{part}", "on_change": save, "args": (part,)}

    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "LEX: alike in spelling. SYN: alike in grammar. SEM: related in meaning."
        st.segmented_control("Your mark", CATEGORIES, help=about, **saved("category"))
        st.text_input("Your name for it", max_chars=80, **saved("name"))
