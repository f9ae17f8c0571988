"""What a report holds of a large run, and what `show --state` says of a state."""

import numpy as np

import layerscope as ls
from layerscope.results.share.report import profiles, report, states
from tests.support import planted, reports
from tests.support.planted import STATE


def test_a_large_profile_is_sampled_and_keeps_true_neighbours(monkeypatch):
    monkeypatch.setattr(profiles, "_MOST_PLACES", 300)
    run = ls.import_arrays([np.random.default_rng(0).normal(size=(400, 3))])
    parts = reports.parts(report([run]))
    maps = parts[parts[-1]["chapters"][0]["runs"][0]["part"]]
    assert "300 of 400" in maps["stops"][0]["caption"]
    rows, near = maps["rows"], parts[maps["map"]["parts"]["near"]]["points"].reshape(300, -1)
    for own, true in zip(near, run.neighbours(0)[rows], strict=True):
        assert rows[own[own < 300]].tolist() == true[np.isin(true, rows)].tolist()


def test_a_large_corpus_is_sampled(monkeypatch):
    monkeypatch.setattr(states, "_MOST_CHARACTERS", 1000)
    monkeypatch.setattr(states, "_MOST_WORDS", 20)
    run = planted.run(table := planted.tokens())
    parts = reports.parts(report([run], with_text=True))
    views = parts[parts[-1]["chapters"][0]["runs"][0]["part"]]
    texts = parts[views["map"]["parts"]["texts"]]
    assert 900 < len(texts["text"]) <= 1000
    assert f"{len(texts['line'])} of {len(table):,} tokens" in views["map"]["caption"]
    listed = [each["words"] for each in views["states"]]
    assert all(listed) and sum(map(len, listed)) == 20 < sum(s["listed"] for s in views["states"])


def test_show_prints_all_of_a_state(cli):
    table = planted.tokens()
    run, state = planted.run(table[table["role"] != "stop"].reset_index(drop=True)), STATE["month"]
    run.mark(state, "SEM", "times of year")
    found = cli("show", run.id, "--state", state, "--json").json
    counts = table.loc[table["role"] == "month", "piece"].value_counts().to_dict()
    assert {word["piece"]: word["count"] for word in found["words"]} == counts
    assert {s["text"][s["start"] : s["end"]] for s in found["sentences"]} == {*counts}
    sides = [(row["state"], row["count"]) for row in found["before"] + found["after"]]
    assert sides == [(STATE["in"], 60), (STATE["."], 60)]
    assert found["role"] == run.grammar().states.set_index("state")["role"][state]
    assert (found["nearest"][0]["state"], found["predictions"]) == (state - 1, None)
    printed = cli("show", run.id, "--state", state).stdout
    assert all(fact in printed for fact in ("times of year", "SEM", "left in [march]", "in june"))
    unused = cli("show", run.id, "--state", STATE["stop"], "--json").json
    assert unused.keys() == found.keys() and (unused["count"], unused["words"]) == (0, [])
