"""The places of a real ESM-2 run, against the files that it read."""

import gzip

import pytest
from Bio import SeqIO

import layerscope as ls

PROTEINS = 12


@pytest.mark.parametrize("limit", [None, 10])
def test_each_residue_has_its_own_protein_position_and_tag(shared, tmp_path, limit):
    read = {}
    for name in ("cb513", "cb513.ss3"):
        with gzip.open(shared / f"data/secondary-structure/{name}.fa.gz", "rt") as file:
            short = [each for each in SeqIO.parse(file, "fasta") if len(each) < 50][:PROTEINS]
        SeqIO.write(short, tmp_path / f"{name}.fa", "fasta")
        read[name] = {each.id: str(each.seq) for each in short}
    small = {"layer": 3, "states": 6, "epochs": 1, "limit": limit}
    tags = [f"ss3={tmp_path / 'cb513.ss3.fa'}"]
    run = ls.induce_states("esm2-8m", tmp_path / "cb513.fa", tags_from=tags, **small)

    seen = set()
    for state, count in run.states()[["state", "count"]].to_numpy():
        places = run.places(state)
        assert places["in_state"].sum() == count
        for protein, own in places.groupby("protein"):
            assert own["position"].tolist() == list(range(1, len(own) + 1))
            assert "".join(own["residue"]) == read["cb513"][protein]
            assert "".join(own["tag"]) == read["cb513.ss3"][protein]
            seen.add(protein)
    assert len(seen) == (limit or PROTEINS)
