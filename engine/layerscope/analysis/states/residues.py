"""The residues around a protein state, and its places along the chains."""

import numpy as np
import pandas as pd

from layerscope.analysis.states.counts import first_tags

FLANK = 7


def logo(pieces: pd.DataFrame, state: int) -> pd.DataFrame:
    """Each `residue`'s `count`, `share` and `bits` at each `offset` from the state's tokens.

    A column's bits are its relative entropy to the residues of all proteins, less what a sample of
    its size shows by chance, (K - 1) / (2 n ln 2). They are divided among the residues by share.
    """
    usual = pieces["piece"].value_counts(normalize=True)
    own = pieces.loc[pieces["state"] == state, ["sentence", "start"]]
    around = own.merge(pd.DataFrame({"offset": range(-FLANK, FLANK + 1)}), how="cross")
    around = around.assign(start=around["start"] + around["offset"]).merge(pieces)
    table = around.groupby(["offset", "piece"]).size().rename("count").reset_index()
    size = table.groupby("offset")["count"].transform("sum")
    share = table["count"] / size
    entropy = (share * np.log2(share / table["piece"].map(usual))).groupby(table["offset"])
    bits = entropy.transform("sum") - (len(usual) - 1) / (2 * np.log(2) * size)
    table = table.assign(share=share, bits=share * bits.clip(lower=0))
    table = table.rename(columns={"piece": "residue"})
    return table.sort_values(["offset", "count"], ignore_index=True)


def along_chains(pieces: pd.DataFrame, words: pd.DataFrame, chains: pd.DataFrame) -> pd.DataFrame:
    """Each residue with its place and first `tag`. `chains` has an `id` and a `description`."""
    tags = first_tags(words).reindex(pieces.index)
    return pieces[["sentence", "validation", "state"]].assign(
        protein=pieces["sentence"].map(chains["id"]),
        description=pieces["sentence"].map(chains["description"]),
        position=pieces["start"] + 1,
        residue=pieces["piece"],
        tag=tags.iloc[:, 0].fillna("") if tags.columns.size else "",
    )


def places(residues: pd.DataFrame, state: int, most: int) -> pd.DataFrame:
    """Of `along_chains`, the proteins that take a state most, and which residues are `in_state`."""
    chosen = residues.loc[residues["state"] == state, "sentence"].value_counts().index[:most]
    own = residues[residues["sentence"].isin(chosen)]
    own = own.iloc[np.argsort(chosen.get_indexer(own["sentence"]), kind="stable")]
    return own.assign(in_state=own["state"] == state).drop(
        columns=["sentence", "validation", "state"]
    )
