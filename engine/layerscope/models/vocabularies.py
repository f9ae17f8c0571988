"""Which encoder a tokenizer calls for, and how many tokens its model takes."""

from typing import Any

from layerscope.errors import InputError
from layerscope.models.chat import ChatEncoder
from layerscope.models.encoders import (
    ProteinEncoder,
    TextEncoder,
    TokenEncoder,
    own_tokens,
    position_table,
)
from layerscope.models.identity import ModelSpec
from layerscope.models.kinds import spells_proteins

_NO_LIMIT = 1_000_000


def token_encoder(tokenizer: Any, module: Any, spec: ModelSpec) -> TokenEncoder:
    config, most = module.config, spec.max_tokens or _NO_LIMIT
    # sentence-transformers keeps its own length in the tokenizer, and lets a user override it.
    stated = most if spec.embedder and spec.max_tokens else tokenizer.model_max_length
    limit = min(stated, _positions(module), most)
    words = set(tokenizer.get_vocab()) - set(tokenizer.all_special_tokens)
    if not spells_proteins(words):
        text = ChatEncoder if spec.chat else TextEncoder
        return text(tokenizer, limit if limit < _NO_LIMIT else None)
    vocabulary = {
        word.lstrip("▁"): tokenizer.convert_tokens_to_ids(word)
        for word in sorted(words)  # "▁A", which ProtT5 was trained on, sorts after "A" and wins
        if not word.startswith("<")
    }
    if config.model_type == "esm":
        limit = min(limit, config.max_position_embeddings - 2)
    else:  # ProtT5's tokenizer states a limit that the model does not have
        limit = min(getattr(config, "max_position_embeddings", _NO_LIMIT), most)
    if needs_spaces(tokenizer):
        vocabulary = {word: id for word, id in vocabulary.items() if word not in set("UZOB")}
    framed = tokenizer("A", return_special_tokens_mask=True)
    ids, (first, after) = framed["input_ids"], own_tokens(framed["special_tokens_mask"])
    return ProteinEncoder(
        vocabulary,
        before=ids[:first],
        after=ids[after:],
        pad=tokenizer.pad_token_id,
        mask=tokenizer.mask_token_id,
        limit=limit,
    )


def needs_spaces(tokenizer: Any) -> bool:
    """Marks ProtBert, ProtT5 and their kin, which were trained with U, Z, O and B as X."""
    ids = tokenizer("MKTAY", add_special_tokens=False)["input_ids"]
    return len(ids) != 5 or tokenizer.unk_token_id in ids


def require_template(spec: ModelSpec, tokenizer: Any) -> None:
    name = spec.name
    if spec.chat and not getattr(tokenizer, "chat_template", None):
        raise InputError(
            f"Model '{name}' has no chat template. Use an instruction-tuned model, or drop --chat."
        )
    if spec.chat and not tokenizer.is_fast:
        raise InputError(
            f"The tokenizer of '{name}' gives no offsets, which its chat template needs. Pass "
            "--no-chat."
        )


def _positions(module: Any) -> int:
    if (table := position_table(module)) is not None:
        return len(table)
    config = module.config
    stated = getattr(config, "max_position_embeddings", None) or getattr(config, "n_positions", 0)
    return int(stated) if stated > 0 else _NO_LIMIT
