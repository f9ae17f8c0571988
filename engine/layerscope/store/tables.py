"""Every table and group of arrays that a result may store, and what a slim copy keeps of it.

What is not declared here cannot be written, and what does not say `slim=` is never sent away.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from layerscope.store import thinning
from layerscope.store.thinning import whole

_TEXT = "the text of its items"
_COUNTS = "count validation_count"
_FUNCTION = "function validation_function"


@dataclass(frozen=True)
class Table:
    holds: str  # completes "This copy of the run does not hold ..."
    columns: str  # or the names of its arrays; * stands for any letters
    slim: Callable[[Any, Any], Any] | None = None  # (table, its folder) -> what is kept, if any
    quoted: str | None = None  # further columns of a gallery copy, from which `quotes` restores it
    needed_by: str | None = None  # the kind of run that always has it

    def strangers(self, columns: Iterable[object]) -> list[str]:
        """Those of the columns that are not declared."""
        known = f"{self.columns} {self.quoted or ''}".split()
        return [c for c in map(str, columns) if not any(fnmatchcase(c, each) for each in known)]


TABLES = {
    # A profile, and its later measures, maps and comparisons
    "layers": Table("its measures", "*", whole, needed_by="profile"),
    "scales": Table("the ID by scale", "layer estimator scale id", whole, needed_by="profile"),
    "fit": Table("the TwoNN plot", "layer log_ratio log_survival kept", whole, needed_by="profile"),
    "near_copy_pairs": Table("examples of near-copies", "layer row twin", whole),
    "label_overlap": Table(
        "the overlap with labels",
        "layer label k overlap low high chance queries",
        thinning.label_overlap,
        needed_by="profile",
    ),
    "class_overlap": Table(
        "the overlap of each class",
        "layer label k class overlap queries",
        thinning.class_overlap,
        needed_by="profile",
    ),
    "properties": Table("its numeric properties", "layer property k spearman queries", whole),
    "layer_overlap": Table(
        "the overlap of layers", "layer other k overlap low high", whole, needed_by="profile"
    ),
    "cka": Table("the CKA of layers", "layer other cka", whole, needed_by="profile"),
    "imbalance": Table("the information imbalance", "layer other imbalance", whole),
    "items": Table("its ids", "id", thinning.ids, needed_by="profile"),
    "labels": Table("its label columns", "*", thinning.labels),
    "content": Table(_TEXT, "item thumbnail description", quoted="offset length"),
    "layer_views": Table(
        "its maps", "maps neighbours originals", thinning.views, needed_by="profile"
    ),
    "neighbour_maps": Table("its maps of neighbours", "rows places kept", whole),
    "group_numbers": Table("its groups", "group", whole),
    "map": Table("this map", "map", whole),
    # States, and their later groundings and typed sentences
    "sentences": Table(_TEXT, "text validation id description", quoted="offset length"),
    "pieces": Table(
        _TEXT, "sentence start end piece function validation state", quoted="gap length form part"
    ),
    "words": Table(
        _TEXT,
        "sentence word start end validation first state kmeans tag:*",
        quoted="step shift length",
    ),
    "states": Table("its states", f"state {_COUNTS} {_FUNCTION}", whole, needed_by="states"),
    "state_words": Table(
        "its words", f"state piece {_COUNTS}", thinning.words, quoted="", needed_by="states"
    ),
    "whole_words": Table(
        "its whole words",
        f"state piece before lit after leads {_COUNTS}",
        thinning.whole_words,
        quoted="",
    ),
    "transitions": Table(
        "its transitions",
        f"source target {_COUNTS} {_FUNCTION} expected validation_expected",
        whole,
        needed_by="states",
    ),
    "bigrams": Table(
        "its word pairs",
        f"source target first second {_COUNTS}",
        thinning.bigrams,
        quoted="",
        needed_by="states",
    ),
    "names": Table("its states' names", "state name label kind score"),  # to spare a gallery's time
    "alignment": Table("its aligned tags", "state tag share count tagset method rule", whole),
    "state_tags": Table("its tags", "state tag count tagset", whole),
    "state_map": Table("its map", "state x y", whole, needed_by="states"),
    "token_places": Table("the place of every token", "x y"),
    "token_map": Table(
        "its map", "piece state function validation x y", thinning.tokens, needed_by="states"
    ),
    "nearest": Table("its nearest states", "state other similarity", whole, needed_by="states"),
    "roles": Table("its hubs", "state neighbours pagerank", whole, needed_by="states"),
    "training": Table(
        "its training curves",
        "epoch split word_loss state_loss entropy objective revived active_states aligned kept",
        whole,
        needed_by="states",
    ),
    "logos": Table("its sequence logos", "state validation offset residue count share bits", whole),
    "places": Table(
        "its places along proteins", "sentence validation state protein description position tag"
    ),
    "state_model": Table(
        "its state matrix", "states centres mean huge_mean layer_mean layer_spread"
    ),
    "raw_means": Table("its raw means", "vectors tokens overall"),  # one may be a single token's
    "predictions": Table(
        "its predictions", "state piece probability lift tokens", thinning.predictions
    ),
    "swap": Table("this swap", "piece before after control"),
    # A series
    "stability": Table("the stability over seeds", "ami matched", whole),
    "recurrence": Table("how its states recur", "run state jaccard", whole),
    "depth": Table("its curves through depth", "layer id id_items kept overlap:*", whole),
}


def check(name: str, columns: Iterable[object]) -> None:
    if name not in TABLES:
        raise ValueError(f"Declare the table '{name}' in store/tables.py.")
    if strangers := TABLES[name].strangers(columns):
        raise ValueError(f"Declare the columns {strangers} of '{name}' in store/tables.py.")
