"""The states by how well they read, everything about one of them, and a word's uses."""

import streamlit as st

from layerscope.results import scorecard
from layerscope.results.states import names, sentences, steps, tags, views, words
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import is_text
from pages.widgets import bar, figures, literal, shell, state_parts, state_text, view

_MOST_USES = 12
_SIZES = {str(n): f"{n:,}+" for n in (10, 50, 200, 1000)}
_RELATED = {"before": "Comes after", "after": "Goes on to", "nearest": "Nearest by cosine"}


def _listing(run: StatesRun) -> int:
    wanted = view.text("Search", "search", "A word, a state's number, or a name")
    first, second, third = st.columns([4, 4, 3])
    with first:
        kind = view.select("Kind", "state_kind", {"": "any"} | {each: each for each in names.KINDS})
    with second:
        tag = view.select(
            "Tag", "tag", {"": "any"} | {t: t for t in sorted(tags.main(run)["title"])}
        )
    with third:
        least = int(view.select("Tokens", "size", {"": "any"} | _SIZES) or 1)
    states = run.states()
    listed = run.ranked(search=wanted, kind=kind, tag=tag, least=least)
    listed = scorecard.with_recurrence(run, listed)
    recurrence = ["recurrence"] if "recurrence" in listed else []
    marked = ["mark"] if run.marks() else []
    if len(pieces := words.spelling(run, wanted)) > 1:
        literal.small(f"Read as the pieces {' '.join(pieces)}")
    shown = listed[["name", *marked, *recurrence, "count", "score", "state"]]
    figures.table(
        shown,
        "all",
        lambda row: view.put(state=row["state"]),
        height=520,
        empty="No state matches.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{len(listed):,} of {len(states):,} states", width="stretch")
        figures.csv(listed, "states", verbatim=True)
    return state_parts.chosen_state(states, listed)


def _tags(run: StatesRun, state: int) -> None:
    st.subheader("Tags", anchor=False)
    found = views.tag_shares(run, state)
    if not run.groundings():
        literal.message(
            "This run has no tags. Use CoNLL-U, --spacy or --tags-from, or ground it on a "
            "tagged corpus: see `layerscope ground --help`."
        )
    elif not found:
        st.caption("No tagged validation word takes this state.")
    for number, shares in enumerate(found):
        if number % 3 == 0:
            columns = st.columns(3)
        with columns[number % 3]:
            state_parts.draw(shares, f"tags{number}")


def _states(run: StatesRun) -> None:
    left, right = st.columns([5, 7], gap="medium")
    with left:
        state = _listing(run)
    listed = run.words(state)
    with right:
        state_parts.heading(run, state, scorecard.with_recurrence(run, run.states()))
        state_text.counted(listed.head(24))
        if is_text(run) and (whole := run.whole_words(state)).eval("word != lit").any():
            st.caption("In whole words")
            state_text.counted(whole.head(24))
        if sentences.has_logos(run):
            state_parts.draw(views.logo(run, state), "logo")
        state_parts.concordance(run, state)
        state_parts.mark_editor(run, state)
        with st.container(horizontal=True):
            if st.button("See it in the network", icon=":material/hub:"):
                view.go("transitions", state=state, edge=None, scope="around")
            state_parts.depth_button(run, state)
    if not is_text(run) and run.has("pieces"):
        state_parts.draw(views.places(run, state), "places")

    st.subheader("Words and related states", anchor=False)
    first, *columns = st.columns([2, 3, 3, 3])
    with first:
        st.caption("All its words")
        state_parts.word_list(run, state)
        with st.container(horizontal=True, gap="small"):
            figures.csv(listed, "words", verbatim=True)
    for column, (key, rows) in zip(columns, steps.related(run, state).items(), strict=True):
        with column:
            st.caption(_RELATED[key])
            state_parts.state_table(run, rows, key, here=True)
    _tags(run, state)


def _uses(run: StatesRun) -> None:
    left, right = st.columns([1, 3], gap="medium")
    offered = run.most_uses()
    with left:
        word = view.text("Word", "word", "Such as like, to or -ing")
        word = word or next(iter(offered["word"]), run.states()["label"][0])
        st.caption("Words with the most distinct uses")
        rows = offered[["word", "uses", "count"]]
        none = "No word has two states."
        figures.table(rows, "split", lambda row: view.put(word=row["word"]), height=560, empty=none)
    with right:
        found = run.uses(word)
        if found.empty:
            literal.message(f"No state lists “{word}”, or pieces that spell it.")
            return
        shown = found.nlargest(_MOST_USES, "count").sort_index()
        rest = f", of which these are the {_MOST_USES} commonest" if len(found) > _MOST_USES else ""
        literal.title(f"“{word}” takes {literal.counted(len(found), 'state')}{rest}")
        state_text.uses(run, shown)
        with st.container(horizontal=True, gap="small"):
            figures.csv(found, "uses", verbatim=True)


with shell.page("Word lists"):
    run = bar.states()
    browse = view.segments("Browse", "browse", {"states": "States", "uses": "A word's uses"})
    (_uses if browse == "uses" else _states)(run)
