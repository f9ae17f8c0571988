"""One HTML file with the charts, tables and methods of some runs. It opens offline."""

import json
import re
from collections.abc import Sequence
from html import escape
from typing import Any

import pandas as pd
import vl_convert

from layerscope.charts import matrices, style
from layerscope.results import comparison
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run, sendable
from layerscope.results.share.figure import overlay
from layerscope.results.share.methods import methods
from layerscope.results.states import views
from layerscope.results.states.run import StatesRun
from layerscope.results.states.series import grounding_table

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 62rem; margin: 2rem auto; }
table { border-collapse: collapse; font-size: 13px; margin: 1rem 0; }
th, td { border: 0; border-bottom: 1px solid #ddd; padding: .2rem .7rem; text-align: left; }
code { background: #f3f3f3; padding: .1rem .3rem; overflow-wrap: anywhere; }
figure { margin: 1.5rem 0; } figcaption { color: #666; font-size: 13px; }
"""
_DRAW = """
for (const spec of document.querySelectorAll("script[type='application/json']"))
  vegaEmbed(spec.previousElementSibling, JSON.parse(spec.textContent),
            {actions: {export: true, source: false, compiled: false, editor: false}});
"""


def report(runs: Sequence[Run]) -> str:
    runs = [sendable(run) for run in runs]
    names, parts = comparison.display_names(runs), ["<h1>layerscope report</h1>"]
    if profiles := [run for run in runs if isinstance(run, ProfileRun)]:
        parts += _overlay(profiles)
    grounded = grounding_table([run for run in runs if isinstance(run, StatesRun)])
    if len(grounded):
        columns = [
            "run",
            "tags",
            "aligned",
            "coverage",
            "accuracy",
            "kmeans_accuracy",
            "word_accuracy",
        ]
        parts += [
            "<h2>Grounding</h2>",
            _figure(matrices.grounding(grounded)),
            _table(grounded[columns]),
        ]
    for run in runs:
        parts += [
            f"<h2>{escape(names[run.id])}</h2><h3>Methods</h3><p>{escape(methods(run))}</p>",
            f"<p><code>{escape(run.record.command)}</code></p>",
            f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in run.notes)}</ul>",
        ]
        if isinstance(run, ProfileRun):
            parts.append(_table(run.curves))
        elif isinstance(run, StatesRun):
            parts += _states(run)
    vega = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>layerscope report</title>'
        f'<link rel="icon" href="data:,"><style>{_STYLE}</style><body>{"".join(parts)}'
        f"<script>{vega}</script><script>{_DRAW}</script></body></html>"
    )


def _overlay(runs: list[ProfileRun]) -> list[str]:
    drawn = overlay(runs)
    parts = ["<h2>Layer geometry</h2>", *(f"<p>{escape(note)}</p>" for note in drawn.warnings())]
    parts += [_figure(drawn.panel(name).chart()) for name in drawn.measures if drawn.holds(name)]
    return [*parts, _table(drawn.findings())]


def _states(run: StatesRun) -> list[str]:
    drawn = (views.state_map(run), views.frequencies(run), views.backbone(run))
    return [
        *(_figure(each.chart()) for each in drawn),
        "<h3>The commonest states</h3>",
        _table(run.states()[["state", "count", "top_words", "mark"]].head(40)),
    ]


def _table(table: pd.DataFrame) -> str:
    return table.to_html(index=False, border=0, na_rep="", float_format="{:.3f}".format)


def _figure(chart: Any) -> str:
    spec = json.dumps(style.specification(chart)).replace("<", "\\u003c")
    reading = re.sub("; click .*", ".", chart.description)  # a file has no page to open
    return (
        f'<figure><div></div><script type="application/json">{spec}</script>'
        f"<figcaption>{escape(reading)}</figcaption></figure>"
    )
