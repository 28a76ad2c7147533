"""Pictures are arrays of rows of sRGB or sRGB-and-alpha pixels, from 0 to 1. Masks have one value a pixel."""

import struct
import zlib

import numpy as np
from numpy.typing import ArrayLike

from .mesh import Floats, floats, rgb


def grid(
    width: int,
    height: int,
    top_left: tuple[float, float] = (0, 0),
    bottom_right: tuple[float, float] = (1, 1),
) -> tuple[Floats, Floats]:
    """Gives both coordinates of each pixel's centre. The corners are as in Mesh.mapped."""
    across, down = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    (left, top), (right, bottom) = top_left, bottom_right
    return left + across * (right - left), top + down * (bottom - top)


def filled(width: int, height: int, color: str) -> Floats:
    return np.tile(rgb(color), (height, width, 1))


def within(distance: ArrayLike, softness: float) -> Floats:
    """Makes a mask of where a signed distance is negative. A softness of one pixel gives a clean edge."""
    return floats(np.clip(0.5 - floats(distance) / softness, 0, 1))


def paint(picture: Floats, color: str, mask: ArrayLike) -> Floats:
    return picture + (rgb(color) - picture) * floats(mask)[..., None]


def noise(width: int, height: int, cells_across: int, cells_down: int, seed: int) -> Floats:
    """Gives smooth noise from -1 to 1, which tiles."""
    # Unlike NumPy's newer generators, RandomState promises the same numbers in every version.
    values = np.random.RandomState(seed).uniform(-1, 1, (cells_down, cells_across))
    for axis, size in enumerate((height, width)):
        cell, share = np.divmod(np.arange(size) * values.shape[axis] / size, 1)
        low, high = (np.take(values, cell.astype(int) + step, axis, mode="wrap") for step in (0, 1))
        values = low + (high - low) * np.expand_dims(share * share * (3 - 2 * share), 1 - axis)
    return values


def png(picture: Floats) -> bytes:
    """Encodes a picture. One of at most 256 colours gets a palette, and is far smaller."""
    pixels = (np.clip(picture, 0, 1) * 255).round().astype(np.uint8)
    height, width, channels = pixels.shape
    palette, index = np.unique(pixels.reshape(-1, channels), axis=0, return_inverse=True)
    if channels == 3 and len(palette) <= 256:
        kind, extra = 3, _chunk(b"PLTE", palette.tobytes())
        rows = np.insert(index.reshape(height, width).astype(np.uint8), 0, 0, axis=1)
    else:
        kind, extra = (2 if channels == 3 else 6), b""
        # Filter 1 stores each pixel less the one to its left.
        rows = np.insert(np.diff(pixels, axis=1, prepend=np.uint8(0)).reshape(height, -1), 0, 1, axis=1)
    header = _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, kind, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + extra
        + _chunk(b"IDAT", zlib.compress(rows.tobytes(), 9))
        + _chunk(b"IEND")
    )


def _chunk(kind: bytes, body: bytes = b"") -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
