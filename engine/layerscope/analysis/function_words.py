"""Function words: by part of speech where there are tags, else by a closed-class list."""

import pandas as pd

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


def is_function(words: pd.DataFrame, listed: frozenset[str] | None = None) -> pd.Series:
    """For a table of lower-cased `word`s. A user's own list overrides the tags."""
    forms = words["word"].str.replace("\u2019", "'")
    stems = forms.str.replace(r"(?<=\w)(n't|'s|'re|'ve|'ll|'d|'m)$", "", regex=True)
    known = ENGLISH if listed is None else listed
    has_letter = forms.map(lambda form: any(map(str.isalnum, form))).astype(bool)
    by_list = forms.isin(known) | stems.isin(known) | ~has_letter
    if listed is not None or "tag:upos" not in words:
        return by_list
    tags = words["tag:upos"]
    return tags.isin(FUNCTION_TAGS).where(tags.fillna("") != "", by_list)
