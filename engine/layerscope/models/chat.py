"""Conversations to model inputs, by the model's own chat template."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from layerscope.data.dataset import BETWEEN_TURNS, Turns
from layerscope.errors import InputError, first_line
from layerscope.models.encoders import Encoded, Span, TextEncoder, marks

_OPEN, _CLOSE = "\U0010fffc", "\U0010fffd"  # private characters, to find the turns' own text
_DATE = datetime(2025, 1, 1)


class ChatEncoder(TextEncoder):
    """The template's tokens are seen by the model, but only the turns' text is the item's own."""

    def __init__(self, tokenizer: Any, limit: int | None) -> None:
        super().__init__(tokenizer, limit)
        self.has_cls = False  # the template's first token is the same for every item

    def encode(self, items: Sequence[Any]) -> list[Encoded]:
        return [
            self._conversation(
                [{"role": "user", "content": item}] if isinstance(item, str) else item
            )
            for item in items
        ]

    def _conversation(self, turns: Turns) -> Encoded:
        text, places = self._render(turns)
        out = self.tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        tokens: list[tuple[int, int | None, Span]] = []  # id, turn, characters in the plain text
        for id, (start, end) in zip(out["input_ids"], out["offset_mapping"], strict=True):
            inside = (each for each in places if start < each[2] and max(end, start + 1) > each[1])
            turn, first, after, shift = next(inside, (None, 0, 0, 0))
            span = (max(start, first) + shift, min(end, after) + shift)
            typed = turn is not None and id in self.markers
            tokens += [
                (each, turn, span) for each in (self._spelt(text[start:end]) if typed else [id])
            ]

        own = [place for place, (_, turn, _) in enumerate(tokens) if turn is not None]
        excess = max(0, len(tokens) - (self.limit or len(tokens)))
        if excess and excess >= len(own):
            raise InputError(
                f"The chat template alone takes {len(tokens) - len(own):,} tokens of the "
                f"{self.limit:,} that an item may have. Raise --max-tokens, or use fewer turns."
            )
        dropped = set(own[len(own) - excess :])  # a cut keeps the template whole
        answered = turns[-1]["role"] == "assistant"
        answer = next((p for p in own if answered and tokens[p][1] == len(turns) - 1), len(tokens))
        kept = [token for place, token in enumerate(tokens) if place not in dropped]
        real = own[: len(own) - excess]
        typed_template = any(self.is_templated(turn["content"]) for turn in turns)
        return Encoded(
            [id for id, _, _ in kept],
            len(kept),
            real=real,
            spans=[kept[place][2] for place in real],
            cut=excess > 0,
            unknown=sum(kept[place][0] == self.tokenizer.unk_token_id for place in real),
            last=max(0, answer - sum(place < answer for place in dropped) - 1),
            marks=marks(answered=answered, templated=typed_template),
        )

    def _spelt(self, marker: str) -> list[int]:
        """A control token that the user typed is text."""
        return self.tokenizer(marker, add_special_tokens=False, split_special_tokens=True).input_ids

    def _render(self, turns: Turns) -> tuple[str, list[tuple[int, int, int, int]]]:
        """The model's text. For each turn with content: its number, where that starts and ends
        in the text, and the shift from there to the item's plain text."""
        fenced = [
            turn | {"content": re.sub(r"(?s)\S(.*\S)?", rf"{_OPEN}\g<0>{_CLOSE}", turn["content"])}
            for turn in turns
        ]
        text, parts = self._apply(turns), re.split(f"[{_OPEN}{_CLOSE}]", self._apply(fenced))
        spoken, origin = [], 0
        for number, turn in enumerate(turns):
            if core := turn["content"].strip():
                spoken.append((number, core, origin + turn["content"].index(core)))
            origin += len(turn["content"]) + len(BETWEEN_TURNS)
        if "".join(parts) != text or parts[1::2] != [core for _, core, _ in spoken]:
            raise _refusal(turns, "it drops, moves or rewrites the text of a turn")
        places, at = [], 0
        for before, (number, core, origin) in zip(parts[::2], spoken, strict=False):
            at += len(before)
            places.append((number, at, at + len(core), origin - at))
            at += len(core)
        return text, places

    @cached_property
    def _template(self) -> str:
        """Some templates print today's date, which must not change the vectors."""
        call = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
        template = self.tokenizer.get_chat_template()
        return re.sub(call, lambda found: repr(_DATE.strftime(found[2])), template)

    def _apply(self, turns: Turns) -> str:
        try:
            return self.tokenizer.apply_chat_template(
                turns,
                tokenize=False,
                add_generation_prompt=turns[-1]["role"] != "assistant",
                chat_template=self._template,
            )
        except TemplateError as error:
            raise _refusal(turns, first_line(error).rstrip(".")) from error


def _refusal(turns: Turns, cause: str) -> InputError:
    return InputError(
        f"The model's chat template does not take the conversation that begins "
        f"{turns[0]['content'][:40]!r}: {cause}. Change or remove it, or pass --no-chat."
    )
