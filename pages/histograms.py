"""Ranked frequencies of states and of transitions, for two runs side by side."""

import streamlit as st

from layerscope.results.comparison import display_names
from layerscope.results.states import tags, views
from layerscope.results.states.run import StatesRun
from layerscope.results.states.scope import counted, is_text
from pages.widgets import bar, figures, literal, pickers, shell, state_parts, view


def _column(run: StatesRun, name: str, side: str, noun: str, top: int, tagset: str) -> None:
    bars = views.frequencies(run, noun, tagset, name, top)
    ranked = bars.table
    if ranked.empty:
        literal.message(
            f"No {run.record.nouns.sentence} has two tokens, so there are no transitions."
        )
        return
    figures.chart(
        bars, side, lambda bar: view.put(**{f"bar_{side}": bar["rank"]}), runs=[run], verbatim=True
    )
    if run.record.has_function_words and noun == "state":
        literal.small(views.function_spread(run))
    rank = view.number(f"bar_{side}", range(1, len(ranked) + 1)) or 1
    row = ranked.iloc[rank - 1]
    if noun == "state":
        state_parts.heading(run, int(row["state"]), run.states())
        state_parts.word_list(run, int(row["state"]), f"words_{side}", 250)
        state_parts.open_button(run, int(row["state"]), side)
        return
    source, target = int(row["source"]), int(row["target"])
    literal.title(f"Transition {source} → {target}: {row['count']:,} times")
    literal.small(row["name"])
    state_parts.bigram_table(run, f"bigrams_{side}", source, target)
    with st.container(horizontal=True):
        state_parts.open_button(run, source, f"{side}_source")
        state_parts.open_button(run, target, f"{side}_target")


def _split(run: StatesRun) -> str:
    splits = {"": "function and content"} if run.record.has_function_words else {}
    splits |= {name: name for name in tags.tagsets(run)}
    if is_text(run) and not run.record.has_function_words:
        literal.small("This text's function words are not known. New run asks for its language.")
    elif not splits:
        literal.small("Proteins have no function words. Give New run a file of tags to split by.")
    return view.select("Split by", "split", splits) if splits else ""


with shell.page("Histograms"):
    run = bar.states()
    with bar.options():
        beside, tagset = pickers.counterpart(run), _split(run)
    with st.container(horizontal=True, vertical_alignment="center"):
        lead, counts = st.container(), {"state": "States", "transition": "Transitions"}
        noun = view.segments("Count", "of", counts, label_visibility="collapsed")
    with lead:
        literal.lead(views.head_share(run, noun))
    runs = [run, beside] if beside else [run]
    names = display_names(runs)
    top = max(counted(each, f"{noun}s")["count"].to_numpy().max(initial=1) for each in runs)
    for column, each, side in zip(st.columns(len(runs)), runs, ("left", "right"), strict=False):
        with column:
            _column(each, names[each.id], side, noun, top, tagset)
