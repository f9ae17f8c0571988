"""What a state's tokens are, in a reader's words: "verb", "place", "month", "word ending".

A trait comes from a tag, from a word's shape, or from a short list of words.
"""

import pandas as pd
from scipy import sparse

from layerscope.analysis.function_words import CLOSED_CLASSES
from layerscope.analysis.states.counts import PART, matching
from layerscope.script import EMOJI

ENDING, START = "word ending", "word start"
_BLANKS = "\u2423\u21b5\u240d\u21e5"  # how white space shows in a piece

# Universal and Penn parts of speech, entities and supersenses.
_BROAD_TAGS = {
    "noun": "NOUN NN NNS", "name": "PROPN NNP NNPS", "verb": "VERB", "auxiliary": "AUX",
    "adjective": "ADJ JJ JJR JJS", "adverb": "ADV", "pronoun": "PRON PRP", "determiner": "DET",
    "preposition": "ADP", "conjunction": "CCONJ CONJ SCONJ CC", "number": "NUM CD",
    "interjection": "INTJ UH", "punctuation": "PUNCT", "symbol": "SYM",
}  # fmt: skip
_NARROW_TAGS = {
    "plural noun": "NNS", "past-tense verb": "VBD", "past participle": "VBN", "-ing verb": "VBG",
    "bare verb": "VB", "-s verb": "VBZ", "modal": "MD", "comparative": "JJR RBR",
    "superlative": "JJS RBS", "possessive": "PRP$ POS WP$", "wh-word": "WP WRB",
    "relative pronoun": "WDT", "dummy subject": "EX", "verb particle": "RP",
    "web address": "ADD",
    "person": "PERSON PER n.person", "place": "GPE LOC n.location", "organisation": "ORG",
    "nationality or faith": "NORP", "time word": "DATE TIME n.time", "ordinal": "ORDINAL",
    "amount of money": "MONEY", "food": "n.food", "animal": "n.animal", "body part": "n.body",
    "artefact": "n.artifact", "group": "n.group", "verb of motion": "v.motion",
    "verb of saying": "v.communication", "verb of thinking": "v.cognition",
    "verb of feeling": "v.emotion",
}  # fmt: skip
_ROLE_TAGS = {"subject": "nsubj nsubjpass nsubj:pass", "object": "obj dobj pobj iobj"}
_NARROW_WORDS = {
    "month": "january february march april may june july august september october november "
    "december jan feb mar apr jun jul aug sep sept oct nov dec",
    "weekday": "monday tuesday wednesday thursday friday saturday sunday",
    "colour": "black white red green blue yellow brown grey gray orange pink purple",
    "modal": "can could may might must shall should will would",
}
_SHAPES = {
    "number": r"\d[\d.,]*", "year": r"(1[5-9]|20)\d\d", "letter": r"[\p{Cased_Letter}--[ai]]",
    "punctuation": rf"\p{{P}}+({PART})?", "emoji": rf"{EMOJI}.*",
    "symbol": rf"(?!{EMOJI}|[{_BLANKS}])\p{{P}}*\p{{S}}[\p{{P}}\p{{S}}]*",
    "white space": rf"[{_BLANKS}\s]+", "contraction": r"'\w+|re|ve|ll",
    ENDING: r"-[\w--\p{Ideographic}].*",  # an ideograph has a meaning wherever it stands
}  # fmt: skip
_MASSES = ("punctuation", "white space")
_RESIDUES = {
    "hydrophobic residue": "a v i l m f w c", "aromatic residue": "f w y h",
    "acidic residue": "d e", "basic residue": "k r h", "charged residue": "d e k r",
    "polar residue": "s t n q", "small residue": "g a s",
}  # fmt: skip
_PLURALS = {
    "auxiliary": "auxiliaries", "person": "people", "emoji": "emoji",
    "web address": "web addresses", "nationality or faith": "nationalities and faiths",
}  # fmt: skip

ROLES = frozenset(_ROLE_TAGS)
NARROW = frozenset({*_NARROW_TAGS, *_NARROW_WORDS, "year"})
FORMS = frozenset(  # those that a word has by its spelling, whatever its use
    {*_SHAPES, "plural noun", "-ing verb", "-s verb", "comparative", "superlative", *_RESIDUES}
)
_WORDED = {
    *_BROAD_TAGS,
    *NARROW,
    *ROLES,
    *CLOSED_CLASSES,
    *_SHAPES,
    *_RESIDUES,
    START,
    "adposition",
}


def plural(trait: str) -> str:
    if trait not in _WORDED or trait in _MASSES:
        return trait
    head, of, rest = trait.partition(" of ")
    return _PLURALS.get(trait, f"{head}s{of}{rest}")


def singular(trait: str) -> str:
    if trait not in _WORDED or trait in _MASSES:
        return trait
    return f"{'an' if trait.lstrip('-')[0] in 'aeiou' or trait == '-s verb' else 'a'} {trait}"


def least_share(trait: str) -> float:
    """Of a class's tokens, for a trait to head its name. A precise claim needs more, and a word
    list less, since it misses variants."""
    if trait in _NARROW_WORDS or trait == "year":
        return 0.5
    return 0.8 if trait in NARROW or trait in _RESIDUES else 0.6


def belies(pieces: pd.Series, headings: pd.Series) -> pd.Series:
    """Whether each piece is missing from the word list that its heading names, if it names one."""
    lists = _NARROW_WORDS | _RESIDUES
    listed = pd.MultiIndex.from_frame(_members(lists, "piece"))
    return headings.isin(lists) & ~pd.MultiIndex.from_arrays([headings, pieces]).isin(listed)


def continues(pieces: pd.Series) -> pd.Series:
    """Whether each piece goes on with a word, as -ing does, or with a character."""
    return matching(pieces, r"-\w.*|.+\u27e8(?!1/)\d+/\d+\u27e9")


def _members(groups: dict[str, str], column: str) -> pd.DataFrame:
    rows = [(trait, each) for trait, members in groups.items() for each in members.split()]
    return pd.DataFrame(rows, columns=["trait", column], dtype="str")


def _of_words(
    words: pd.DataFrame, is_text: bool, is_english: bool, is_tagged: bool
) -> pd.DataFrame:
    if not is_text:
        return words.merge(_members(_RESIDUES, "piece"))
    lists = _NARROW_WORDS if is_tagged else _NARROW_WORDS | CLOSED_CLASSES
    shaped = [
        words[matching(words["piece"], pattern)].assign(trait=trait)
        for trait, pattern in _SHAPES.items()
        if is_english or trait != "contraction"
    ]
    return pd.concat([words.merge(_members(lists if is_english else {}, "piece")), *shaped])


def _of_tags(tags: pd.DataFrame, is_text: bool) -> pd.DataFrame:
    """A tag set that is unknown here speaks for itself, as in "H (ss3)"."""
    totals = tags.groupby(["tagset", "state"])["count"].transform("sum")
    tags = tags.assign(share=tags["count"] / (totals + 1))  # one or two words prove little
    tags = tags[tags["tag"] != ""]
    bare = tags.assign(tag=tags["tag"].str.replace(r"^[BI]-", "", regex=True))
    known = bare.merge(_members(_BROAD_TAGS | _NARROW_TAGS | _ROLE_TAGS if is_text else {}, "tag"))
    others = tags[~tags["tagset"].isin(known["tagset"].unique())]
    others = others.assign(trait=others["tag"] + " (" + others["tagset"] + ")")
    return pd.concat([known, others]).groupby(["state", "trait", "tagset"])["share"].sum()


def trait_shares(
    words: pd.DataFrame,
    sizes: pd.Series,
    steps: sparse.csr_array,
    tags: pd.DataFrame,
    is_text: bool,
    is_english: bool = True,
) -> pd.DataFrame:
    """The share of each state's tokens with each trait: [states, traits].

    `words` is a folded `state_words`, `sizes` counts each state, `steps` is P(next state | state)
    and `tags` is a `state_tags`.
    """
    tagged = _of_tags(tags, is_text).reset_index()
    counted = _of_words(words, is_text, is_english, tagged["trait"].eq("noun").any())
    worded = counted.groupby(["state", "trait"])["count"].sum().reset_index()
    worded["share"] = worded["count"] / worded["state"].map(sizes)
    best = pd.concat([tagged, worded]).groupby(["state", "trait"])["share"].max()
    shares = best.unstack(fill_value=0.0).reindex(sizes.index, fill_value=0.0).astype(float)
    # Endings are rare pieces, most of which a slim copy does not list. Those listed stand for all.
    listed = words.groupby("state")["count"].sum()
    shares[ENDING] = (shares.get(ENDING, 0.0) * sizes / listed).fillna(0.0)
    shares[START] = (steps @ shares[ENDING].to_numpy()) * (1 - shares[ENDING])
    # In other languages it may follow its noun.
    return shares if is_english else shares.rename(columns={"preposition": "adposition"})
