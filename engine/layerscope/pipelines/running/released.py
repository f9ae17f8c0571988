"""Finds a result that layerscope 0.1.0 stored. Its ids hashed the reading notes, word for word."""

from collections.abc import Callable, Iterable

from layerscope.store.folder import Folder


def released(stored: Iterable[Folder], name_with: Callable[[list[str]], str]) -> Folder | None:
    """`name_with` gives the old name of the wanted result from its reading notes.

    Those notes open a manifest's own, so they are taken from there: today's may be worded anew.
    """
    for folder in stored:
        notes = folder.record.notes
        if any(name_with(notes[:count]) == folder.path.name for count in range(len(notes) + 1)):
            return folder
    return None
