"""What the word lists of a set of states are like."""

import pandas as pd

ONE_WORD = 0.8  # of a state's tokens, or more, are one piece
CATCH_ALL_PIECES, CATCH_ALL_SHARE = 50, 0.05  # over so many pieces, and none above this share


def word_lists(counts: pd.DataFrame) -> dict[str, float]:
    """`one_word`, a share of the occupied states, and `catch_all`, a share of the tokens.

    `counts` has the columns `state`, `piece` and `count`. Case is ignored.
    """
    folded = counts.groupby(["state", counts["piece"].str.lower()])["count"].sum()
    each = folded[folded > 0].groupby("state").agg(["sum", "max", "size"])
    top = each["max"] / each["sum"]
    is_bin = (each["size"] > CATCH_ALL_PIECES) & (top <= CATCH_ALL_SHARE)
    return {
        "one_word": float((top >= ONE_WORD).mean()),
        "catch_all": float(each.loc[is_bin, "sum"].sum() / each["sum"].sum()),
    }
