"""Images in a folder, a tar or a zip, labelled by the folders that they lie in."""

from itertools import zip_longest
from pathlib import PurePosixPath

from layerscope.data import sense
from layerscope.data.dataset import Column, Dataset
from layerscope.data.files import InputFile, Member
from layerscope.data.images.files import SUFFIXES, ImageFile, has_image_suffix
from layerscope.errors import InputError, listing


def read(source: InputFile) -> Dataset:
    path = source.path
    alone = path.is_file() and has_image_suffix(path.name)
    files = {path.name: Member(path)} if alone else source.members
    names = list(files) if alone else source.named(SUFFIXES)
    others = sorted(set(files) - set(names))
    if others and not names:
        raise InputError(
            f"{path.name} holds no images, shards or arrays, only {listing(others, 3)}. "
            "Name a file."
        )
    images = [ImageFile(**vars(files[name])) for name in names]
    dataset = Dataset("image", names, list(names), images=images, has_ids=True)
    _label(dataset)
    dataset.note(len(others), "file", f"Skipped {{}} other than images: {listing(others, 5)}.")
    return dataset


def _label(dataset: Dataset) -> None:
    """The innermost folder that varies, once the levels that name splits are set aside.

    A level counts as splits only if all its names do: `train` may be a class beside `bus`.
    """
    levels = list(zip_longest(*(PurePosixPath(name).parts[:-1] for name in dataset.items)))
    levels = [level for level in levels if len(set(level)) > 1]
    splits = [each for each in levels if all(map(sense.is_split, filter(None, set(each))))]
    paths = zip(*(level for level in levels if level not in splits), strict=True)
    inward = zip_longest(*([name for name in reversed(path) if name] for path in paths))
    classes: Column | None = next((list(each) for each in inward if len(set(each)) > 1), None)
    if classes:
        dataset.columns["label"], dataset.label = classes, "label"
    elif splits:
        dataset.columns["split"] = list(splits[0])
    if splits:
        named = listing(sorted(filter(None, set(splits[0]))))
        dataset.notes.append(f"The folders {named} are splits, not classes, and all are read.")
