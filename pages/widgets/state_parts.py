"""Pieces of the state pages. Every state that they show leads to that state's view."""

import pandas as pd
import streamlit as st

from layerscope.results.states import StatesRun
from layerscope.store.user import CATEGORIES
from pages.widgets import figures, literal, shell, view

_MOST_ROWS = 300


def chosen_state(states: pd.DataFrame, preferred: pd.DataFrame | None = None) -> int:
    """The state that the user chose, else the first of `preferred`, else the top content state."""
    chosen = view.number("state", states["state"].tolist())
    if chosen is None and view.get("state"):
        literal.message(f"No token here takes state {view.get('state')}, so another is shown.")
    choices = (preferred, states[states["function_share"] < 0.1], states)
    first = next(each for each in choices if each is not None and len(each))["state"].iloc[0]
    return view.use("state", int(first)) if chosen is None else chosen


def map_name(run: StatesRun) -> str:
    return "UMAP" if run.manifest["options"]["map"] == "umap" else "t-SNE"


def state_table(
    run: StatesRun, rows: pd.DataFrame, key: str, validation: bool = False, height: int = 330
) -> None:
    """Rows with a `state`. Each gets its top words, and opens when clicked."""
    words = run.states(validation).set_index("state")["top_words"]
    shown = rows.head(2000).copy()
    shown["words"] = shown["state"].map(words)
    opened = figures.leading_to("states", lambda row: {"states": run.id, "state": row["state"]})
    figures.table(shown, key, opened, height=height)


def heading(states: pd.DataFrame, state: int, *, split: bool) -> None:
    row = states[states["state"] == state].iloc[0]
    literal.title(f"State {state}: {row['name']}")
    facts = [
        f"{row['count']:,} tokens",
        f"{row['function_share']:.0%} function words" * split,
        row["mark"],
    ]
    literal.small(" · ".join(filter(None, facts)))


def word_list(
    run: StatesRun, state: int, validation: bool, key: str = "words", height: int = 330
) -> None:
    figures.table(run.words(state, validation), key, height=height, empty="Only rare words.")
    if run.folder.is_slim:
        st.caption("This copy lists only words seen at least three times.")


def open_button(run: StatesRun, state: int, key: str = "open") -> None:
    if st.button(f"Open state {state}", key=f"{key}:{state}", icon=":material/arrow_forward:"):
        view.go("states", states=run.id, state=state)


def bigrams(run: StatesRun, table: pd.DataFrame, key: str, end: str | None = None) -> None:
    """With `end`, a click walks to the state at that end of the bigram."""
    shown = table.head(_MOST_ROWS)
    rows = pd.DataFrame({"bigram": shown["first"] + " " + shown["second"], "count": shown["count"]})
    empty = "None seen three times." if run.folder.is_slim else "None."
    if end is None:
        figures.table(rows, key, empty=empty)
        return

    def walk(row: figures.Row) -> None:
        view.put(state=row["state"], edge=None)

    figures.table(rows.assign(state=shown[end]), key, walk, height=250, empty=empty)


def occurrences(run: StatesRun, state: int, validation: bool, most: int = 15) -> None:
    with shell.guarded():
        found = run.occurrences(state, most, validation)
        literal.highlighted(zip(found["text"], found["start"], found["end"], strict=True))


def mark_editor(run: StatesRun, state: int) -> None:
    if not shell.may_write():
        st.caption("Marks cannot be changed here: this dashboard is read-only.")
        return
    mark, key = run.marks().get(state, {}), f"mark:{run.id}:{state}"
    st.session_state[f"{key}:category"] = mark.get("category") or None
    st.session_state[f"{key}:name"] = mark.get("name", "")

    def save() -> None:
        with shell.guarded():
            run.mark(
                state, st.session_state[f"{key}:category"] or "", st.session_state[f"{key}:name"]
            )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "LEX: alike in spelling. SYN: alike in grammar. SEM: related in meaning."
        st.segmented_control(
            "Your mark", CATEGORIES, key=f"{key}:category", on_change=save, help=about
        )
        st.text_input("Your name for it", key=f"{key}:name", on_change=save, max_chars=80)
