"""Vectors under other names and in other containers than those of the shared cases."""

import gzip
import json
import shutil
import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

from layerscope import InputError
from layerscope.data import limits
from layerscope.options import ReadOptions
from layerscope.pipelines.inputs.vectors import given_vectors

X = np.random.default_rng(0).normal(size=(3, 24, 5)).astype("f4")
IDS = [f"P{n * 7 % 24}x" for n in range(24)]


def load(source, items=None, **options):
    return given_vectors(source, items, ReadOptions(**options))


def stack(found):
    """[layers, items, width], in the order of IDS where there are ids."""
    vectors, dataset = found.vectors, found.dataset
    rows = [dataset.ids.index(id) for id in IDS] if dataset.has_ids else slice(None)
    return np.stack([vectors.layer(place)[rows] for place in range(len(vectors.numbers))])


def write(path, arrays):
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.update(arrays)
    elif path.suffix == ".safetensors":
        save_file({name: np.ascontiguousarray(x) for name, x in arrays.items()}, path)
    elif path.suffix == ".pt":
        torch.save({name: torch.tensor(x) for name, x in arrays.items()}, path)
    elif path.suffix == ".npz":
        np.savez_compressed(path, **arrays)
    else:
        for name, x in arrays.items():
            (file := path.with_suffix("") / f"{name}.npy").parent.mkdir(parents=True, exist_ok=True)
            np.save(file, np.asfortranarray(x))
        if path.suffix:
            shutil.make_archive(path.with_suffix(""), path.suffix[1:], path.with_suffix(""))
    return path


@pytest.mark.parametrize(
    ("names", "numbers"),
    [
        (["h.2", "h.10", "h.11"], [2, 10, 11]),
        (["layer-1", "layer-2", "layer-10"], [1, 2, 10]),
        (["-10", "-2", "-1"], [-10, -2, -1]),
        (["L_neg3", "L_neg2", "L_neg1"], [-3, -2, -1]),
        (["esm2_t6.9.ln1", "esm2_t6.10.ln1", "esm2_t6.20.ln1"], [9, 10, 20]),
        (["wte", "block1", "final_norm"], [0, 1, 2]),
        (["hook_embed", "blocks.0.resid", "blocks.1.resid"], [-1, 0, 1]),
    ],
)
def test_layers_follow_their_names(names, numbers):
    found = load(dict(reversed(list(zip(names, X, strict=True)))))
    assert found.vectors.numbers == numbers
    assert np.array_equal(stack(found), X)


def test_names_without_numbers_have_no_order():
    arrays = dict(zip(["early", "middle", "late"], X, strict=True))
    with pytest.raises(InputError, match="--keys"):
        load(arrays)
    assert np.array_equal(stack(load(arrays, keys="early,middle,late")), X)


PAIRS = [(n, row, id) for n in range(3) for row, id in enumerate(IDS)]
LAYOUTS = {
    "by layer": ({f"layer{n}": X[n] for n in range(3)}, None),
    "width first": ({"x": X.transpose(2, 1, 0)}, "width,items,layers"),
    "item, then layer": ({f"{id}/layer{n}": X[n, row] for n, row, id in PAIRS}, None),
    "layer, then item": ({f"layer{n}/{id}": X[n, row] for n, row, id in PAIRS}, None),
    "layers of an item": ({id: X[:, row] for row, id in enumerate(IDS)}, "layers,width"),
    "tokens": ({f"{id}/{n}": X[n, [row] * (2 + row)] for n, row, id in PAIRS}, None),
}


@pytest.mark.parametrize("suffix", [".npz", ".h5", ".safetensors", ".pt", "", ".zip", ".tar"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_in_every_container(tmp_path, suffix, layout):
    arrays, axes = LAYOUTS[layout]
    found = load(write(tmp_path / f"x{suffix}", arrays), axes=axes)
    np.testing.assert_allclose(stack(found), X, 1e-6)
    rows = np.array([1, 2, 9, 23])
    assert np.array_equal(found.vectors.layer(2, rows), found.vectors.layer(2)[rows])


@given(st.permutations(range(4)), st.integers(1, 4), st.integers(1, 4))
@settings(max_examples=40)
def test_any_order_of_axes(order, layers, tokens):
    x = np.random.default_rng(0).normal(size=(layers, 6, tokens, 3))
    axes = ",".join(["layers", "items", "tokens", "width"][axis] for axis in order)
    np.testing.assert_allclose(stack(load(x.transpose(order), axes=axes)), x.mean(2))


def test_more_layers_than_items():
    x = np.random.default_rng(0).normal(size=(200, 100, 16))
    with pytest.raises(InputError, match=r"200 layers.*100 items.*200 items.*100 layers"):
        load(x)
    assert np.array_equal(stack(load(x, axes="layers,items,width")), x)


REAL = np.arange(4) <= np.arange(24)[:, None] % 4  # [items, tokens]
PADDED = np.where(REAL[..., None], X[0][:, None], np.nan)


def test_padding_is_left_out_of_the_mean():
    found = load({"last_hidden_state": PADDED, "pad_mask": ~REAL, "attention_mask": REAL * 1})
    np.testing.assert_allclose(stack(found), X[:1], 1e-6)


@pytest.mark.parametrize("options", [{}, {"axes": "items,tokens,width", "keys": "hidden"}])
@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("padding_mask", ~REAL),
        ("special_tokens_mask", ~REAL * 1),
        ("mask_of_padding", ~REAL * 1.0),
        ("attention_mask", ~REAL * -1e9),  # to be added to the scores
        ("attention_mask", REAL[..., None]),
    ],
)
def test_no_other_mask_is_assumed(name, mask, options):
    with pytest.raises(InputError, match=f"'{name}'.*'attention_mask'"):
        load({"hidden": PADDED, name: mask}, **options)


TOKENS = np.random.default_rng(0).normal(size=(60, 12, 16))


@pytest.mark.parametrize(
    ("file", "arrays"),
    [
        ("x.npz", {"last_hidden_state": TOKENS}),
        ("x.npz", {"layer_6": TOKENS}),
        ("x.npz", {"acts": TOKENS, "input_ids": np.ones((60, 12), int)}),
        ("token_embeddings.npy", None),
    ],
)
def test_the_tokens_of_one_layer_are_not_read_as_layers(tmp_path, file, arrays):
    path = tmp_path / file
    write(path, arrays) if arrays else np.save(path, TOKENS)
    with pytest.raises(InputError, match=r"items,tokens,width.*items,layers,width"):
        load(path)
    np.testing.assert_allclose(stack(load(path, axes="items,tokens,width")), [TOKENS.mean(1)])


def test_a_stack_takes_the_numbers_saved_beside_it():
    found = load({"acts": X, "layers": [4, 8, 12]})
    assert (found.vectors.numbers, found.vectors.items) == ([4, 8, 12], 24)
    assert load({"layer_33_mean": X[0]}).vectors.numbers == [33]


def test_keys_choose_among_stacks():
    both = {f"{kind}_{n}": X[n] * k for n in range(3) for k, kind in enumerate(["attn", "mlp"])}
    with pytest.raises(InputError, match=r"--keys.*'mlp_\*'"):
        load(both)
    assert np.array_equal(stack(load(both, keys="mlp_*")), X)
    assert np.array_equal(stack(load(both, keys="mlp_1,attn_1")), [X[1], X[1] * 0])


@pytest.mark.parametrize("name", ["variant_{}", "seq{}/hidden", "Q{}_layer33", "hidden/prompt_{}"])
def test_numbered_items_of_one_length_are_not_layers(name):
    with pytest.raises(InputError, match="mean pooling"):
        load({name.format(n * (1 + 6 * ("Q" in name))): np.ones((50, 4)) for n in range(30)})


def frame(vectors):
    return pd.DataFrame({"id": IDS, "label": list("ab" * 12), "emb": list(vectors)})


WIDE = pd.DataFrame(X[0]).add_prefix("dim_").assign(id=IDS, fold2=1)
TABLES = {
    "t.feather": lambda path: frame(X[0]).to_feather(path),
    "t.parquet.gz": lambda path: path.write_bytes(gzip.compress(frame(X[0]).to_parquet())),
    "t.jsonl": lambda path: frame(X[0]).to_json(path, orient="records", lines=True),
    "lists.csv": lambda path: frame(map(json.dumps, X[0].tolist())).to_csv(path, index=False),
    "printed.csv": lambda path: frame(X[0]).to_csv(path, index=False),
    "wide.csv": lambda path: WIDE.to_csv(path, index=False),
    "wide.parquet": lambda path: WIDE.to_parquet(path),
    "pandas.csv": lambda path: pd.DataFrame(X[0]).to_csv(path),
    "savetxt.txt": lambda path: np.savetxt(path, X[0]),
    "coded.csv": lambda path: pd.DataFrame(X[0]).assign(y=1).to_csv(path, header=False),
}


@pytest.mark.parametrize("name", TABLES)
def test_vectors_in_tables(tmp_path, name):
    TABLES[name](tmp_path / name)
    np.testing.assert_allclose(stack(load(tmp_path / name)), X[:1], atol=1e-6)


def test_columns_of_layers_and_of_stacks(tmp_path):
    pd.DataFrame({f"layer_{n}": list(X[n]) for n in (2, 0, 1)}).to_parquet(tmp_path / "a.parquet")
    frame(X.transpose(1, 0, 2).tolist()).to_parquet(tmp_path / "b.parquet")
    assert all(np.allclose(stack(load(tmp_path / f"{n}.parquet")), X) for n in "ab")
    assert np.array_equal(stack(load(frame(X[0]))), X[:1])


@pytest.mark.parametrize("odd", [None, [1.5]])
def test_an_uneven_column_is_refused_by_row(tmp_path, odd):
    frame([*X[0, :7].tolist(), odd, *X[0, 8:].tolist()]).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match=r"Row 7 .*'emb'"):
        stack(load(tmp_path / "t.parquet"))


def test_vectors_by_id_never_join_by_row():
    by_id = dict(zip(IDS, X[0], strict=True))
    with pytest.raises(InputError, match="--id-column"):
        load(by_id, pd.DataFrame({"label": list("ab" * 12)}))
    with pytest.raises(InputError, match="No id of the items"):
        load(by_id, pd.DataFrame({"id": range(24), "label": "a"}))
    dataset = load(
        by_id, pd.DataFrame({"protein": [*IDS[1:], "new"], "label": [*IDS[1:], "x"]})
    ).dataset
    assert dataset.columns["label"] == [None if id == IDS[0] else id for id in dataset.ids]
    assert sum("1 vector" in note or "no vector for 1" in note for note in dataset.notes) == 2


def test_hdf5_stays_in_its_file(tmp_path):
    other = write(tmp_path / "other.h5", {"x": X[1]})
    X[2].tofile(tmp_path / "raw")
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["layer0"], file["label"] = X[0], [id[:2] for id in IDS]
        file["layer1"], file["layer4"] = h5py.ExternalLink(other, "x"), h5py.SoftLink("/layer1")
        file.create_dataset("layer2", (24, 5), "f4", external=[(tmp_path / "raw", 0, X[2].nbytes)])
        virtual = h5py.VirtualLayout((24, 5), "f4")
        virtual[:] = h5py.VirtualSource(other, "x", (24, 5))
        file.create_virtual_dataset("layer3", virtual)
        file["loop"] = file["/"]
    found = load(tmp_path / "x.h5")
    assert np.array_equal(stack(found), X[:1])
    assert "4 links" in found.dataset.notes[0]
    assert found.dataset.columns == {"label": [id[:2] for id in IDS]}


@pytest.mark.parametrize(
    ("name", "shape"),
    [("x", (10**6, 10**6)), ("x", (limits.ITEMS + 1, 2)), ("a/" * 70 + "x", (30, 2))],
)
def test_hdf5_limits(tmp_path, name, shape):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset(name, shape, "f4", chunks=True)
    with pytest.raises(InputError, match="limit"):
        load(tmp_path / "x.h5")


class Opens:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_nothing_is_unpickled(tmp_path):
    trap = Opens(tmp_path / "ran")
    torch.save({"x": trap}, tmp_path / "x.pt")
    pd.to_pickle(trap, tmp_path / "x.pkl")
    np.save(tmp_path / "x.npy", np.array([trap] * 24))
    for name in ("x.pt", "x.pkl", "x.npy"):
        for arguments in ([tmp_path / name], [X, tmp_path / name]):
            with pytest.raises(InputError, match="could run code"):
                load(*arguments)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", [".npz", ".h5", ".safetensors", ".pt"])
def test_a_cut_file_is_not_called_a_pickle(tmp_path, suffix):
    path = write(tmp_path / f"x{suffix}", {"x": X})
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=r"Cannot read x.* again"):
        stack(load(path))


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".h5", ".safetensors"])
def test_some_rows_are_read_without_the_rest(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "TEXT_BYTES", 1 << 20)  # above which an .npz is mapped
    x, path = np.random.default_rng(0).random((2, 2000, 500), "f4"), tmp_path / f"x{suffix}"
    {".npy": np.save, ".npz": np.savez}.get(suffix, lambda p, x: write(p, {"x": x}))(path, x)
    vectors = load(path).vectors
    tracemalloc.start()
    some = vectors.layer(1, np.arange(0, 2000, 100))
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert np.array_equal(some, x[1, ::100]) and peak < x[1].nbytes / 10
