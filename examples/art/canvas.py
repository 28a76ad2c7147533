"""Paints flat artwork, with lettering, in the units of the surface that it will lie on."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from .image import filled, grid, paint, within
from .mesh import Floats, floats

# A glyph is some strokes on a grid 4 wide and 6 high. A point is two digits: right, and down.
_ROUND = "10 30 41 45 36 16 05 01 10"
_GLYPHS = {
    " ": "",
    "0": _ROUND,
    "1": "11 20 26",
    "2": "01 10 30 41 42 05 06 46",
    "3": "01 10 30 41 42 33 23, 33 44 45 36 16 05",
    "4": "36 30 04 44",
    "5": "40 00 02 32 43 45 36 06",
    "A": "06 02 20 42 46, 04 44",
    "B": "03 33 42 41 30 00 06 36 45 44 33",
    "C": "41 30 10 01 05 16 36 45",
    "E": "40 00 06 46, 03 33",
    "I": "20 26, 10 30, 16 36",
    "L": "00 06 46",
    "M": "06 00 23 40 46",
    "N": "06 00 46 40",
    "O": _ROUND,
    "P": "06 00 30 41 42 33 03",
    "R": "06 00 30 41 42 33 03, 23 46",
    "S": "41 30 10 01 02 13 33 44 45 36 16 05",
    "T": "00 40, 20 26",
    "U": "00 05 16 36 45 40",
    "V": "00 26 40",
    "X": "02 46, 42 06",
}
_ADVANCE = 6
# Edges have only this many shades, which keeps a PNG small.
_SHADES = 4


class Canvas:
    """Its corners are as in Mesh.mapped. Each stroke covers what is under it."""

    def __init__(
        self, width: int, top_left: tuple[float, float], bottom_right: tuple[float, float], color: str
    ) -> None:
        self.corners = top_left, bottom_right
        self._pixel = (bottom_right[0] - top_left[0]) / width
        height = round((bottom_right[1] - top_left[1]) / self._pixel)
        self._points = np.stack(grid(width, height, top_left, bottom_right), axis=-1)
        self.picture = filled(width, height, color)

    def disc(self, center: ArrayLike, radius: float, color: str) -> None:
        self.line([floats(center), floats(center)], 2 * radius, color)

    def line(self, path: ArrayLike, width: float, color: str) -> None:
        corners = floats(path)
        self._cover(corners, width, color, lambda points: _distance(points, corners) - width / 2)

    def polygon(self, outline: ArrayLike, color: str) -> None:
        ring = np.vstack([floats(outline), floats(outline)[:1]])
        self._cover(ring, 0, color, lambda points: _distance(points, ring) * _side(points, ring))

    def text(self, text: str, center: ArrayLike, height: float, color: str, weight: float = 0.2) -> None:
        """`weight` is the width of a stroke, as a share of the height."""
        for i, letter in enumerate(text):
            corner = floats([_ADVANCE * (i - (len(text) - 1) / 2) - 2, -3])
            for stroke in filter(None, _GLYPHS[letter].split(",")):
                points = floats([[int(digit) for digit in point] for point in stroke.split()])
                self.line(floats(center) + (corner + points) * height / 6, weight * height, color)

    def _cover(self, near: Floats, margin: float, color: str, distance: Callable[[Floats], Floats]) -> None:
        low = ((near.min(axis=0) - margin - self.corners[0]) / self._pixel - 1).clip(0).astype(int)
        high = ((near.max(axis=0) + margin - self.corners[0]) / self._pixel + 2).clip(0).astype(int)
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        mask = (within(distance(self._points[window]), self._pixel) * _SHADES).round() / _SHADES
        self.picture[window] = paint(self.picture[window], color, mask)


def _distance(points: Floats, path: Floats) -> Floats:
    nearest = np.full(points.shape[:2], np.inf)
    for start, end in pairwise(path):
        step, offset = end - start, points - start
        along = (offset @ step / max(step @ step, 1e-30)).clip(0, 1)
        nearest = np.minimum(nearest, np.linalg.norm(offset - along[..., None] * step, axis=-1))
    return nearest


def _side(points: Floats, ring: Floats) -> Floats:
    """Gives -1 inside and 1 outside, by the even-odd rule."""
    x, y, side = points[..., 0], points[..., 1], np.ones(points.shape[:2])
    for (x0, y0), (x1, y1) in pairwise(ring):
        if y0 != y1:
            side[((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))] *= -1
    return side
