"""Runs of every kind, made from inputs with a marker wherever a user's text or path can enter.

Release 8bcaeaf ran `compute` too, for `tests/release/8bcaeaf.tar.xz`.
"""

import numpy as np
import pandas as pd

import layerscope as ls
from tests.support import corpus, tiny_models

MARKER = "zqx"
REPEATED = "zqxthrice\u0436 zqxagain\u0436 ."  # an unknown letter keeps a word in one piece
SMALL = {"epochs": 1, "states": 6}


def sentences(count, seed=0):
    own = [f"zqx{seed}w{n}\u0436 {text}" for n, text in enumerate(corpus.sentences(count, seed))]
    return own + [REPEATED] * 4


def write_inputs(folder):
    tiny_models.build("bert", folder / "bert")
    tiny_models.build("vit", folder / "vit")
    texts = sentences(44)
    texts[0] += " zqxgarbled\u00c3\u00a9"
    rows = range(len(texts))
    table = {
        "id": [f"zqxid{n}" for n in rows],
        "text": texts,
        "label": [("cat", "dog")[n % 2] for n in rows],
        "site": [f"site{n % 5}" for n in rows],
        "weight": [n * 0.37 for n in rows],
        "email": [f"zqx{n % 3}@example.org" for n in rows],
        "zqxcolumn": [f"kind{n % 4}" for n in rows],
    }
    pd.DataFrame(table).to_csv(folder / "toy.csv", index=False)
    side = {"id": table["id"], "file": [f"zqxfile{n % 2}.txt" for n in rows]}
    pd.DataFrame(side).to_csv(folder / "more.csv", index=False)
    np.save(folder / "x.npy", np.random.default_rng(0).normal(size=(3, len(texts), 4)))

    for seed, name in enumerate(["toy.conllu", "more.conllu"]):
        blocks = corpus.write_conllu(folder / name, 40, seed).read_text().strip().split("\n\n")
        word = "{}\t{}\t_\tX\tx\t_\t0\tdep\t_\t_".format
        last = (word(b.count("\n") + 2, f"zqx{seed}c{n}\u0436") for n, b in enumerate(blocks))
        blocks = list(map("\n".join, zip(blocks, last, strict=True)))
        blocks += ["\n".join(word(*each) for each in enumerate(REPEATED.split(), 1))] * 4
        (folder / name).write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    (folder / "function.txt").write_text("the\na\nzqxfunction\n")

    images = corpus.write_images(folder / "images")
    files = [f.rename(f.with_name(f"zqx{f.name}")) for f in sorted(images.glob("*/*.png"))]
    (images / "red" / "zqxnote.txt").write_text("no image")
    (images / "red" / "zqxbroken.png").write_text("no image")
    listed = {"image": files, "label": [file.parent.name for file in files]}
    pd.DataFrame(listed).to_csv(folder / "images.csv", index=False)


def compute(folder):
    """name -> run, in the workspace of the environment. Each has its name there."""
    write_inputs(folder := folder / "zqxfolder")
    bert, table, tagged = str(folder / "bert"), folder / "toy.csv", folder / "toy.conllu"
    named = {"label": "label", "exclude_same": "site", "property": ["weight"]}
    runs = [
        ls.profile(bert, table, name="profile", labels_from=folder / "more.csv", **named),
        ls.profile(bert, tagged, name="words", unit="word", label="word", limit=150),
        ls.profile(str(folder / "vit"), folder / "images", name="images"),
        ls.profile(str(folder / "vit"), folder / "images.csv", name="listed images"),
        ls.import_arrays(folder / "x.npy", table, name="import", label="label"),
        ls.profile([bert, str(folder / "gone")], table, name="models", label="label", k=5),
        ls.induce_states(
            bert, tagged, name="states", function_words=str(folder / "function.txt"), **SMALL
        ),
        ls.induce_states(
            bert,
            sentences(40),
            name="seeds",
            validation=sentences(12, 1),
            each={"seed": [0, 1]},
            **SMALL,
        ),
        ls.induce_states(
            bert,
            sentences(40),
            name="validations",
            each={"validation": [[sentences(12, 1)], str(folder / "more.conllu")]},
            **SMALL,
        ),
        ls.induce_states(bert, tagged, name="layers", layer="1,2", **SMALL),
    ]
    ls.ground("states", folder / "more.conllu")
    return {run.name: run for run in runs}
