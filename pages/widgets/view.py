"""The user's choices. They follow the user between pages, and stand in the URL."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar
from urllib.parse import unquote, urlencode

import streamlit as st

from pages.widgets import literal

T = TypeVar("T")

_DEPENDENT = {  # choices that lose their meaning when another changes
    "states": (
        "layer", "state", "edge", "sentence", "bar_left", "lasso", "walk", "role", "band",
        "of_role", "to",
    ),
    "run": ("classes", "lasso", "other", "other_layer"),
    "label": ("classes", "only"),
    "word": ("state", "branch"),
    "series": ("runs",),
    "runs": ("series",),
    "along": ("branch",),
    "colour": ("only",),
    "search": ("state",),
    "roles": ("role", "band"),
    "endings": ("role", "band"),
    "marked": ("state",),
    "sentence": ("typed", "at"),
    "typed": ("at",),
}  # fmt: skip


@dataclass
class _Page:
    """What one run of a page, or of its `shell.part`, has done with the choices."""

    title: str
    used: dict[str, str] = field(default_factory=dict)  # these go to the URL
    asked: set[str] = field(default_factory=set)
    of_part: dict[str, str] = field(default_factory=dict)  # used by the part alone
    drawn_with: dict[str, str] | None = None  # once it is whole: the values of those asked for


_PART: ContextVar[_Page | None] = ContextVar("part", default=None)  # a stopped run may linger


def _page() -> _Page:
    return _PART.get() or st.session_state.setdefault("page", _Page(""))


def _choices() -> dict[str, str]:
    return st.session_state.setdefault("choices", {})


def _ours(query: dict[str, str]) -> dict[str, str]:
    """A map writes its zoom to the URL by itself, which is no arrival from a link."""
    return {name: value for name, value in query.items() if name != "zoom"}


def begin(page: str) -> None:
    """Take over what the URL says, unless we wrote that ourselves: a link, Back or Forward."""
    given, state = _ours(st.query_params.to_dict()), st.session_state
    state["page"], state["undone"], state["held"] = _Page(page), set(), False
    if not state.pop("is_again", False):
        if given and (page, given) != state.get("published"):
            state["undone"] = _choices().keys() - given
            state["arrivals"] = arrivals() + 1
            _choices().update(given)
        state["published"] = (page, given)
    if destination := state.pop("destination", None):
        go(destination)


def end() -> None:
    _page().drawn_with = {name: _choices().get(name, "") for name in _page().asked}
    publish()


def publish() -> None:
    """Write the choices that this page used, so that its URL opens the same view anywhere."""
    page, state = _page(), st.session_state
    whole, before = page.used | page.of_part, state.get("published")
    state["published"], state["undone"] = (page.title, _ours(whole)), set()
    if whole != st.query_params.to_dict() or state["published"] != before:
        st.query_params.from_dict(whole)


def rerun() -> NoReturn:
    """The whole page. A fragment may have waited with an older URL, which is no step Back."""
    st.session_state["is_again"] = True
    st.rerun()


def is_drawn() -> bool:
    return _page().drawn_with is not None


def is_outdated() -> bool:
    """Whether a click has changed a choice that the page, outside its part, was drawn with."""
    drawn = (_page().drawn_with or {}).items()
    is_changed = any(_choices().get(name, "") != value for name, value in drawn)
    return is_changed or "destination" in st.session_state


@contextmanager
def apart(before: dict[str, str]) -> Iterator[None]:
    """Count the part's choices apart from the page's. It adds to those used `before` it."""
    token = _PART.set(own := _Page(_page().title, dict(before)))
    try:
        yield
    finally:
        _PART.reset(token)
    _page().of_part = {name: value for name, value in own.used.items() if name not in before}


def hold() -> None:
    """Let no job rerun the page. Streamlit would rebuild an open dialog without what was typed."""
    st.session_state["held"] = True


def is_held() -> bool:
    return bool(st.session_state.get("held"))


def used() -> dict[str, str]:
    """The choices that the page has read so far."""
    return dict(_page().used)


def arrivals() -> int:
    """For the key of whatever keeps a selection in the browser, which Back has to clear."""
    return int(st.session_state.get("arrivals", 0))


def get(name: str) -> str | None:
    _page().asked.add(name)
    # What the URL leaves out is forgotten only when a page asks: other pages keep their choices.
    if name in st.session_state.get("undone", ()):
        st.session_state["undone"].remove(name)
        _choices().pop(name, None)
    return _choices().get(name)


def pin(name: str, value: object) -> None:
    """Keep a default, so that no newer run takes its place under the user's other choices."""
    _choices()[name] = get(name) or _text(value)


def put(**values: object) -> None:
    for name, value in values.items():
        if get(name) != _text(value):
            for dependent in set(_DEPENDENT.get(name, ())) - set(values):
                _choices().pop(dependent, None)
        _choices()[name] = _text(value)


def _text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(str(each).replace("%", "%25").replace(",", "%2C") for each in value)
    return "" if value is None else str(value)


def listed(name: str) -> list[str] | None:
    text = get(name)
    return None if text is None else [unquote(part) for part in text.split(",") if part]


def use(name: str, value: T) -> T:
    if _text(value) and value is not False:
        _page().used[name] = _text(value)
    return value


def omit(name: str) -> None:
    """Leave out of the URL a choice that follows from another."""
    _page().used.pop(name, None)


def number(name: str, allowed: Sequence[int] | range) -> int | None:
    """A choice that has no control of its own, such as a clicked item."""
    text = get(name) or ""
    return (
        use(name, int(text))
        if text.isdecimal() and len(text) < 12 and int(text) in allowed
        else None
    )


def go(page: str, **values: object) -> NoReturn:
    put(**values)
    st.switch_page(f"pages/{page}.py")


def link(page: str, **values: object) -> str:
    return f"{page}?{urlencode(values)}"


def _control(widget: Callable[..., Any], label: str, name: str, value: T, **settings: Any) -> T:
    key, also = f"control:{name}", settings.pop("on_change", None)

    def changed() -> None:
        put(**{name: st.session_state[key]})
        if also:
            also()

    st.session_state[key] = value
    settings.setdefault("help", literal.meaning(label))
    widget(label, key=key, on_change=changed, **settings)
    return use(name, value)


def _chosen(name: str, options: Sequence[T], default: T | None) -> T:
    wanted = get(name)
    chosen = [option for option in options if _text(option) == wanted]
    return (chosen or [option for option in options if option == default] or options)[0]


def _named(options: Mapping[T, str] | Sequence[T]) -> dict[str, Any]:
    shown = options.get if isinstance(options, Mapping) else str
    return {"options": list(options), "format_func": shown}


def select(
    label: str,
    name: str,
    options: Mapping[T, str] | Sequence[T],
    default: T | None = None,
    **settings: Any,
) -> T:
    """Safe for users' text, which a select box shows literally."""
    value = _chosen(name, list(options), default)
    return _control(st.selectbox, label, name, value, **_named(options), **settings)


def unselected(label: str, name: str, options: Mapping[str, str], **settings: Any) -> None:
    """An empty select box, for a choice that is none of the options. The URL keeps the choice."""
    _control(st.selectbox, label, name, None, index=None, **_named(options), **settings)
    use(name, get(name))


def segments(
    label: str, name: str, options: Mapping[T, str], default: T | None = None, **settings: Any
) -> T:
    """For our own words only: these options are read as Markdown."""
    value = _chosen(name, list(options), default)
    return _control(
        st.segmented_control, label, name, value, required=True, **_named(options), **settings
    )


def several(
    label: str,
    name: str,
    options: Mapping[str, str] | Sequence[str],
    default: Sequence[str] = (),
    **settings: Any,
) -> list[str]:
    given = listed(name)
    value = [each for each in (default if given is None else given) if each in options]
    return _control(
        st.multiselect, label, name, list(dict.fromkeys(value)), **_named(options), **settings
    )


def slider(label: str, name: str, options: Sequence[T], default: T, **settings: Any) -> T:
    value = _chosen(name, options, default)
    if len(options) < 2:
        return value
    return _control(st.select_slider, label, name, value, options=options, **settings)


def toggle(label: str, name: str, default: bool = False, **settings: Any) -> bool:
    value = _control(st.toggle, label, name, _chosen(name, [False, True], default), **settings)
    if default:
        use(name, str(value))
    return value


def text(label: str, name: str, placeholder: str = "", **settings: Any) -> str:
    return _control(
        st.text_input, label, name, get(name) or "", placeholder=placeholder, **settings
    ).strip()
