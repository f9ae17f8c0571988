"""Function words: by part of speech where there are tags, else by a list for the language."""

import pandas as pd
import stop_words

from layerscope import script

FUNCTION_TAGS = ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ", "PUNCT")

CLOSED_CLASSES = {
    "determiner": "a an the this that these those each every either neither some any no all both "
    "another",
    "pronoun": "i me my mine myself you your yours yourself yourselves he him his himself she her "
    "hers herself it its itself we us our ours ourselves they them their theirs themselves there "
    "who whom whose which what whoever whatever whichever someone somebody something anyone "
    "anybody anything everyone everybody everything nobody nothing none",
    "preposition": "aboard about above across after against along amid among amongst around as at "
    "before behind below beneath beside besides between beyond by despite down during except for "
    "from in inside into near of off on onto out outside over per since than through throughout "
    "till to toward towards under underneath unlike until unto up upon versus via with within "
    "without",
    "conjunction": "and or but nor although because if lest though unless whereas whether while",
    "auxiliary": "am is are was were be been being have has had having do does did can cannot "
    "could may might must ought shall should will would",
    "negation": "not n't",
    "contraction": "'s 're 've 'll 'd 'm ca wo can't won't shan't ain't",
}
ENGLISH = frozenset(" ".join(CLOSED_CLASSES.values()).split())
_OF_ENGLISH = 0.25  # English prose has about 0.5 of its words in the list, German and French 0.05
_LONGEST_LIST = 1000  # a longer list of stop words is full of content words
_TAGGED = 0.9  # of the words, for tags to do without a list


def _are_listed(words: pd.Series, listed: frozenset[str]) -> pd.Series:
    forms = words.str.replace("\u2019", "'")
    stems = forms.str.replace(r"(?<=\w)(n't|'s|'re|'ve|'ll|'d|'m)$", "", regex=True)
    return forms.isin(listed) | stems.isin(listed)


def is_english(words: pd.DataFrame, language: str | None) -> bool:
    """As the user says, or else as the table's `word`s show."""
    if language:
        return language == "en"
    sizes = words["word"].value_counts()
    sizes = sizes[[any(map(str.isalpha, word)) for word in sizes.index]]
    return bool(
        sizes[_are_listed(sizes.index.to_series(), ENGLISH)].sum() > _OF_ENGLISH * sizes.sum()
    )


def of_language(words: pd.DataFrame, language: str | None) -> frozenset[str] | None:
    if is_english(words, language):
        return ENGLISH
    if language not in stop_words.LANGUAGE_MAPPING:
        return None
    listed = frozenset(script.composed(w).lower() for w in stop_words.get_stop_words(language))
    return listed if len(listed) <= _LONGEST_LIST else None


def is_function(
    words: pd.DataFrame, own: frozenset[str] | None = None, language: str | None = None
) -> pd.Series | None:
    """For a table of lower-cased `word`s; None if nothing tells. A user's own list overrides the
    tags."""
    has_tags = own is None and "tag:upos" in words
    tags = words["tag:upos"].fillna("") if has_tags else pd.Series("", words.index)
    listed = of_language(words, language) if own is None else own
    if listed is None and (tags != "").mean() < _TAGGED:
        return None
    is_mark = ~words["word"].map(script.is_wordlike).astype(bool)
    by_list = _are_listed(words["word"], listed or frozenset()) | is_mark
    return tags.isin(FUNCTION_TAGS).where(tags != "", by_list)
