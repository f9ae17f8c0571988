"""A running profile shows each layer's point as soon as it is measured."""

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope import progress
from layerscope.cli import output


def test_each_point_comes_before_the_next_layer_and_equals_the_run(tmp_path):
    x = np.random.default_rng(0).normal(size=(3, 60, 5)).astype("f4")
    x[0] = 1  # a layer without an ID
    items, events = pd.DataFrame({"label": ["a", "b"] * 30}), []
    with progress.listen(lambda *stage: events.append(stage), events.append), progress.part("A"):
        run = ls.import_arrays(x, items, k=7, workspace=tmp_path)
    places = [n for n, each in enumerate(events) if isinstance(each, progress.Point)]
    points, curves = [events[n] for n in places], run.curves.to_dict("list")
    assert points == [
        ("A", 0, 2, None, None),
        *(("A", n, 2, curves["id"][n], None) for n in (1, 2)),
        *(("A", n, 2, curves["id"][n], curves["overlap_label"][n]) for n in (1, 2)),
    ]
    assert [events[n + 1][1] for n in places] == [1, 2, 3, 2, 3]  # layers done, reported next
    assert events[places[-1] + 2][1:] == (0, 3), "the pairs of layers are still to come"


@pytest.mark.parametrize("is_terminal", ["0", "1"])
def test_the_command_line_shows_a_point_at_once(is_terminal, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with output.progress_bars(), progress.part("[bold]"):
        progress.report("Measuring", 0, 2)
        progress.point(progress.Point("", 4, 5, 17.25, None))
        assert "17.25" in capsys.readouterr().err
        progress.point(progress.Point("", 4, 5, 17.25, 0.625))
        shown = capsys.readouterr()
    assert "0.625" in shown.err and "[bold]" in shown.err and not shown.out
