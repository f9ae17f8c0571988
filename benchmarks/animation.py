"""The README's animation: a walk through Home's three findings, in the real dashboard.

It is shot a frame at a time, so the machine's speed does not show.
"""

import io
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from layerscope.store.workspace import APP_FOLDER
from tests.support.browser import chromium, go, serving, settle, watched

_WIDTH, _HEIGHT, _STRIP = 1280, 860, 52  # pixels; the strip holds the caption
_TICK = 70  # ms for a frame of motion
_MOST_BYTES = 3_000_000
_ARROW = np.array([(0, 0), (0, 21), (5, 16), (9, 24), (12, 23), (9, 15), (15, 15)])
_THUMB = 8  # pixels from a slider's end to the middle of its thumb


class Film:
    """Screenshots of a page, with the pointer and a caption drawn in."""

    def __init__(self, page: Any) -> None:
        self.page, self.caption = page, ""
        self.pointer = np.array([_WIDTH / 2, _HEIGHT * 0.9])
        self.frames: list[Image.Image] = []
        self.durations: list[int] = []

    def shoot(self, ms: int = _TICK) -> None:
        self.screen = Image.open(io.BytesIO(self.page.screenshot()))
        self._add(ms)

    def _add(self, ms: int) -> None:
        frame = Image.new("RGB", (_WIDTH, _HEIGHT + _STRIP), "#14324a")
        frame.paste(self.screen, (0, _STRIP))
        pen, font = ImageDraw.Draw(frame), ImageFont.load_default(26)
        pen.text((_WIDTH / 2, _STRIP / 2), self.caption, "white", font, anchor="mm")
        pen.polygon((_ARROW + self.pointer + (0, _STRIP)).ravel().tolist(), "black", "white")
        self.frames.append(frame)
        self.durations.append(ms)

    def point_at(self, element: Any, across: float = 0.5) -> None:
        box = element.bounding_box()
        x = box["x"] + _THUMB + across * (box["width"] - 2 * _THUMB)
        for place in np.linspace(self.pointer, (x, box["y"] + box["height"] / 2), 7):
            self.pointer = place
            self._add(_TICK)
        self.page.mouse.move(*self.pointer)

    def click(self, element: Any) -> None:
        self.point_at(element)
        self.page.mouse.click(*self.pointer)
        settle(self.page)

    def save(self, path: Path) -> None:
        """One palette for all frames, so that a frame stores only the pixels that changed."""
        stills = [each for each, ms in zip(self.frames, self.durations, strict=True) if ms > _TICK]
        sample = Image.fromarray(np.vstack([np.asarray(each) for each in stills]))
        # The first way keeps the common greys, and the second the rare hues.
        ways = (Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE)
        palette = Image.new("P", (1, 1))
        palette.putpalette(
            [n for way in ways for n in sample.quantize(127, way).getpalette() or ()]
        )
        first, *rest = (
            each.quantize(palette=palette, dither=Image.Dither.NONE) for each in self.frames
        )
        first.save(path, save_all=True, append_images=rest, duration=self.durations, loop=0)


def _open_finding(film: Film, place: int, ms: int) -> None:
    go(film.page, "Home")
    film.caption = "Three findings to start from"
    film.shoot(ms)
    film.click(film.page.locator('[class*="st-key-finding"]').nth(place))


def _drag_through_layers(film: Film) -> None:
    """From the first layer to the one that the finding opened."""
    slider = film.page.get_by_role("slider", name="Layer")
    goal, last = float(slider.input_value()), float(slider.get_attribute("max"))
    box, mouse = slider.bounding_box(), film.page.mouse
    film.caption = "Protein families form as the intrinsic dimension falls"
    film.shoot(500)
    film.point_at(slider, 0)
    mouse.down()
    film.shoot(900)
    for layer in np.linspace(0, goal, 25):
        film.pointer[0] = box["x"] + _THUMB + layer / last * (box["width"] - 2 * _THUMB)
        mouse.move(*film.pointer)
        film.shoot(2 * _TICK)
    mouse.up()
    settle(film.page)
    film.shoot(2000)


def _read_the_grammar(film: Film) -> None:
    film.caption = "BERT's states form a grammar, found without tags"
    film.shoot(2000)
    for role in ("auxiliaries", "determiners"):
        film.point_at(film.page.locator(".card", has_text=role).first)
        film.shoot(1200)


def record(path: Path, workspace: str) -> None:
    env = os.environ | {"LAYERSCOPE_WORKSPACE": workspace}
    with serving(env=env) as server, chromium() as browser:
        film = Film(watched(browser.new_page(viewport={"width": _WIDTH, "height": _HEIGHT})))
        film.page.set_default_timeout(180_000)
        film.page.goto(server.url)
        settle(film.page)
        _open_finding(film, 0, 2000)
        _drag_through_layers(film)
        _open_finding(film, 1, 400)
        film.caption = "A state's words, and what the model expects after them"
        film.shoot(4000)
        _open_finding(film, 2, 400)
        _read_the_grammar(film)
    film.save(path)
    size = path.stat().st_size
    print(f"{path}: {sum(film.durations) / 1000:.0f} s, {size:,} bytes")
    if size > _MOST_BYTES:
        raise SystemExit(f"That is over {_MOST_BYTES:,} bytes. Shoot fewer frames of the map.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(APP_FOLDER / "docs/dashboard.gif", scratch)
