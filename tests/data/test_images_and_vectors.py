import io
import shutil
import tarfile

import numpy as np
import pytest
from PIL import Image

import layerscope as ls
from layerscope.data.images.files import ImageFile
from layerscope.pipelines.inputs.check import checked
from tests.support import corpus


@pytest.mark.parametrize("form", ["folder", "zip", "tar", "gztar", "table"])
def test_every_container_gives_the_same_images(files, tmp_path, form):
    folder = shutil.copytree(files / "images", tmp_path / "set")
    (folder / "__MACOSX/red").mkdir(parents=True)
    for stray in (".DS_Store", "README.md", "__MACOSX/red/._00.png", "red/broken.png"):
        (folder / stray).write_bytes((folder / "red/00.png").read_bytes()[:99])
    clean = checked(files / "images")
    if form == "table":
        source = folder / "list.csv"
        rows = (f"{name},{name.split('/')[0]}\n" for name in [*clean.items, "red/broken.png"])
        source.write_text("path,label\n" + "".join(rows))
    else:
        source = (
            folder if form == "folder" else shutil.make_archive(tmp_path / "packed", form, folder)
        )
    dataset = checked(source)
    assert (dataset.content_hash(), dataset.columns) == (clean.content_hash(), clean.columns)
    assert any("corrupt" in note and "'red/broken.png'" in note for note in dataset.notes)


def test_modes_and_rotation(tmp_path):
    def opened(image, **how):
        image.save(tmp_path / "x.png", **how)
        return np.asarray(ImageFile(tmp_path / "x.png").open())

    grey = Image.fromarray(np.array([[0, 100, 255]], np.uint8))
    expected = np.asarray(grey.convert("RGB"))
    sixteen_bits = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    for image in (grey, grey.convert("RGBA"), grey.convert("P"), sixteen_bits):
        assert np.array_equal(opened(image), expected)
    exif = Image.Exif()
    exif[0x0112] = 6
    assert np.array_equal(opened(grey.rotate(90, expand=True), exif=exif), expected)
    assert opened(Image.new("RGBA", (1, 1), (9, 9, 9, 0))).tolist() == [[[255] * 3]]


def test_archive_members_stay_in_their_archive(tmp_path):
    content = (corpus.write_images(tmp_path / "source", 1) / "red/00.png").read_bytes()
    (tmp_path / "deep").mkdir()
    with tarfile.open(tmp_path / "deep/odd.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("../escaped.png")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
        link = tarfile.TarInfo("link.png")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "source/blue/00.png")
        archive.addfile(link)
    assert checked(tmp_path / "deep/odd.tar.gz").items == ["../escaped.png"]
    assert not list(tmp_path.rglob("escaped.png"))


X = np.random.default_rng(0).integers(0, 900, (12, 40, 6))


def test_array_forms_give_one_result(tmp_path):
    expected = ls.import_arrays(X[:2].astype("f4")).curves
    for kind in ("float16", "int16"):
        np.savez(tmp_path / "x.npz", X[:2].astype(kind))
        assert ls.import_arrays(tmp_path / "x.npz").curves.equals(expected)


def test_bad_arrays_are_refused(tmp_path):
    bad = X.astype(float)
    bad[2, 17, 3] = np.inf
    with pytest.raises(ls.InputError, match=r"Row 17 .*layer 2"):
        ls.import_arrays(bad)
    (tmp_path / "items.csv").write_text("label\n" + "a\nb\n" * 19)
    with pytest.raises(ls.InputError, match=r"40 vectors.*38 rows"):
        ls.import_arrays(X, tmp_path / "items.csv")
    for save, name in ((np.save, "objects.npy"), (np.savez, "objects.npz")):
        save(tmp_path / name, X.astype(object))
        with pytest.raises(ls.InputError, match="pickle"):
            ls.import_arrays(tmp_path / name)


def test_unlabelled_items_count_for_the_id_only(tmp_path):
    (tmp_path / "items.csv").write_text(
        "id,label\n" + "".join(f"{n},{'ab '[n % 3]}\n" for n in range(40))
    )
    run = ls.import_arrays(X[:2], tmp_path / "items.csv")
    assert run.table("label_overlap")["queries"].unique().tolist() == [27]
    assert run.table("layers")["points"].tolist() == [40, 40]


def saved(folder, *images):
    """The images as a data set, and the red levels of each as a model gets them."""
    folder.mkdir()
    for number, image in enumerate(images):
        image.save(folder / f"{number}.tif")
    dataset = checked(folder)
    return dataset, [np.asarray(each.open())[0, :, 0].tolist() for each in dataset.images]


def deep(peak, kind="u2"):
    return Image.fromarray(np.array([[0, peak]], kind))


@pytest.mark.parametrize(("white", "kind"), [(1, "f4"), (255, "i4"), (4095, "u2")])
def test_deep_images_keep_their_contrast(tmp_path, white, kind):
    assert saved(tmp_path / "set", deep(white, kind))[1] == [[0, 255]]


def test_deep_images_share_one_scale(tmp_path):
    both, levels = saved(tmp_path / "both", deep(4000), deep(4200), deep(-5, "i4"))
    assert levels == [[0, round(peak * 255 / 8191)] for peak in (4000, 4200)]
    assert saved(tmp_path / "one", deep(4000))[0].images[0].hash != both.images[0].hash


def icon(shade):
    return Image.fromarray(np.array([[[shade] * 3 + [alpha] for alpha in (0, 255)]], np.uint8))


@pytest.mark.parametrize("shades", [[255], [0], [255, 0], [255, 128, 0]])
def test_every_icon_stands_out_from_one_ground(tmp_path, shades):
    _, levels = saved(tmp_path / "set", *map(icon, shades))
    grounds, shapes = np.transpose(levels)
    assert shapes.tolist() == shades and len(set(grounds)) == 1
    assert abs(grounds - shapes).min() >= 60


def test_another_ground_is_another_image_in_the_cache(tmp_path):
    alone, levels = saved(tmp_path / "one", icon(0))
    assert levels == [[255, 0]]
    assert saved(tmp_path / "both", icon(0), icon(255))[0].images[0].hash != alone.images[0].hash


def test_a_zip_of_arrays_is_imported(cli, tmp_path):
    (tmp_path / "layers").mkdir()
    for number in range(2):
        np.save(tmp_path / f"layers/layer_{number}.npy", X[number])
    packed = shutil.make_archive(tmp_path / "layers", "zip", tmp_path / "layers")
    assert ls.load(cli("import", packed, "--json").json["run"]).curves.equals(
        ls.import_arrays(X[:2]).curves
    )


@pytest.mark.parametrize("option", [{"axes": "items,width"}, {"keys": "layer_*"}])
def test_a_profile_refuses_the_options_of_arrays(option):
    with pytest.raises(ls.InputError, match=f"--{next(iter(option))}"):
        ls.profile("no-model-is-loaded", corpus.sentences(30, 0), **option)


def test_a_table_in_another_order_than_the_arrays(tmp_path):
    ids = [f"n{row}" for row in range(40)]
    np.savez(tmp_path / "x.npz", vectors=X[0], ids=ids)
    (tmp_path / "t.csv").write_text("id,label\n" + "".join(f"{id},{id[-1]}\n" for id in ids[::-1]))
    for way in ("items", "labels_from"):
        joined = ls.import_arrays(tmp_path / "x.npz", **{way: tmp_path / "t.csv"})
        assert joined.items("label")["label"].tolist() == [id[-1] for id in ids]
