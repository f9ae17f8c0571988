"""Writes a run, or a part of it, to a file."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from layerscope.errors import InputError
from layerscope.results.library import profile_run, states_run
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run, Stored
from layerscope.results.series import Series
from layerscope.results.states.effects import raw_means
from layerscope.results.states.run import StatesRun
from layerscope.store.bundle import omissions, write_bundle
from layerscope.store.files import replacing, write_bytes

_OF_A_LAYER = ("groups", "map")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def export(
    run: Stored,
    path: Path,
    *,
    layer: str | None = None,
    table: str | None = None,
    slim: bool = False,
) -> list[str]:
    """The suffix picks the form: a table, a layer's vectors, a network, or the whole run.

    Returns a warning for each thing that had to be left out.
    """
    suffix = path.suffix.lower()
    if suffix not in (".zip", *_PARTS):
        raise InputError(
            f"Cannot tell from '{path.name}' what to write. End it in .zip (the whole run), .csv, "
            ".json or .parquet (a table), .npz (vectors) or .graphml (the network). "
            "For a figure, use `layerscope plot`."
        )
    if table in _OF_A_LAYER:
        if layer is None:
            raise InputError(f"Each layer has its own {table}. Choose one with --layer.")
    elif isinstance(run, StatesRun) and suffix == ".npz":
        if layer not in (None, str(run.layer)):
            raise InputError("A states run has the means of its own layer only. Drop --layer.")
    elif (layer is not None) != (suffix == ".npz"):
        raise InputError("Vectors need both --layer and a PATH that ends in .npz.")
    if (table and suffix not in _TABLE_WRITERS) or (slim and suffix in _PARTS):
        raise InputError(
            "--table is for .csv, .json and .parquet; --slim is for a whole run (.zip)."
        )
    if suffix == ".zip":
        with replacing(path) as file:
            return write_bundle(run.folder, run.workspace, file, slim=slim)
    for each in dict.fromkeys([run, *run.runs]):
        each.folder.verify()
    warnings: list[str] = []
    if suffix in _TABLE_WRITERS:
        found = _table(run, table) if layer is None else _of_layer(profile_run(run), table, layer)
        content = _TABLE_WRITERS[suffix](found)
        warnings = found.attrs.get("notes", []) if found.empty else []
    elif isinstance(run, StatesRun) and suffix == ".npz":
        content = _npz(raw_means(run))
    elif layer is not None:
        content = vectors_npz(profile_run(run), layer)
    else:
        content = graphml(states_run(run))
    write_bytes(path, content)
    return warnings + run.workspace.user.faults()


def bundle(run: Stored, *, slim: bool = False) -> bytes:
    out = io.BytesIO()
    write_bundle(run.folder, run.workspace, out, slim=slim)
    return out.getvalue()


def left_out(run: Stored) -> list[str]:
    """The warnings that go with its `bundle`."""
    return omissions(run.folder, run.workspace)


def verbatim_csv(table: pd.DataFrame) -> bytes:
    """Rows end in CR LF, as in RFC 4180, so that a cell with either of the two is quoted."""
    return table.to_csv(index=False, lineterminator="\r\n").encode()


def safe_csv(table: pd.DataFrame) -> bytes:
    """A spreadsheet would run text such as =1+1, so that gets a leading apostrophe."""

    def guard(cell: object) -> object:
        risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
        return f"'{cell}" if risky else cell

    return verbatim_csv(table.astype(object).map(guard).rename(columns=guard))


_TABLE_WRITERS = {
    ".csv": safe_csv,
    ".json": lambda table: table.to_json(orient="records", double_precision=15).encode(),
    ".parquet": lambda table: table.to_parquet(index=False),
}
_PARTS = (*_TABLE_WRITERS, ".npz", ".graphml")


def _of_layer(run: ProfileRun, name: str | None, layer: str) -> pd.DataFrame:
    if name == "groups":
        return run.groups(layer)
    return run.table("items").join(pd.DataFrame(run.map(layer), columns=["x", "y"]))


def _table(run: Stored, name: str | None) -> pd.DataFrame:
    if name == "suspects":
        return profile_run(run).suspects()
    if isinstance(run, Series):
        return run.table(None if name == "curves" else name)
    if isinstance(run, ProfileRun) and name in (None, "curves"):
        return run.curves
    if isinstance(run, ProfileRun) and name == "items":
        return run.items(run.record.label)
    if isinstance(run, StatesRun) and name in (None, "states"):
        return run.states()
    assert isinstance(run, Run) and name
    return run.table(name).drop(columns="thumbnail", errors="ignore")


def vectors_npz(run: ProfileRun, layer: int | str) -> bytes:
    return _npz({"vectors": run.embeddings(layer), "ids": np.array(run.items()["id"].tolist())})


def _npz(arrays: dict[str, np.ndarray]) -> bytes:
    out = io.BytesIO()
    np.savez(out, allow_pickle=False, **arrays)
    return out.getvalue()


def graphml(run: StatesRun) -> bytes:
    import networkx as nx

    from layerscope.analysis.states.network import graph

    network, out = graph(run.transitions()), io.BytesIO()
    found = run.grammar()
    roles = found.states.merge(found.roles[["role", "name"]].rename(columns={"name": "role_name"}))
    nodes = run.states().merge(roles).set_index("state")
    nodes = nodes.replace("[\x00-\x1f\ufffe\uffff]", "", regex=True)  # XML cannot hold these
    for state, row in nodes.to_dict("index").items():
        network.add_node(state, **{str(key): v for key, v in row.items() if pd.notna(v)})
    nx.write_graphml(network, out)
    return out.getvalue()
