"""What a states run shows of its decoded sentences or chains. A slim copy has none."""

import numpy as np
import pandas as pd

from layerscope import script
from layerscope.analysis.states import counts, paths, residues, whole_words
from layerscope.results.run import cached, lacking
from layerscope.results.states import names
from layerscope.results.states.scope import Scope, decoded, is_text
from layerscope.store import typed as stored
from layerscope.store.folder import finished

_MOST_SHARING = 10
_EASY_LENGTH = 10  # pieces
_MOST_PROTEINS = 12


def has_logos(run: Scope) -> bool:
    return not is_text(run) and (run.folder.has("pieces") or run.folder.has("logos"))


def has_places(run: Scope) -> bool:
    return not is_text(run) and (run.folder.has("pieces") or run.folder.has("places"))


def texts(run: Scope, holding: str = "") -> pd.Series:
    """The sentences that hold a word or phrase, by their numbers."""
    found = decoded(run, "sentences")["text"]
    if not holding.strip():
        return found
    holds = found.index.isin(occurrences(run, holding)["sentence"])
    if not is_text(run):
        holds |= titles(run)[found.index].str.contains(holding, case=False, regex=False).to_numpy()
    return found[holds]


def titles(run: Scope) -> pd.Series:
    """What to call each sentence, by its number: its text, or a protein's id and description."""
    if is_text(run):
        return run.table("sentences")["text"]
    chains = run.table("sentences")
    return (chains["id"].astype("str") + " " + chains["description"]).str.strip()


def occurrences(run: Scope, sought: str) -> pd.DataFrame:
    """The `sentence`, `start` and `end` of each, whatever its case, pieces and normal form.

    It is `whole` unless it lies inside a longer word of a script that leaves spaces.
    """

    def search() -> pd.DataFrame:
        every = decoded(run, "sentences")["text"]
        plain = cached(run, "plain sentences", lambda: every.map(script.plain))
        holding = every[plain.str.contains("".join(script.plain(sought).split()[:1]), regex=False)]
        rows = [
            (number, start, end, script.is_seam(text, start), script.is_seam(text, end))
            for number, text in zip(holding.index, holding.tolist(), strict=True)
            for start, end in script.occurrences(text, sought)
        ]
        types = {"sentence": int, "start": int, "end": int, "opens": bool, "closes": bool}
        found, words = pd.DataFrame(rows, columns=list(types)).astype(types), run.table("words")
        for seam, edge in (("opens", "start"), ("closes", "end")):  # as a treebank's clitics are
            found[seam] |= np.isin(whole_words.places(found, edge), whole_words.places(words, edge))
        return found.assign(whole=found["opens"] & found["closes"]).drop(
            columns=["opens", "closes"]
        )

    return cached(run, ("occurrences", sought), search)


def pieces_in(run: Scope, sought: str) -> pd.DataFrame:
    """The pieces of a word's whole occurrences."""
    pieces, found = run.table("pieces"), occurrences(run, sought)
    found = found[found["whole"]]
    first = np.searchsorted(
        whole_words.places(pieces, "end"), whole_words.places(found, "start"), "right"
    )
    after = np.searchsorted(whole_words.places(pieces, "start"), whole_words.places(found, "end"))
    return pieces.iloc[
        sorted({at for a, b in zip(first, after, strict=True) for at in range(a, b)})
    ]


def with_text(run: Scope, pieces: pd.DataFrame) -> pd.DataFrame:
    """With each row's `text`. The rows of a protein also gain its `title`."""
    found = pieces.assign(text=pieces["sentence"].map(run.table("sentences")["text"]))
    return found if is_text(run) else found.assign(title=pieces["sentence"].map(titles(run)))


def spanned(rows: pd.DataFrame) -> pd.Series:
    """Each row's `text` from `start` to `end`."""
    spans = zip(rows["text"], rows["start"], rows["end"], strict=True)
    return pd.Series([text[start:end] for text, start, end in spans], rows.index, dtype="str")


def concordance(run: Scope, state: int, most: int = 8, piece: str | None = None) -> pd.DataFrame:
    """A state's typical tokens, and up to half as many borderline ones, in their `text`.

    The typical ones are best foretold by their word and their neighbours' states. A borderline
    one is among the worst, and its word more often takes another state.
    """
    pieces, own = run.table("pieces"), decoded(run)
    fit = cached(run.scope(), "typicality", lambda: paths.typicality(pieces))
    own = own[own["state"] == state]
    own = with_text(run, own.assign(fit=fit[own.index], word=counts.fold(own["piece"])))
    own = own[own["word"] == piece] if piece else own
    own = own.sort_values("fit", ascending=False, kind="stable").drop_duplicates("text")
    own["next"] = pieces["piece"].reindex(own.index + 1).array
    cut = max(most, len(own) * 2 // 3)

    def varied(rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """Each word has its turn before any has a second."""
        turn = rows.groupby("word").cumcount() + 9 * rows.groupby(["word", "next"]).cumcount()
        return rows.iloc[np.argsort(turn.to_numpy(), kind="stable")[:count]]

    typical = varied(own[:cut], most).assign(group="typical")
    words = names.folded(run.scope())
    share = words["count"] / words.groupby("piece")["count"].transform("sum")
    at_home = words.loc[(words["state"] == state) & (share >= 0.5), "piece"]
    strays = own[cut:][~own["word"][cut:].isin(at_home)]
    borderline = varied(strays[::-1], most // 2).assign(group="borderline")
    found = pd.concat([typical, borderline]).drop(columns=["word", "next"])
    found["word_start"], found["word_end"] = whole_words.bounds(found, _written_words(run))
    return found


def _written_words(run: Scope) -> pd.DataFrame:
    words, texts = run.table("words"), run.table("sentences")
    if not is_text(run):
        return words
    return cached(run.scope(), "written words", lambda: whole_words.as_written(words, texts))


def examples(run: Scope, path: list[int], most: int) -> pd.DataFrame:
    """Sentences that go through a path, each with other words, and its characters in each."""
    pieces = decoded(run)
    starts = paths.starts(pieces, path)
    found = pieces.iloc[starts].assign(end=pieces["end"].to_numpy()[starts + len(path) - 1])
    return varied_spans(with_text(run, found), most)


def varied_spans(found: pd.DataFrame, most: int) -> pd.DataFrame:
    """Of rows as for `spanned`, one for each of the commonest wordings before any has a second."""
    filling = spanned(found).str.lower()
    common = filling.groupby(filling).transform("size")
    order = pd.DataFrame({"turn": filling.groupby(filling).cumcount(), "rarity": -common})
    return found.loc[order.sort_values(["turn", "rarity"]).index[:most]]


def sharing(run: Scope, path: list[int], skip: int | None) -> pd.DataFrame:
    """The sentences that share the longest stretch of a path, and its characters in each."""
    pieces = run.table("pieces")
    found = paths.shared_stretches(pieces, path, _MOST_SHARING, skip)
    return with_text(run, found).assign(
        start=pieces["start"].to_numpy()[found["last"] - found["length"] + 1],
        end=pieces["end"].to_numpy()[found["last"]],
    )


def pieces_of(run: Scope, sentence: int | str) -> pd.DataFrame | None:
    """Of a corpus sentence by its number, or of a typed one once a job has decoded it."""
    if isinstance(sentence, str):
        side = finished(stored.path(run.folder, sentence))
        return side.table("pieces") if side else None
    pieces = run.table("pieces")
    first, after = np.searchsorted(pieces["sentence"].to_numpy(), [sentence, sentence + 1])
    return pieces.iloc[first:after]


def path_of(run: Scope, sentence: int | str) -> pd.DataFrame | None:
    """As `pieces_of`, with the `text` that they lie in."""
    if (pieces := pieces_of(run, sentence)) is None:
        return None
    if isinstance(sentence, str):
        return pieces.assign(text=stored.item(run.folder, sentence))
    return with_text(run, pieces)


def short(run: Scope) -> int:
    """The first sentence of a length that is easy to follow, or the nearest to that."""
    return int((decoded(run).groupby("sentence").size() - _EASY_LENGTH).abs().idxmin())


def typed_notes(run: Scope, text: str) -> list[str]:
    """What was cut from a typed sentence, or left out."""
    side = finished(stored.path(run.folder, text))
    return side.record.notes if side else []


def logo(run: Scope, state: int) -> pd.DataFrame:
    """A protein state's sequence logo: the `bits` of each `residue` at each `offset`."""
    if run.folder.has("logos"):  # in a copy that has no sequences
        table = run.table("logos")
        table = table[table["validation"] == run.validation]
        if table.empty:
            raise lacking(run, "logos of the validation proteins alone")
        own = table[table["state"] == state]
        return own.drop(columns=["state", "validation"]).reset_index(drop=True)
    return residues.logo(decoded(run), state)


def places(run: Scope, state: int) -> pd.DataFrame:
    """Each residue of the proteins that take a state most, with its first `tag`."""
    table = run.table("places") if run.folder.has("places") else along_chains(run)
    return residues.places(
        table[table["validation"]] if run.validation else table, state, _MOST_PROTEINS
    )


def along_chains(run: Scope) -> pd.DataFrame:
    """Each residue of every protein, with its place, `tag` and `state`."""
    whole = run.scope()
    return cached(
        whole,
        "along chains",
        lambda: residues.along_chains(decoded(whole), run.table("words"), run.table("sentences")),
    )
