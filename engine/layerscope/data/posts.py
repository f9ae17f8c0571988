"""Usenet posts, as in 20 Newsgroups: the author's own words, without the machinery around them."""

import re

_HEADER = re.compile(r"[A-Z][\w-]*: ")
_QUOTE = re.compile(
    r"^\s*(\w{0,4}[>|]|[:#}]\s|In article\b|Quoted from\b)|\b(writes|wrote|says|said)( in .*)?:\s*$"
)
_RULE = re.compile(r"(?m)^[ \t]*[-_=*~+]{2,}[ \t]*$")
_SIGNATURE_LINES = 10


def body(post: str) -> str:
    text = post.partition("\n\n")[2] if _HEADER.match(post) else post
    for rule in _RULE.finditer(text):
        if text.count("\n", rule.end()) <= _SIGNATURE_LINES:
            text = text[: rule.start()]
            break
    # A blank line stands for each quote, so that no sentence runs across it.
    return "\n".join("" if _QUOTE.search(line) else line for line in text.split("\n")).strip()
