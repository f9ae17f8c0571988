"""Telling source code from prose, and dividing it without harm to a line."""

import re

_SIGN = re.compile(r"\w\(\S|[{}][;,]?[ \t]*$|\s[-+*/:<>=!]?=\s|\w=\w", re.MULTILINE)
_INDENTED = re.compile(r"\n[ \t]+\S")
_BEFORE_A_BLOCK = re.compile(r"\n\s*\n(?=\S)")
_LONGEST = 1500  # characters, which is about what a model of 512 tokens reads


def is_code(text: str) -> bool:
    """Several lines with calls, braces or assignments. Fewer will do beside indentation."""
    reach = 200 if _INDENTED.search(text) else 40
    return "\n" in text.strip() and len(text) <= reach * len(_SIGN.findall(text))


def is_source_file(text: str) -> bool:
    """Rather than a file with a snippet on each line."""
    return 10 * len(_INDENTED.findall(text)) > text.count("\n") and is_code(text)


def trimmed(text: str) -> str:
    """Without the white space around it. Code keeps the indentation of its first line."""
    bare = text.strip()
    if bare == text or not is_code(text):
        return bare
    return text[text.rfind("\n", 0, text.index(bare)) + 1 :].rstrip()


def blocks(text: str) -> list[str]:
    """A new one starts where an unindented line follows a blank one."""
    return _BEFORE_A_BLOCK.split(text)


def parts(text: str) -> list[str]:
    """Whole if a model can read it. Longer code is divided between blocks, or else lines."""
    found, start = [], 0
    while len(text) - start > _LONGEST:
        gaps = [gap.end() for gap in _BEFORE_A_BLOCK.finditer(text, start, start + _LONGEST)]
        line = text.rfind("\n", start, start + _LONGEST) + 1 or text.find("\n", start) + 1
        end = gaps[-1] if gaps else line or len(text)
        found.append(text[start:end])
        start = end
    return [part.lstrip("\r\n").rstrip() for part in [*found, text[start:]] if part.strip()]
