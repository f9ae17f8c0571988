"""Moves one token of a typed text to another state, and lets the run's model go on."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from layerscope import script
from layerscope.errors import InputError
from layerscope.options import ReuseOptions
from layerscope.pipelines.runs.plan import once
from layerscope.pipelines.runs.reuse import model_of
from layerscope.pipelines.states.ground import decode_typed
from layerscope.pipelines.vectors.piece_tables import shown_after_a_word
from layerscope.store import typed
from layerscope.store.folder import Folder, write_folder
from layerscope.store.manifest import StatesManifest, SwapManifest
from layerscope.store.workspace import Workspace

if TYPE_CHECKING:
    from layerscope.models.loading import Model

_WAYS = ("before", "after", "control")
_PIECES = 20  # the likeliest of each way
_CONTINUATION = 6  # tokens
_MOST_LISTED = 8


def swap(
    run: Folder,
    workspace: Workspace,
    text: str,
    at: int | str,
    to: int | None,
    chosen: ReuseOptions,
) -> Folder:
    """`to` is a state, or None for the mean of all tokens. The result is stored with the run."""
    record, item = run.record_of(StatesManifest), typed.item(run, text)
    path = typed.swap_path(run, text, at, to)
    masks, means = typed.masks(item), run.arrays("raw_means")
    if record.head == "masked" and len(masks) != 1:
        raise InputError(
            f"This is a masked model, and the text has {len(masks) or 'no'} masks. Type [MASK] "
            "once, where the model is to fill something in."
        )
    if to is not None and not means["tokens"][to]:
        raise InputError(
            f"State {to} has no mean: it has no training token, or only the huge ones that begin "
            "a text. Choose another state."
        )

    def compute() -> Folder:
        import torch

        from layerscope.models.continuation import continued, swapped, up_to
        from layerscope.pipelines.states.effects import random_step
        from layerscope.tensors import is_huge

        model, layer = _with_head(run, chosen), record.layer or 0
        encoded, vectors, pieces, words, notes = decode_typed(run, model, item)
        if encoded.cut:
            raise InputError(f"The model reads {model.tokens.limit:,} tokens. Shorten the text.")
        token = _token(pieces, words, at)
        own, target = vectors[token], means["overall"] if to is None else means["vectors"][to]
        control = random_step(own, target, np.random.default_rng(record.options.seed))
        ways, place, said = np.stack([own, target, control]), encoded.real[token], None
        if record.head == "masked":
            read, batch = (
                encoded.inputs.index(model.tokens.mask),
                model.tokens.collate([encoded] * 3),
            )
            outputs = swapped(model, batch, layer, [place] * 3, ways, [read] * 3)
        else:  # a chat template ends where the answer begins
            read = encoded.real[-1] if encoded.last is None else encoded.last
            outputs, following = continued(
                model, up_to(encoded, read), layer, place, ways, _CONTINUATION
            )
            said = dict(zip(_WAYS, map(model.tokens.spell, following), strict=True))
        if layer == model.stack.depth and place != read:
            notes.append("After the last layer no token reads another, so this changes nothing.")
        if is_huge(torch.from_numpy(np.stack([target, own])).norm(dim=1))[1]:
            notes.append(
                "This token's vector is huge, as later tokens park their attention on it. Any "
                "change of it upsets the model: put a word before it."
            )
        ids = outputs.topk(min(_PIECES, outputs.shape[1])).indices.unique()
        table = pd.DataFrame(outputs[:, ids].T.double().numpy(), columns=list(_WAYS))
        spelt = (model.tokens.spell([id]) for id in ids.tolist())
        table["piece"] = [shown_after_a_word(each, record.data.kind) for each in spelt]
        table = table.groupby("piece", as_index=False).sum()
        order = np.argsort(-table[["before", "after"]].max(axis=1).to_numpy(), kind="stable")
        manifest = SwapManifest(
            token=token + 1,
            piece=pieces["piece"][token],
            source=int(pieces["state"][token]),
            target=to,
            continuations=said,
            notes=notes,
        )
        return write_folder(path, manifest, {"swap": table.iloc[order]})

    return once(workspace, path, compute)


def _with_head(run: Folder, chosen: ReuseOptions) -> "Model":
    from layerscope.models.loading import load

    record = run.record_of(StatesManifest)
    model = load(model_of(run, chosen), record.data.kind, head=True)
    if record.head == "masked" and model.tokens.mask is None:
        raise InputError("This model's tokenizer has no mask token. Use another model.")
    return model


def _token(pieces: pd.DataFrame, words: pd.DataFrame, at: int | str) -> int:
    """The row of the piece that `at` names: by its word or its letters, or else by its number."""
    found = pieces.iloc[:0]
    if isinstance(at, str):
        sought = script.plain(at.strip())
        spans = words.loc[words["word"].map(script.plain) == sought, ["start", "end"]].to_numpy()
        inside = (pieces[["start"]].to_numpy() < spans[:, 1]) & (
            pieces[["end"]].to_numpy() > spans[:, 0]
        )
        found = pieces[inside.any(1) | (pieces["piece"].map(script.plain) == sought)]
    if len(found) == 1:
        return int(found.index[0])
    if len(found):
        listed = ", ".join(f"{n + 1} ({p})" for n, p in found["piece"][:_MOST_LISTED].items())
        raise InputError(f"'{at}' is {len(found)} tokens here: {listed}. Give --at one's number.")
    if str(at).isdecimal() and len(str(at)) < 9 and 1 <= int(at) <= len(pieces):
        return int(at) - 1
    raise InputError(
        f"The text has no token '{at!s:.40}'. Give --at one of its words, or a token's number "
        f"from 1 to {len(pieces)}."
    )
