"""Makes meshes. An outline is a list of (x, z) points, in either direction, without a closing point."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .mesh import Floats, Mesh, floats, from_triangles, join, unit


def arc(center: ArrayLike, radius: float, start: float, end: float, steps: int = 12) -> Floats:
    """Gives steps + 1 points in a plane. Angles are degrees from its first axis towards its second."""
    angles = np.radians(np.linspace(start, end, steps + 1))
    return floats(center) + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def circle(center: ArrayLike, radius: float, steps: int = 32) -> Floats:
    return arc(center, radius, 0, 360, steps)[:-1]


def rounded_rectangle(half_x: float, half_z: float, radius: float, steps: int = 6) -> Floats:
    x, z = half_x - radius, half_z - radius
    centers = [(x, z), (-x, z), (-x, -z), (x, -z)]
    return np.vstack([arc(center, radius, 90 * i, 90 * i + 90, steps) for i, center in enumerate(centers)])


def at_height(outline: ArrayLike, y: float) -> Floats:
    """Turns (x, z) points into (x, y, z)."""
    return np.insert(floats(outline), 1, y, axis=1)


def loft(rows: ArrayLike, closed: bool = False, smooth: float = 40) -> Mesh:
    """Stretches a skin over rows of equally many points. With `closed`, each row is a ring.

    From the front, if the points of a row go to the right, the rows go up.
    """
    points = floats(rows)
    index = np.arange(points.shape[0] * points.shape[1]).reshape(points.shape[:2])
    if closed:
        index = np.hstack([index, index[:, :1]])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return from_triangles(points.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3), smooth)


def lathe(
    profile: ArrayLike, steps: int = 32, smooth: float = 40, start: float = 0, end: float = 360
) -> Mesh:
    """Turns (radius, y) points about the y axis, over angles as in `arc`. A rising profile faces out."""
    return loft(
        [at_height(arc((0, 0), radius, end, start, steps), y) for radius, y in floats(profile)], smooth=smooth
    )


def cylinder(radius: float, bottom: float, top: float, steps: int = 24) -> Mesh:
    return lathe([(0, bottom), (radius, bottom), (radius, top), (0, top)], steps)


def sphere(radius: float, steps: int = 16) -> Mesh:
    return lathe(arc((0, 0), radius, -90, 90, steps // 2), steps, smooth=80)


def sweep(profile: ArrayLike, path: ArrayLike, closed: bool = False, smooth: float = 40) -> Mesh:
    """Carries (right, up) points along a path of (x, y, z) that is nowhere vertical, with mitred corners.

    A rising profile faces right. The ends are open. For a path that loops over, give `loft` the rows.
    """
    points = floats(path)
    steps = unit(np.diff(np.vstack([points, points[:1]]) if closed else points, axis=0))
    before = np.roll(steps, 1, axis=0) if closed else np.vstack([steps[:1], steps])
    after = steps if closed else np.vstack([steps, steps[-1:]])
    right_before, right_after = (unit(np.cross(step, floats([0, 1, 0]))) for step in (before, after))
    right = unit(right_before + right_after)
    up = unit(np.cross(right, before + after))
    mitre = right / (right * right_after).sum(axis=1, keepdims=True)
    return loft([points + across * mitre + height * up for across, height in floats(profile)], closed, smooth)


def tube(path: ArrayLike, radius: float, closed: bool = False, steps: int = 8) -> Mesh:
    return sweep(arc((0, 0), radius, 0, 360, steps), path, closed, smooth=65)


def polygon(outline: ArrayLike, y: float = 0, holes: Sequence[ArrayLike] = ()) -> Mesh:
    """Fills an outline, which may be concave, with a face that looks up."""
    ring = _wound(outline, 1)
    for hole in sorted((_wound(hole, -1) for hole in holes), key=lambda hole: -float(hole[:, 0].max())):
        ring = _bridged(ring, hole)
    return from_triangles(at_height(ring, y), _clip_ears(ring)).flipped()


def extrude(
    outline: ArrayLike, bottom: float, top: float, holes: Sequence[ArrayLike] = (), smooth: float = 40
) -> Mesh:
    rings = [_wound(outline, -1), *(_wound(hole, 1) for hole in holes)]
    walls = [loft([at_height(ring, bottom), at_height(ring, top)], True, smooth) for ring in rings]
    face = polygon(outline, 0, holes)
    return join([face.moved(y=top), face.flipped().moved(y=bottom), *walls])


def box(half_x: float, half_y: float, half_z: float) -> Mesh:
    return extrude(
        [(half_x, half_z), (-half_x, half_z), (-half_x, -half_z), (half_x, -half_z)], -half_y, half_y
    )


def _cross(a: Floats, b: Floats) -> Floats:
    return floats(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])


def _wound(outline: ArrayLike, sign: int) -> Floats:
    """Gives the outline without repeated points, in the direction whose area has that sign."""
    ring = floats(outline)
    ring = ring[np.linalg.norm(ring - np.roll(ring, 1, axis=0), axis=1) > 1e-9]
    return ring if sign * _cross(ring, np.roll(ring, -1, axis=0)).sum() > 0 else ring[::-1]


def _bridged(ring: Floats, hole: Floats) -> Floats:
    """Joins both by a cut from the hole's greatest x to the nearest corner that it sees beyond that."""
    hole = np.roll(hole, -int(hole[:, 0].argmax()), axis=0)
    start, following = hole[0], np.roll(ring, -1, axis=0)
    for i in np.argsort(np.linalg.norm(ring - start, axis=1), kind="stable"):
        cut, edges = ring[i] - start, following - ring
        crossed = (_cross(cut, ring - start) * _cross(cut, following - start) < 0) & (
            _cross(edges, start - ring) * _cross(edges, ring[i] - ring) < 0
        )
        # An earlier cut leaves two corners at one point, and only one of them opens towards the hole.
        sides = [_cross(edges[i - 1], -cut) > 0, _cross(edges[i], -cut) > 0]
        opens = all(sides) if _cross(edges[i - 1], edges[i]) > 0 else any(sides)
        if cut[0] > 0 and opens and not crossed.any():
            return np.vstack([ring[: i + 1], hole, hole[:1], ring[i:]])
    raise ValueError("a hole is not inside the outline")


def _clip_ears(ring: Floats) -> list[list[int]]:
    """Cuts off the ear with the shortest base each time, which avoids slivers."""
    left, triangles = np.arange(len(ring)), []
    while len(left) > 2:
        points = ring[left]
        before, after = np.roll(points, 1, axis=0), np.roll(points, -1, axis=0)
        convex = _cross(points - before, after - points) > 1e-14
        if not convex.any():
            break
        for i in sorted(np.flatnonzero(convex), key=lambda i: float(np.linalg.norm(after[i] - before[i]))):
            corners = floats([before[i], points[i], after[i]])
            offsets = points[:, None] - corners
            inside = (_cross(np.roll(corners, -1, axis=0) - corners, offsets) > -1e-14).all(axis=1)
            if not (inside & offsets.any(axis=2).all(axis=1)).any():
                triangles.append([left[i - 1], left[i], left[(i + 1) % len(left)]])
                left = np.delete(left, i)
                break
        else:
            raise ValueError("the outline crosses itself")
    return triangles
