"""Conversations, under the names that different tools give to a turn's parts."""

import ast
import json
from typing import Any

from layerscope.data.dataset import Turns

ROLES = ("system", "user", "assistant", "tool")
_WHO = ("role", "from", "speaker", "author")
_WHAT = ("content", "value", "text", "message", "parts")
_SAME = dict.fromkeys(("human", "prompter"), "user") | dict.fromkeys(
    ("gpt", "chatgpt", "bot", "ai", "model"), "assistant"
)


def as_turns(value: Any) -> Turns | None:
    """None unless it is a list of turns."""
    turns = []
    for turn in value:
        if not isinstance(turn, dict):
            return None
        who, what = (next((key for key in keys if key in turn), None) for keys in (_WHO, _WHAT))
        if not isinstance(turn.get(who), str) or not (what or "tool_calls" in turn):
            return None
        role = turn[who].strip().lower()
        turns.append({"role": _SAME.get(role, role), "content": _text(turn.get(what)).strip()})
    return turns or None


def _text(content: Any) -> str:
    """Content may be a list of parts, of which only the text counts."""
    if content is None or isinstance(content, str | int | float):
        return "" if content is None else str(content)
    parts = [content] if isinstance(content, dict) else content
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def parsed(text: str) -> Any:
    """A list in a cell of a text table, as JSON or as pandas prints it. Empty if it is neither."""
    try:
        return list(ast.literal_eval(text) if text.startswith("[{'") else json.loads(text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return []
