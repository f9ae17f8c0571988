"""The findings on top of Home. A whole card is one link."""

import streamlit as st

from layerscope.results.findings import findings

_STYLE = """<style>
[class*="st-key-finding"] { position: relative; }
[class*="st-key-finding"]:hover { border-color: #0072B2; }
[class*="st-key-finding"] :has(a) { position: static; }
[class*="st-key-finding"] a { position: static; padding: 0; background: none !important; }
[class*="st-key-finding"] a p { font-size: 1.15rem; font-weight: 600; }
[class*="st-key-finding"] a::after { content: ""; position: absolute; inset: 0; z-index: 9; }
</style>"""


def row() -> None:
    st.html(_STYLE)
    for column, each in zip(st.columns(3), findings(), strict=False):
        key = f"finding-{each.page}"
        with column, st.container(key=key, border=True, height="stretch", gap="xsmall"):
            st.page_link(f"pages/{each.page}.py", label=each.title, query_params=each.choices)
            st.image(each.picture, width="stretch")
            st.text(each.sentence)
