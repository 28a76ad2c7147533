"""Triangle meshes with normals, colours and texture coordinates. Units are metres, with y up."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


def floats(values: ArrayLike) -> Floats:
    return np.array(values, dtype=np.float64)


def unit(vectors: ArrayLike) -> Floats:
    """Scales each vector along the last axis to length 1. Zero stays zero."""
    array = floats(vectors)
    return floats(array / np.maximum(np.linalg.norm(array, axis=-1, keepdims=True), 1e-30))


def rgb(color: str) -> Floats:
    """Gives "#rrggbb" as three sRGB values from 0 to 1."""
    return floats(list(bytes.fromhex(color[1:]))) / 255


@dataclass(frozen=True)
class Mesh:
    """Every array but `triangles` has a row for each vertex. Each method returns a new mesh."""

    positions: Floats
    triangles: Indices  # Anticlockwise from the front.
    normals: Floats
    colors: Floats  # sRGB.
    uvs: Floats  # From the picture's top left corner.

    def moved(self, x: float = 0, y: float = 0, z: float = 0) -> Mesh:
        return replace(self, positions=self.positions + floats([x, y, z]))

    def turned(self, x: float = 0, y: float = 0, z: float = 0) -> Mesh:
        """Turns by degrees about the fixed x, then y, then z axis, as a collider's `rotation` does."""
        (cx, cy, cz), (sx, sy, sz) = np.cos(np.radians([x, y, z])), np.sin(np.radians([x, y, z]))
        about_x = floats([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
        about_y = floats([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
        about_z = floats([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
        turn = (about_z @ about_y @ about_x).T
        return replace(self, positions=self.positions @ turn, normals=self.normals @ turn)

    def scaled(self, x: float = 1, y: float = 1, z: float = 1) -> Mesh:
        """A negative factor mirrors, and the front stays the front."""
        factors = floats([x, y, z])
        triangles = self.triangles if x * y * z > 0 else self.triangles[:, ::-1]
        return Mesh(self.positions * factors, triangles, unit(self.normals / factors), self.colors, self.uvs)

    def flipped(self) -> Mesh:
        return replace(self, triangles=self.triangles[:, ::-1], normals=-self.normals)

    def painted(self, color: str) -> Mesh:
        return replace(self, colors=np.tile(rgb(color), (len(self.positions), 1)))

    def shaded(self, brightness: Callable[[Floats], ArrayLike]) -> Mesh:
        """Multiplies the colours by a function of the positions, which gives one factor for each."""
        return replace(self, colors=self.colors * floats(brightness(self.positions))[:, None])

    def mapped(
        self, top_left: tuple[float, float], bottom_right: tuple[float, float], axes: str = "xz"
    ) -> Mesh:
        """Projects a picture along the third axis. Its corners are on `axes`, and it repeats beyond."""
        flat = self.positions[:, ["xyz".index(axis) for axis in axes]]
        return replace(self, uvs=(flat - floats(top_left)) / (floats(bottom_right) - floats(top_left)))

    def welded(self) -> tuple[Floats, Indices]:
        """Gives the distinct positions, to a micrometre, and the triangles that keep three corners."""
        positions, index = np.unique(self.positions.round(6) + 0.0, axis=0, return_inverse=True)
        triangles = index.reshape(-1)[self.triangles]
        return positions, triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def from_triangles(positions: ArrayLike, triangles: ArrayLike, smooth: float = 40) -> Mesh:
    """Makes a white mesh. Creases of under `smooth` degrees are shaded as curves."""
    points = floats(positions)
    points, faces = Mesh(points, np.array(triangles, dtype=np.int64), points, points, points).welded()
    corners = points[faces]
    ahead, behind = unit(np.roll(corners, -1, axis=1) - corners), unit(np.roll(corners, 1, axis=1) - corners)
    facing = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    # Weighing each face by its angle makes a normal independent of how the surface was cut into triangles.
    weights = np.arccos(np.clip((ahead * behind).sum(axis=2), -1, 1)).reshape(-1, 1)
    vertex, own = faces.reshape(-1), np.repeat(facing, 3, axis=0)
    normals = np.zeros_like(own)
    order = np.argsort(vertex, kind="stable")
    for shared in np.split(order, np.flatnonzero(np.diff(vertex[order])) + 1):
        alike = own[shared] @ own[shared].T >= np.cos(np.radians(smooth)) - 1e-9
        normals[shared] = alike @ (own[shared] * weights[shared])
    rows, index = np.unique(
        np.hstack([points[vertex], unit(normals).round(4) + 0.0]), axis=0, return_inverse=True
    )
    return Mesh(
        rows[:, :3],
        index.reshape(-1, 3),
        unit(rows[:, 3:]),
        np.ones((len(rows), 3)),
        np.zeros((len(rows), 2)),
    )


def join(meshes: Iterable[Mesh]) -> Mesh:
    parts = list(meshes)
    starts = np.cumsum([0] + [len(part.positions) for part in parts[:-1]])
    return Mesh(
        np.vstack([part.positions for part in parts]),
        np.vstack([part.triangles + start for part, start in zip(parts, starts, strict=True)]),
        np.vstack([part.normals for part in parts]),
        np.vstack([part.colors for part in parts]),
        np.vstack([part.uvs for part in parts]),
    )


def write_obj(path: Path, mesh: Mesh) -> None:
    """Writes the bare shape, for a collider."""
    positions, triangles = mesh.welded()
    lines = ["# Made by make_art.py."]
    lines += [
        "v " + " ".join(np.format_float_positional(value, 6, trim="-") for value in row) for row in positions
    ]
    lines += [f"f {a} {b} {c}" for a, b, c in triangles + 1]
    path.write_text("\n".join(lines) + "\n")
