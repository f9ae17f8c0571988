"""How an option is declared, checked, and written as a command line."""

import math
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

import msgspec

from layerscope.errors import InputError, listing

Each = Mapping[str, Sequence[Any]] | None  # the values of the options that vary in a series


def option(
    default: Any,
    help: str,
    *,
    least: float | None = None,
    label: str | None = None,  # in a form or a caption; by default, its name in words
    changes_result: bool = True,  # so it enters ids, tells runs apart, and can vary in a series
    private: bool = False,  # a copy that is sent away leaves it out
    is_path: bool = False,  # a copy that is sent away keeps only the file's name
    is_column: bool = False,  # it names a column of the data
) -> Any:
    traits = {
        "help": help,
        "least": least,
        "label": label,
        "changes_result": changes_result,
        "private": private,
        "is_path": is_path,
        "is_column": is_column,
    }
    return field(default=default, metadata=traits)


def flag(name: str) -> str:
    return "-k" if name == "k" else "--" + name.replace("_", "-")


def unflagged(word: str) -> str:
    return word.strip().lstrip("-").replace("-", "_")


@dataclass(frozen=True, kw_only=True)
class Options:
    unused: ClassVar[tuple[str, ...]] = ()  # inherited, but of no effect in this command

    workspace: str | None = option(
        None, "Folder for runs and cached arrays.", changes_result=False, private=True
    )
    seed: int = option(0, "Seed of every random choice.", least=0)

    def __post_init__(self) -> None:
        for each in fields(self):
            object.__setattr__(self, each.name, _checked(each, getattr(self, each.name)))

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        if unknown := set(given) - {each.name for each in fields(cls)}:
            raise InputError(f"Unknown option {listing(unknown)}. Use {listing(cls.names(), 60)}.")
        for name in cls.unused:
            if name in given and given[name] != getattr(cls, name):
                raise InputError(f"{flag(name)} has no effect on this command. Drop it.")
        return cls(**given)

    @classmethod
    def stored(cls, given: dict[str, Any]) -> Self:
        """As a finished run holds them. They are not checked: what was accepted once must open."""
        options = cls()
        vars(options).update({name: given[name] for name in vars(options).keys() & given.keys()})
        return options

    @classmethod
    def declared(cls) -> dict[str, Field[Any]]:
        return {each.name: each for each in fields(cls) if each.name not in cls.unused}

    @classmethod
    def names(cls, **traits: bool) -> list[str]:
        """Of the options that have these traits, as in `names(is_path=True)`."""
        return [n for n, each in cls.declared().items() if traits.items() <= each.metadata.items()]

    def deciding(self, *covered: type["Options"]) -> dict[str, Any]:
        """The options that change a result, for an id. It hashes the outcome of the `covered`.

        So a file is known by its items, wherever it lies and however it was read.
        """
        known = {name for each in covered for name in each.names()} - {"seed"}
        return self.pick(*(name for name in self.names(changes_result=True) if name not in known))

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    @classmethod
    def typed(cls, name: str, text: str) -> Any:
        """A value as it was typed, in its option's type. What does not fit is refused later."""
        kind = cls.declared()[name].type if name in cls.declared() else str
        kinds = get_args(kind) or (kind,)
        if text == "none" and type(None) in kinds:
            return None
        for plain in (one for one in (bool, int, float) if one in kinds):
            with suppress(msgspec.ValidationError):
                return msgspec.convert(text, plain, strict=False)
        return text

    @classmethod
    def varied(cls, words: Iterable[str]) -> dict[str, list[Any]]:
        """The values by option, of words such as `seed=0,1`."""
        values: dict[str, list[Any]] = {}
        for word in words:
            given, _, listed = word.partition("=")
            name, texts = unflagged(given), filter(None, map(str.strip, listed.split(",")))
            values.setdefault(name, []).extend(cls.typed(name, text) for text in texts)
        return values

    def command(self, *arguments: str, each: Each = None) -> "Command":
        return Command(list(arguments), self, {n: list(own) for n, own in (each or {}).items()})


@dataclass(frozen=True)
class Command:
    """What a user asked for. As text it is the command line, but for the workspace and the name."""

    arguments: list[str]  # its name first
    options: Options
    each: dict[str, list[Any]]  # the options that vary in a series

    def __str__(self) -> str:
        line = ["layerscope", *self.arguments]
        for name, declared in self.options.declared().items():
            value = getattr(self.options, name)
            if name in ("workspace", "name", *self.each):
                continue
            for one in value if isinstance(value, list | tuple) else [value]:
                if isinstance(one, str | int | float) and one != declared.default:
                    line += _words(name, one)
        for name, values in self.each.items():
            line += ["--each", f"{flag(name).lstrip('-')}={','.join(map(spelt, values))}"]
        return shlex.join(line)


def spelt(value: Any) -> str:
    """As --each reads it."""
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def _words(name: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    return [flag(name), str(value)]


_WANTED: dict[Any, str] = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "text",
}


def _checked(each: Field[Any], value: Any) -> Any:
    """The value in the option's own type. Paths, NumPy's numbers, 0 and 1 are converted."""
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if each.type is Any:
        return value
    value = value.item() if getattr(value, "shape", None) == () else value
    if each.type in (bool, bool | None) and value in (0, 1):
        return bool(value)
    try:
        value = msgspec.convert(
            [value] if each.default == () and type(value) is str else value, each.type
        )
    except msgspec.ValidationError as error:
        kinds = get_args(each.type) or [each.type]
        wanted = " or ".join(_WANTED[kind] for kind in kinds if kind in _WANTED)
        if get_origin(each.type) is Literal:
            wanted = listing(kinds)
        raise InputError(f"{flag(each.name)} is {value!r:.60}. Use {wanted}.") from error
    least = each.metadata["least"]
    if least is not None and value is not None and not least <= value < math.inf:
        raise InputError(f"{flag(each.name)} is {value}. Use a number of at least {least}.")
    return value
