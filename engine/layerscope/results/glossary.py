"""One sentence for each term that the pages use."""

import re
from collections.abc import Iterator

TERMS = {
    # Layer vectors
    "tap": "The place in each block where vectors are read: after its first normalisation (norm), "
    "or at its input (output).",
    "pooling": "How an item's token vectors become one vector: their mean, the leading token's "
    "(cls) or the last token's.",
    "relative depth": "The layer's number over the number of blocks, so that models of any depth "
    "run from 0 to 1.",
    "control": "The same analysis with the structure taken away, such as untrained weights or "
    "shuffled words, to show what arises without it.",
    # Dimension
    "ID": "Intrinsic dimension: how many directions the items vary in locally, however wide "
    "their vectors are.",
    "TwoNN": "Estimates the ID from the ratio of each item's distances to its second and its "
    "first nearest neighbour.",
    "Gride": "Estimates the ID from neighbours n and 2n, so it sees larger distances than TwoNN "
    "and near-copies move it less.",
    "drift": "How much the ID changes when it is estimated on halves, quarters and eighths of "
    "the items; it is not a sampling error.",
    "near-copy": "An item far closer to another than chance allows, such as a text with other "
    "punctuation; a few would pull TwoNN down, so by default each group counts once.",
    "peak": "The layer with the highest ID among those that stand clearly above the start and "
    "what follows.",
    "plateau": "The stretch of layers after the peak where the ID stays near its lowest value.",
    "ascent": "The layers after the plateau, where the ID rises again.",
    # Neighbours
    "k": "How many nearest neighbours of each item are compared.",
    "overlap": "The mean share of an item's k nearest neighbours that carry its label, or that "
    "are also its neighbours in another layer.",
    "chance": "The value that neighbours drawn at random would give.",
    "1-NN accuracy": "The share of items whose nearest neighbour has their label.",
    "suggested layer": "The layer whose neighbours agree best with the labels, if that is above "
    "chance; without labels, the lowest ID after the peak.",
    "CKA": "Centred kernel alignment: 1 when two layers arrange the items alike up to rotation "
    "and scale, and near 0 when they share nothing.",
    "imbalance": "Near 0 when an item's nearest neighbour in one layer is also near it in the "
    "other, and 1 when the first layer says nothing of the second.",
    "PCA": "A flat map along the two directions in which the items vary most.",
    "t-SNE": "A map that keeps near neighbours together; the sizes of its clusters and the gaps "
    "between them mean little.",
    "UMAP": "A map drawn from the graph of nearest neighbours; long distances on it mean little.",
    "real group": "A set of items that holds most of its members' neighbours, and is found again "
    "when a fifth of the items is left out.",
    "doubt": "The share of an item's neighbours in the commonest other class, less the share in "
    "its own.",
    "neighbours kept": "The share of an item's 10 nearest neighbours that it has in both runs.",
    # States
    "state": "A vector learnt without tags that stands for the tokens nearest to it in context.",
    "piece": "A word, or a part of one, as the model's tokenizer cuts it.",
    "active state": "A state that at least one validation word takes.",
    "function word": "A word that serves grammar more than meaning, such as 'the', 'of' or 'is', "
    "or punctuation.",
    "alignment": "A state aligns with a tag when nearly all of its words (90% by default) carry "
    "that tag.",
    "coverage": "The share of words that lie in aligned states.",
    "accuracy": "Of held-out words with a tag, the share whose tag is their state's commonest.",
    "k-means baseline": "The same score for plain k-means clusters of the same vectors, to show "
    "what training adds.",
    "word baseline": "The score from giving each word its own commonest tag, with no context.",
    "catch-all": "A state of over 50 different pieces, none above 5% of its tokens.",
    "steering": "How often a token that is given another state's mean makes the model predict "
    "most like that state.",
    "loss recovered": "How much of its skill at the next token a model keeps when each vector is "
    "replaced by its state's mean: 0 as with one mean for all, 1 as with the vectors themselves.",
    "npmi": "Normalised pointwise mutual information: 0 when one state follows another as often "
    "as by chance, and 1 when they occur only together.",
    "kind of state": "A state is one word, a use of a word that has other states too, a class of "
    "several words, or mixed: over 50 different pieces, none above 5%.",
    "reading score": "How well a state reads, from 0 to 1: high for a class of whole words "
    "that belong to it, and for a use with a context of its own.",
    "construction": "States that follow one another far more often than by chance, with at least "
    "three different fillings and not inside one word.",
    "fillings": "How many different sequences of words go through the same states.",
    "recurrence": "How much of a state comes back with other seeds: its Jaccard index with its "
    "best partner, in the seed where that is lowest. From 0.5 it recurs.",
    "kept": "The share of tokens that go to the commonest successor of their state at the layer "
    "before.",
    "tag overlap": "The share of a word's nearest neighbours, among other words, that carry its "
    "tag.",
    "line": "A state followed from layer to layer, for as long as each step keeps two thirds of "
    "the tokens of both states.",
    "split": "A word splits when its occurrences spread over more states than at the first layer; "
    "one bit is a split into two halves.",
    "merge": "Two words merge when they come to share the states in which they began apart.",
    "backbone": "The transitions that take an unusually large share of a state's traffic.",
    "role": "A group of states that have the same states before and after them.",
    "bits": "How much one token's state or role tells about the next one's: their mutual "
    "information. One bit halves the possibilities.",
    "words alone": "What is left when the states are shuffled among the tokens of each piece, so "
    "that context has no say.",
    "kappa": "How strongly a token is drawn to the state most like its vector.",
    "gamma": "How strongly neighbouring tokens are drawn to states that are alike.",
    "beta": "The reward in training for keeping several states possible for a token.",
}

_BY_NAME = {term.casefold(): sentence for term, sentence in TERMS.items() if term != "ID"}
_BY_NAME["intrinsic dimension"] = TERMS["ID"]
_EVERYDAY = {"kept", "line", "split", "merge", "k"}  # in a sentence, these seldom are the term
_NAMES = sorted({*TERMS, "intrinsic dimension"} - _EVERYDAY, key=len, reverse=True)
_AS_WRITTEN = "|".join(map(re.escape, _NAMES))
_OPENING = "|".join(re.escape(name[0].upper() + name[1:]) for name in _NAMES)
# Neither in quotes nor in a proper name, which are the user's words.
_TERM = re.compile(rf"(?<![\w'“-])((?:{_AS_WRITTEN}|(?:^|(?<=\. ))(?:{_OPENING}))s?)(?![\w-])")


def meaning(name: str) -> str | None:
    """Of a term, or of a column named after one. A column `id` names items, and is no term."""
    return TERMS.get(name) or _BY_NAME.get(name.replace("_", " ").casefold())


def explained(text: str) -> Iterator[tuple[str, str | None]]:
    """The text in stretches. The first use of each term comes with its sentence."""
    seen = set()
    for at, stretch in enumerate(_TERM.split(text)):
        sentence = (meaning(stretch) or meaning(stretch[:-1])) if at % 2 else None
        yield stretch, None if sentence in seen else sentence
        seen.add(sentence)
