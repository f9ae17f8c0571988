"""A token before and after contextualisation: its states in two runs."""

import streamlit as st

from layerscope.errors import InputError
from layerscope.results.comparison import display_names
from pages.widgets import figures, literal, pickers, shell, state_parts, view

with shell.page("Contextualisation"):
    run, validation = pickers.states_run()
    beside = pickers.counterpart(run, same_corpus=True)
    if beside is None:
        raise InputError(
            "This view compares two runs. Compute layer 0 and the last layer on one corpus, "
            "for instance with `layerscope conditions MODEL DATA`."
        )
    if beside.model != run.model:
        literal.message("These runs differ in model, so more than the context has changed.")
    pair = sorted([run, beside], key=lambda each: -1 if each.layer is None else each.layer)
    names = display_names(pair)
    changed = pair[0].changed_company(pair[1], validation)
    first, *columns = st.columns([2, 3, 3])
    with first:
        usual = changed["piece"].iloc[0] if len(changed) else ""
        token = view.text("Token", "token", "A word or piece, such as -ed") or usual
        st.caption(
            "Tokens whose company changed most, from 0 (the same words share its states) to 1."
        )
        none = "No token occurs 20 times in both runs."
        figures.table(
            changed.head(300),
            "changed",
            lambda row: view.put(token=row["piece"]),
            height=480,
            empty=none,
        )
    for column, each, side in zip(columns, pair, ("before", "after"), strict=True):
        with column:
            literal.title(f"'{token}' {side}")
            literal.small(names[each.id])
            state_parts.state_table(
                each, each.states_of(token, validation), side, validation, height=520
            )
