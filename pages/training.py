"""How training went, epoch by epoch."""

import streamlit as st

from layerscope.charts import states as charts
from layerscope.results.methods import methods
from pages.widgets import figures, literal, pickers, shell

with shell.page("Training"):
    run = pickers.states_run_alone()
    curves = run.table("training")
    st.caption(f"Epoch {curves.loc[curves['kept'], 'epoch'].iloc[0]} was kept.")
    for column, measure in zip([*st.columns(2), *st.columns(2)], charts.TRAINING, strict=True):
        with column:
            figures.chart(charts.training(curves, measure), curves, measure)
    literal.small(methods(run))
    literal.notes(run.notes, expanded=True)
