"""Pieces of the state pages. Every state that they show leads to that state's view."""

import time
from typing import Any

import pandas as pd
import streamlit as st

from layerscope.errors import InputError
from layerscope.results.states import marks, names, steps
from layerscope.results.states.run import StatesRun
from pages.widgets import figures, literal, pickers, shell, state_text, view

NO_TAGS = "This run has no tags. New run gives some from CoNLL-U, spaCy or a file of tags."
_MOST_ROWS = 2000
_SCROLL = """<i id="shown-{0}"></i><script>
document.getElementById("shown-{0}").scrollIntoView({{block: "center"}})</script>"""


def chosen_state(states: pd.DataFrame, preferred: pd.DataFrame | None = None) -> int:
    """The state that the user chose, else the first of `preferred`, else the best to read."""
    chosen = view.number("state", states["state"].tolist())
    if chosen is None and view.get("state"):
        literal.message(f"No token here takes state {view.get('state')}, so another is shown.")
    first = states.nlargest(1, "score") if preferred is None or preferred.empty else preferred
    return view.use("state", int(first["state"].iloc[0])) if chosen is None else chosen


def choose(row: figures.Row) -> None:
    """A click that shows a state on this page, and scrolls to its heading."""
    view.put(state=row["state"], edge=None)
    st.session_state["scroll"] = time.time_ns()


def opening(run: StatesRun, state: int) -> dict[str, Any]:
    """The choices with which Word lists shows a state, whatever it showed last."""
    return {"states": run.id, "state": state, "browse": None}


def name_last(rows: pd.DataFrame) -> pd.DataFrame:
    """A long name would push the numbers out of a narrow table. An empty `mark` is left out."""
    marked = ["mark"] if (rows["mark"] != "").any() else []
    return rows[["state", *rows.columns.drop(["state", "mark", "name"]), *marked, "name"]]


def state_table(
    run: StatesRun, rows: pd.DataFrame, key: str, height: int = 330, *, here: bool = False
) -> None:
    """Rows with a `state`, each with its name and mark. A click opens it, `here` or in its list."""
    shown = name_last(names.named(run, rows.head(_MOST_ROWS)))
    opened = figures.leading_to("states", lambda row: opening(run, row["state"]))
    figures.table(shown, key, choose if here else opened, height=height)


def heading(run: StatesRun, state: int, states: pd.DataFrame) -> None:
    row, split = states[states["state"] == state].iloc[0], run.record.has_function_words
    literal.title(f"State {state}: {row['name']}")
    facts = [
        run.record.nouns.say(row["kind"]).capitalize(),
        f"{row['count']:,} tokens",
        f"{row['function_share']:.0%} function words" if split else "",
        _recurs(row) if pd.notna(row.get("recurrence")) else "",
        row["mark"],
    ]
    literal.small(" · ".join(filter(None, facts)))
    if moment := st.session_state.pop("scroll", None):
        st.html(_SCROLL.format(moment), unsafe_allow_javascript=True)


def _recurs(row: pd.Series) -> str:
    verb = "recurs" if row["recurs"] else "does not recur"
    return f"{verb} with other seeds ({row['recurrence']:.2f})"


def word_list(run: StatesRun, state: int, key: str = "words", height: int = 330) -> None:
    figures.table(run.words(state), key, height=height, empty=literal.worded("Only rare words."))
    if not run.folder.has("pieces"):
        nouns = run.record.nouns
        st.caption(f"This copy lists only {nouns.word}s seen in three {nouns.sentence}s or more.")


def depth_button(run: StatesRun, state: int) -> None:
    """If the run is a layer of a series."""
    holding = [each for each in pickers.depth_series() if run.id in each.labels()]
    if holding and st.button("Follow it through depth", icon=":material/waterfall_chart:"):
        chosen = {"states": run.id, "state": state, "along": "family", "branch": None}
        view.go("depth", chain=holding[0].id, **chosen)


def open_button(run: StatesRun, state: int, key: str = "open") -> None:
    if st.button(f"Open state {state}", key=f"{key}:{state}", icon=":material/arrow_forward:"):
        view.go("states", **opening(run, state))


def bigram_table(run: StatesRun, key: str, source: int, target: int) -> None:
    figures.table(steps.bigram_list(run, source, target)[["bigram", "count"]], key)


def concordance(run: StatesRun, state: int, most: int = 8) -> None:
    try:
        found = run.concordance(state, most)
    except InputError as missing:
        phrases = steps.phrases(run, state, most + most // 2)
        state_text.concordance({f"Its commonest {run.record.nouns.phrase}s": phrases})
        shell.explain(missing)
        return
    word = run.record.nouns.word
    captions = {
        "typical": f"Typical: the {word} and its neighbours point to this state most clearly",
        "borderline": f"Borderline: the {word} more often takes another state",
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
        view.put(state=state)  # a filter may now pass it over, and a name typed next is its own
        try:
            run.mark(state, **parts)
            st.session_state["has_marked"] = True
        except InputError as error:
            st.session_state["unsaved"] = error

    def saved(part: str) -> dict[str, Any]:
        return {"key": f"{key}:{part}", "on_change": save, "args": (part,)}

    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "LEX: alike in spelling. SYN: alike in grammar. SEM: related in meaning."
        st.segmented_control("Your mark", marks.CATEGORIES, help=about, **saved("category"))
        st.text_input("Your name for it", max_chars=80, **saved("name"))
    if error := st.session_state.pop("unsaved", None):
        shell.explain(error)
