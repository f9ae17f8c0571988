"""The network of transitions, drawn on a map of the states."""

from functools import partial

import streamlit as st

from layerscope.analysis import network
from layerscope.charts import transitions as charts
from layerscope.results import export
from pages.widgets import figures, literal, pickers, shell, state_parts, view

_SCOPES = {"backbone": "Backbone", "top": "Top states", "around": "One state"}
_TOP_STATES = 40


def _choose(mark: figures.Row) -> None:
    is_edge = "-" in mark["edge"]
    view.put(**{"edge": mark["edge"]} if is_edge else {"state": mark["edge"], "edge": None})


with shell.page("Transitions"):
    run, validation = pickers.states_run()
    states, edges, split = (
        run.states(validation),
        run.transitions(validation),
        run.splits_function_words,
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scope = view.segments("Show", "scope", _SCOPES)
        most = view.select(
            "Edges", "edges", [30, 80, 150, 300, 500], 30 if scope == "around" else 80
        )
        kind = view.select("Type", "type", ["all", *network.EDGE_TYPES]) if split else "all"
        colour = view.select("Colour by", "paint", [*["function"] * split, "community"])
    state = state_parts.chosen_state(states)
    allowed = edges if kind == "all" else edges[edges["type"] == kind]
    if scope == "backbone":
        shown = run.kept(
            ("backbone", validation, kind), lambda: network.backbone(allowed, 500)
        ).head(most)
    elif scope == "top":
        shown = network.among(allowed, states["state"].head(_TOP_STATES), most)
    else:
        shown = network.around(allowed, state, most)
    ends = [
        int(end) for end in (view.get("edge") or "").split("-") if end.isdecimal() and len(end) < 9
    ]
    picked = (
        edges[(edges["source"] == ends[0]) & (edges["target"] == ends[1])]
        if len(ends) == 2
        else edges[:0]
    )
    marked = view.use("edge", f"{ends[0]}-{ends[1]}") if len(picked) else str(state)

    left, right = st.columns([7, 3])
    with left:
        if shown.empty:
            literal.message("No transition fits these choices. Choose another type or view.")
        else:
            method = state_parts.map_name(run)
            chart = charts.network(
                states, shown, colour=colour, method=method, marked=marked, total=len(edges)
            )
            figures.chart(chart, shown, "network", _choose)
    with right:
        if len(picked):
            literal.title(f"Transition {ends[0]} → {ends[1]}")
            literal.small(f"{picked['count'].iloc[0]:,} times")
            state_parts.bigrams(run, run.bigrams(ends[0], ends[1], validation), "bigrams")
            for place, end in enumerate(ends):
                state_parts.open_button(run, end, f"end{place}")
        else:
            state_parts.heading(states, state, split=split)
            st.caption("Bigrams out of it; click one to walk there")
            state_parts.bigrams(
                run, run.bigrams(source=state, validation=validation), "out", "target"
            )
            st.caption("Bigrams into it")
            state_parts.bigrams(
                run, run.bigrams(target=state, validation=validation), "in", "source"
            )
            state_parts.open_button(run, state)

    left, right = st.columns(2)
    with left:
        st.subheader("Hubs", anchor=False)
        hubs = states.nlargest(100, "neighbours")[
            ["state", "neighbours", "pagerank", *["function_share"] * split]
        ]
        state_parts.state_table(run, hubs, "hubs", validation)
    with right:
        st.subheader("Communities", anchor=False)
        walk = figures.leading_to("states", lambda row: {"state": row["state"]})
        figures.table(network.communities(states), "communities", walk)
    st.caption("Hubs and Louvain communities are those of the network over all sentences.")
    figures.download(
        "The whole network as GraphML", partial(export.graphml, run, validation), "network.graphml"
    )
