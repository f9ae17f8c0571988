"""What the commands print of a profile, a states run, a grounding or a series."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from layerscope import script
from layerscope.cli.output import print_json, print_notes, print_table, tell
from layerscope.errors import counted
from layerscope.measures import registry
from layerscope.results.profile import groups, islands, stored
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Stored, records
from layerscope.results.series import Series, extent
from layerscope.results.states.grounding import Grounding
from layerscope.results.states.portrait import portrait
from layerscope.results.states.run import StatesRun
from layerscope.results.states.series import StatesSeries

if TYPE_CHECKING:
    from layerscope.results.changes import Diff

_SHOWN, _NEAREST = 10, 3  # rows of a list, and neighbours in a row
_CONTEXT = 50  # characters on either side of a token


def print_result(result: Stored | Grounding, as_json: bool, remarks: Sequence[str] = ()) -> None:
    summary = result.summary()
    summary["notes"] = [*summary["notes"], *remarks]
    if as_json:
        print_json(summary)
        return
    if isinstance(result, Series):
        _series(result)
    elif isinstance(result, ProfileRun):
        _profile(summary, result.record.device)
    elif isinstance(result, StatesRun):
        of = f"{summary['active_states']:,} of {summary['states']:,} states are active"
        tell(f"Run {result.id}: {of}; computed on {result.record.device}")
        _scores(summary, result.record.nouns.word)
        _quality(summary["quality"])
        _best(result)
    elif isinstance(result, Grounding):
        tell(f"Run {summary['run']}: {summary['active_states']:,} states are active")
        _scores(summary, result.record.nouns.word)
    print_notes(summary["notes"])


def print_profile(run: ProfileRun, layer: str | None, as_json: bool) -> None:
    """With the groups of a layer and the first suspects, which no computing command waits for."""
    default = best.layer if (best := run.suggestion()) else "last"
    number = stored.layer_number(run, default if layer is None else layer)
    has_groups = islands.has_graph(run) or layer is not None  # asking for them gets the reason
    found = records(groups.overview(run, number)) if has_groups else None
    suspects = run.suspects() if run.record.label else None
    first = None if suspects is None else records(suspects.head(_SHOWN))
    if as_json:
        print_json(run.summary() | {"groups_layer": number, "groups": found, "suspects": first})
        return
    print_result(run, False)
    if found is not None:
        tell(f"\n{groups.finding(run, number)}{' The largest:' if found[_SHOWN:] else ''}")
        print_table(found[:_SHOWN])
    if suspects is not None:
        tell(f"\n{suspects.attrs['notes'][0]}")
        print_table(first or [])


def print_state(run: StatesRun, state: int, as_json: bool) -> None:
    found, say = portrait(run, state), run.record.nouns.say
    if as_json:
        print_json(found)
        return
    if not found["count"]:
        tell(f"No token takes state {state}.")
        return
    facts = [say(found["kind"]), counted(found["count"], "token"), found["mark"]]
    tell(f"State {state}: {found['name']} ({', '.join(filter(None, facts))})")
    tell(f"Role {found['role']}: {found['role_name']}")
    quotes = []
    for row in found["sentences"] or []:
        text, start, end = row["text"], row["start"], row["end"]
        quote = f"[{text[start:end]}]".join(script.context(text, start, end, _CONTEXT))
        quotes.append({"kind": row["group"], "text": " ".join(quote.split())})
    tell(say("\nIts words: ") + "  ".join(f"{w['piece']} ({w['count']:,})" for w in found["words"]))
    tables = {
        say("Its sentences"): quotes,
        "What comes before it": found["before"],
        "What comes after it": found["after"],
        "The nearest states": found["nearest"],
        "What the model expects next": (found["predictions"] or [])[:_SHOWN],
    }
    for title, rows in tables.items():
        if rows:
            tell(f"\n{title}")
            print_table(rows)
    if found["sentences"] is None:
        print_notes([say("This copy holds no sentences, and lists only the words seen in three.")])


def print_diff(found: "Diff", as_json: bool) -> None:
    summary = found.summary()
    if as_json:
        print_json(summary)
        return
    tell(f"{found.a.name} against {found.b.name}: {summary['shared']:,} items")
    print_table(summary["curves"])
    tell(f"\n{found.finding()} These moved most:")
    print_table(
        [
            row | {side: ", ".join(row[side][:_NEAREST]) for side in ("before", "after")}
            for row in summary["items"]
        ]
    )
    if summary["classes"]:
        tell("\nBy class, with the share of neighbours that are its own before and after:")
        print_table(summary["classes"])
    print_notes(summary["notes"])


def _best(run: StatesRun) -> None:
    for title, table in run.best().items():
        if len(table):
            tell(f"\nThe {title} most worth reading")
            print_table(records(table))


def _series(series: Series) -> None:
    """Profiles in full; states runs as a row each. A note that all runs have is said once."""
    tell(f"Series {series.id} of {extent(series)}: {series.name}")
    labels, notes = series.labels(), [run.notes for run in series.runs]
    common = [note for note in (notes or [[]])[0] if all(note in own for own in notes)]
    if isinstance(series, StatesSeries) and series.runs:
        _states_series(series)
    for run, own in zip(series.runs, notes, strict=True):
        if isinstance(run, ProfileRun):
            tell(f"\n{labels[run.id]}")
            _profile(run.summary(), run.record.device)
        print_notes(f"{labels[run.id]}: {note}" for note in own if note not in common)
    print_notes(common)


def _states_series(series: Series) -> None:
    rows, summary = records(series.table()), series.summary()
    depth = {row["layer"]: row for row in summary.get("depth", [])}
    print_table([row | depth.get(row.get("layer"), {}) for row in rows])
    if stability := summary.get("stability"):
        tell("Stability: " + ", ".join(f"{name} {value:.3f}" for name, value in stability.items()))


def _quality(quality: dict[str, dict[str, float | None]]) -> None:
    known = [name for name, value in quality["states"].items() if value is not None]
    rows = [{"of": of} | {name: own.get(name) for name in known} for of, own in quality.items()]
    rows = [row for row in rows if any(row[name] is not None for name in known)]
    print_table(rows)


def _profile(summary: dict[str, Any], device: str) -> None:
    tell(
        f"Run {summary['run']}: {summary['model'] or 'imported vectors'}, "
        f"{summary['items']:,} items, k = {summary['k']}; computed on {device}"
    )
    rows = [_layer(row) for row in summary["layers"]]
    shown = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    print_table([{name: row[name] for name in shown} for row in rows])
    phases, best = summary["phases"], summary["suggested"]
    found = [f"peak at layer {phases['peak']}"] if phases["peak"] is not None else []
    found += [f"{n} {phases[n][0]} to {phases[n][1]}" for n in ("plateau", "ascent") if phases[n]]
    tell(f"Phases: {', '.join(found) or 'none'}")
    if best:
        heuristic = "a heuristic: the lowest ID after the peak"
        basis = heuristic if best["heuristic"] else f"best overlap with '{summary['label']}'"
        if best["nn_gain"] is not None and best["layer"] != rows[-1]["layer"]:
            basis += f"; 1-NN accuracy {best['nn_gain']:+.3f} over the last layer"
        tell(f"Suggested layer: {best['layer']} ({basis})")


def _layer(row: dict[str, Any]) -> dict[str, Any]:
    """The curves, and what bears on the ID. --json has every figure."""
    interval = row["id_low"] and f"{row['id_low']:.1f}-{row['id_high']:.1f}"
    shown = {"layer": row["layer"], "id": row["id"], "95%": interval, "drift": row["id_error"]}
    shown["id_deduped"] = None if row["id_deduped"] == row["id"] else row["id_deduped"]
    for name in (name for name, measure in registry().items() if measure.is_curve):
        shown |= row[name] if isinstance(row.get(name), dict) else {name: row.get(name)}
    return shown


def _scores(summary: dict[str, Any], noun: str) -> None:
    kmeans, word = (summary["baselines"][name] for name in ("kmeans", "word"))
    print_table(
        [
            {"tags": tags, **scores}
            | {
                "k-means accuracy": kmeans[tags]["accuracy"],
                f"{noun} accuracy": word[tags]["accuracy"],
            }
            for tags, scores in summary["grounding"].items()
        ]
    )
