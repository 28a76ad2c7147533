"""Makes the meshes, models and sounds of golf.yaml.

Each hole is made about its own origin, with the felt at y = 0 and the tee towards +z.
"""

import sys
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from art.canvas import Canvas
from art.glb import Part, write_glb
from art.image import filled, grid, noise, paint, png, within
from art.mesh import Floats, Mesh, floats, from_triangles, join, unit, write_obj
from art.shapes import arc, at_height, box, circle, cylinder, extrude, lathe, loft, polygon, sphere, tube
from art.sound import hiss, mix, ring, write_wav

HERE = Path(__file__).parent
LAWN = -0.14
HALF_LANE = 0.35
CUP_RADIUS, CUP_DEPTH, CUP_STEPS = 0.085, 0.11, 24
CREAM, RED, WOOD, DARK_WOOD, STONE = "#f6efdd", "#d9453b", "#c48f55", "#6e4a2c", "#a9a69c"
# A rail's section, as (outwards, up) from the felt's edge. Its outer face goes on down to the lawn.
RAIL = [(0, -0.01), (0, 0.065), (0.014, 0.079), (0.05, 0.079), (0.064, 0.065), (0.064, 0)]

Point = tuple[float, float]

TROUGH: list[Point] = [(-0.075, 0.06), (-0.075, 0), (0.075, 0), (0.075, 0.06)]


@dataclass
class Hole:
    felt: list[Mesh]
    rails: list[Floats]  # Paths of (x, y, z) with the felt on their right.
    tee: Point
    cup: tuple[float, float, float]  # The middle of its rim.
    color: str
    bridges: list[Mesh] = field(default_factory=list)  # They play as felt does, and are drawn as scenery.
    scenery: list[Mesh] = field(default_factory=list)
    glass: list[Mesh] = field(default_factory=list)


def ease(share: ArrayLike) -> Floats:
    """Goes from 0 to 1 with no slope at either end."""
    t = floats(share).clip(0, 1)
    return floats(t * t * (3 - 2 * t))


def round_green(center: Point, radius: float, half_mouth: float, facing: float) -> Floats:
    """A circle that is open towards an angle, as in `arc`, where a lane meets it."""
    opening = float(np.degrees(np.arcsin(half_mouth / radius)))
    return arc(center, radius, facing + opening, facing + 360 - opening, 36)


def tee_end(x: float, z: float) -> Floats:
    """The near end of a lane, from its right side to its left."""
    inner = HALF_LANE - 0.15
    return np.vstack(
        [arc((x + inner, z - 0.15), 0.15, 0, 90, 5), arc((x - inner, z - 0.15), 0.15, 90, 180, 5)]
    )


def with_cup(outline: ArrayLike, x: float, z: float) -> Mesh:
    return polygon(outline, 0, [circle((x, z), CUP_RADIUS, CUP_STEPS)])


def horseshoe() -> Hole:
    def side(radius: float) -> Floats:
        straight = np.column_stack([np.full(7, -radius), np.linspace(0.31, -0.5, 8)[:-1]])
        return np.vstack([straight, arc((0, -0.5), radius, 180, 360, 24), straight[::-1] * floats([-1, 1])])

    # The bank is a parabola across the lane, which grows along the way into the bend.
    along = np.linspace(0, 1, len(side(1)))
    bank = 0.2 * ease((along - 0.03) / 0.36) * ease((0.97 - along) / 0.36)
    rows = [np.insert(side(0.25 + 0.7 * out), 1, bank * out**2, axis=1) for out in np.linspace(0, 1, 8)]
    start, green = tee_end(-0.6, 1.3), round_green((0.6, 0.82), 0.6, HALF_LANE, -90)
    first, last = (floats([row[end, ::2] for row in rows]) for end in (0, -1))
    felt = [
        loft(rows),
        polygon(np.vstack([start, first[::-1]])),
        with_cup(np.vstack([green, last]), 0.72, 0.9),
    ]
    rail = np.vstack(
        [at_height(start, 0), rows[-1][:-1], at_height(green, 0), rows[0][-2::-1], at_height(start[:1], 0)]
    )
    return Hole(felt, [rail], (-0.6, 1), (0.72, 0, 0.9), "#f2b632")


def along_loop(section: list[Point], closed: bool = False) -> Mesh:
    """Carries (across, up) points once round the loop, which meanwhile moves aside to pass itself."""
    radius = 0.22
    stations = [(0.0, z) for z in (0.3, 0.15, 0.04)]
    stations += [(turn, 0.0) for turn in np.linspace(0, 1, 41)]
    stations += [(1.0, z) for z in (-0.04, -0.15, -0.3)]
    rows = []
    for turn, z in stations:
        x, sin, cos = 0.19 * float(ease(turn)) - 0.095, np.sin(2 * np.pi * turn), np.cos(2 * np.pi * turn)
        rows.append(
            [(x + across, radius - (radius - up) * cos, z - (radius - up) * sin) for across, up in section]
        )
    return loft(rows, closed)


def loop() -> Hole:
    share = np.linspace(0, 1, 11)
    half, z = 0.075 + (HALF_LANE - 0.075) * ease(share), 0.3 + 0.85 * share
    right, left = (np.column_stack([-0.095 + side * half, z]) for side in (1, -1))
    funnel = np.vstack([right, tee_end(-0.095, 1.5), left[::-1]])
    green = np.vstack([[(0.17, -0.3)], round_green((0.095, -1.15), 0.6, 0.3, 90)[::-1], [(0.02, -0.3)]])[::-1]
    felt = [polygon(funnel), with_cup(green, 0.22, -1.2)]
    bar = [(0.075, -0.012), (0.075, 0.04), (0.087, 0.04), (0.087, -0.012)]
    sides = [along_loop([(side * across, up) for across, up in bar], closed=True) for side in (-1, 1)]
    glass = along_loop(TROUGH[1:3]).painted("#ffe066")
    footing = box(0.2, 0.064, 0.3).moved(y=-0.077).painted(STONE)
    posts = [cylinder(0.014, LAWN, 0.46, 10).moved(x=x).painted(CREAM) for x in (-0.23, 0.23)]
    beam = tube([(-0.26, 0.465, 0), (0.26, 0.465, 0)], 0.016).painted(CREAM)
    scenery = [join(sides).painted("#ff7a2e"), footing, beam, *posts]
    rails = [at_height(funnel, 0), at_height(green, 0)]
    return Hole(felt, rails, (-0.095, 1.2), (0.22, 0, -1.2), "#3f8fdd", scenery=scenery, glass=[glass])


def upright(outline: ArrayLike, back: float, front: float) -> Mesh:
    """Extrudes (x, y) points along z."""
    return extrude(floats(outline) * floats([1, -1]), back, front).turned(x=90)


DOOR = np.vstack([[(-0.11, LAWN)], arc((0, 0.1), 0.11, 180, 0, 8), [(0.11, LAWN)]])
MILL_TOWER = [(0.3, 0.27), (0.18, 0.74)]


def mill_walls() -> Mesh:
    base = upright(
        np.vstack([DOOR, [(0.43, LAWN), (0.43, 0.24), (0, 0.3), (-0.43, 0.24), (-0.43, LAWN)]]), -0.22, 0.22
    )
    tower = lathe(MILL_TOWER, 8, 20, 22.5, 382.5).scaled(z=0.78)
    return join([base.painted("#c8674a"), tower.painted(CREAM)])


def windmill() -> Hole:
    outline = np.vstack([tee_end(0, 1.5), round_green((0, -1.05), 0.62, HALF_LANE, 90)])
    eaves = [(-0.46, 0.235), (0, 0.3), (0.46, 0.235), (0.46, 0.26), (0, 0.325), (-0.46, 0.26)]
    arch = np.vstack(
        [DOOR * floats([0.99, 0.99]), [(0.14, LAWN)], arc((0, 0.1), 0.14, 0, 180, 8), [(-0.14, LAWN)]]
    )
    cap = lathe([(0, 0.73), (0.22, 0.73), (0.19, 0.82), (0.11, 0.9), (0, 0.95)], 8, 20, 22.5, 382.5)
    window = join([box(0.05, 0.05, 0.004).painted(CREAM), box(0.038, 0.038, 0.006).painted("#35506b")])
    scenery = [
        mill_walls(),
        upright(eaves, -0.24, 0.24).painted("#59626e"),
        upright(arch, -0.224, 0.224).painted(CREAM),
        cap.scaled(z=0.85).painted(RED),
        sphere(0.025, 8).moved(y=0.96).painted("#ffd23f"),
        cylinder(0.022, 0.1, 0.31, 10).turned(x=90).moved(y=0.6).painted(DARK_WOOD),
        *(window.moved(x, 0.14, z) for x in (-0.27, 0.27) for z in (-0.22, 0.22)),
        *(window.turned(x=-13).moved(0, 0.52, 0.218).turned(y=yaw) for yaw in (-90, 90)),
    ]
    rail = at_height(np.vstack([outline, outline[:1]]), 0)
    return Hole([with_cup(outline, -0.18, -1.2)], [rail], (0, 1.2), (-0.18, 0, -1.2), RED, scenery=scenery)


def sails() -> Mesh:
    sail = join(
        [
            box(0.012, 0.29, 0.012).moved(y=0.29).painted(DARK_WOOD),
            box(0.078, 0.215, 0.003).moved(y=0.36).painted("#fffaf0"),
            *(box(0.08, 0.005, 0.008).moved(y=y).painted(RED) for y in np.linspace(0.145, 0.575, 5)),
        ]
    )
    return join([sphere(0.045, 12).painted(RED), *(sail.turned(z=90 * i) for i in range(4))])


def island() -> Hole:
    start = np.vstack([[(0.17, 0.7), (HALF_LANE, 0.85)], tee_end(0, 1.5), [(-HALF_LANE, 0.85), (-0.17, 0.7)]])
    shore = round_green((0, -1), 0.62, 0.17, 90)

    def deck(z: float) -> float:
        """The bridge's height: one wave of a cosine."""
        return 0.045 * (1 - float(np.cos(2 * np.pi * (z - 0.7) / (shore[0, 1] - 0.7))))

    stations = np.linspace(0.7, shore[0, 1], 21)
    bridge = loft([[(-0.17, deck(z), z), (0.17, deck(z), z)] for z in stations])
    # The cup is on a mound, whose top is level enough to stop on.
    radii = np.r_[0.48, np.linspace(0.44, 0.2, 7), 0.15, CUP_RADIUS]
    mound = lathe([(radius, 0.03 * ease((0.44 - radius) / 0.24)) for radius in radii], CUP_STEPS).moved(z=-1)
    felt = [polygon(start), polygon(shore, 0, [circle((0, -1), 0.48, CUP_STEPS)]), mound]

    scenery = [
        loft([at_height(shore, -0.001), at_height(1.1 * shore + floats([0, 0.1]), LAWN)], True).painted(
            "#d9c48f"
        )
    ]
    for i, (near, far) in enumerate(pairwise(stations)):
        tilt = np.degrees(np.arctan2(deck(far) - deck(near), near - far))
        plank = box(0.17, 0.01, 0.026).moved(y=-0.01).turned(x=tilt).painted(WOOD if i % 2 else "#d4a268")
        scenery.append(plank.moved(0, (deck(near) + deck(far)) / 2, (near + far) / 2))
    for z in stations[4::6]:
        scenery += [
            cylinder(0.02, LAWN, deck(z) - 0.01, 8).moved(x, 0, z).painted(DARK_WOOD) for x in (-0.15, 0.15)
        ]
    rails = [at_height(start, 0), at_height(shore[7:-7], 0)]
    return Hole(felt, rails, (0, 1.2), (0, 0.03, -1), "#9a62d6", [bridge], [*scenery, pond().moved(z=-0.55)])


def lump(radius: float, seed: int, steps: int = 8) -> Mesh:
    """A rough ball with flat faces."""
    positions, triangles = sphere(radius, steps).welded()
    rough = positions + np.random.RandomState(seed).uniform(-0.13, 0.13, positions.shape) * radius
    return from_triangles(rough, triangles, smooth=1)


def pond() -> Mesh:
    water = lathe([(1.25, -0.13), (1.05, -0.13), (0, -0.13)], 40).painted("#3aa0dc")
    parts = [water.shaded(lambda points: 0.8 + 0.25 * np.hypot(points[:, 0], points[:, 2]) ** 3 / 2)]
    parts.append(lathe([(1.38, LAWN), (1.31, -0.115), (1.24, -0.132)], 40).painted("#d9c48f"))
    for i, (x, z) in enumerate([(-0.75, 0.5), (-0.58, 0.72), (0.7, 0.62), (0.92, 0.15), (-0.95, -0.3)]):
        pad = np.vstack([[(0, 0)], arc((0, 0), 0.085, 70 * i, 70 * i + 320, 10)])
        parts.append(polygon(pad, -0.127).moved(x, 0, z).painted("#58b558"))
        if i % 2 == 0:
            parts.append(sphere(0.028, 6).moved(x, -0.115, z).painted("#ffb3d1"))
    return join(parts)


def rail(path: Floats, color: str) -> tuple[Mesh, Mesh]:
    """Gives the rail and the wall under it. A path that ends where it began is a ring."""
    closed = bool(np.allclose(path[0], path[-1]))
    steps = unit(np.diff(path * floats([1, 0, 1]), axis=0))
    before = np.vstack([steps[-1:] if closed else steps[:1], steps])
    after = np.vstack([steps, steps[:1] if closed else steps[-1:]])
    ahead = unit(before + after)
    outwards = np.cross(floats([0, 1, 0]), ahead) / (ahead * after).sum(axis=1, keepdims=True)
    rows = [path + out * outwards + floats([0, up, 0]) for out, up in RAIL]
    foot = (path + 0.064 * outwards) * floats([1, 0, 1]) + floats([0, LAWN, 0])
    top, wall = [loft(rows)], [loft([rows[-1], foot])]
    for end in () if closed else (0, -1):
        top.append(
            from_triangles([row[end] for row in rows], [(0, i, i + 1) for i in range(1, len(RAIL) - 1)])
        )
        wall.append(loft([[rows[0][end], rows[-1][end]], [path[end] + floats([0, LAWN, 0]), foot[end]]]))
    return join(top).painted(color), join(wall).painted(STONE)


def cup() -> Mesh:
    wall = lathe(
        [(CUP_RADIUS, 0), (CUP_RADIUS, -0.035), (CUP_RADIUS, -CUP_DEPTH), (0, -CUP_DEPTH)], CUP_STEPS
    )
    return wall.shaded(lambda points: 1 + 7 * points[:, 1])


def flag(number: int, color: str) -> list[Part]:
    """The pole stands in the cup, and is only drawn."""
    cloth = Canvas(96, (0, -0.47), (0.2, -0.33), color)
    cloth.text(str(number), (0.1, -0.4), 0.07, "#ffffff", 0.26)
    along = np.linspace(0, 0.2, 7)
    rows = [np.column_stack([along, np.full(7, y), 0.012 * np.sin(35 * along)]) for y in (0.33, 0.47)]
    pole = join([cylinder(0.005, -CUP_DEPTH, 0.48, 6), sphere(0.012, 6).moved(y=0.485)]).painted(CREAM)
    return [Part(loft(rows).mapped((0, 0.47), (0.2, 0.33), "xy"), cloth.picture), Part(pole)]


def turf(light: str, dark: str, size: int, seed: int) -> Floats:
    """Mown stripes, in a few shades."""
    _, down = grid(size, size)
    shade = 0.45 * (down < 0.5) + 0.28 + 0.2 * noise(size, size, size // 2, size // 2, seed)
    return paint(filled(size, size, light), dark, (shade * 8).round() / 8)


def write_hole(number: int, hole: Hole) -> None:
    tops, walls = zip(*(rail(path, hole.color) for path in hole.rails), strict=True)
    liner = cup().moved(*hole.cup)
    write_obj(HERE / f"felt-{number}.obj", join([*hole.felt, *hole.bridges, liner]))
    write_obj(HERE / f"rails-{number}.obj", join(tops))
    x, z = hole.tee
    marks = [
        polygon(circle((x, z), 0.06, 16), 0.001, [circle((x, z), 0.048, 16)]),
        lathe([(CUP_RADIUS + 0.01, 0.001), (CUP_RADIUS, 0.001)], CUP_STEPS).moved(*hole.cup),
    ]
    # Lighter felt is higher, so that a slope can be read from above.
    felt = join(hole.felt).shaded(lambda points: 0.8 + 0.2 * (points[:, 1] / 0.2).clip(0) ** 0.5)
    parts = [
        Part(felt.mapped((0, 0), (0.5, 0.5)), turf("#5ae883", "#2dbd5f", 96, 1)),
        Part(join([*tops, *walls, liner, *marks, *hole.scenery])),
        *(Part(mesh, opacity=0.55) for mesh in hole.glass),
        *(replace(part, mesh=part.mesh.moved(*hole.cup)) for part in flag(number, hole.color)),
    ]
    write_glb(HERE / f"hole-{number}.glb", parts)


def write_garden() -> None:
    lawn = polygon(circle((4.8, 0), 30), LAWN).mapped((0, 0), (2, 2))
    grass = 0.5 + 0.3 * noise(128, 128, 5, 5, 2) + 0.25 * noise(128, 128, 64, 64, 3)
    picture = paint(filled(128, 128, "#7fae4c"), "#5f9440", (grass * 8).round() / 8)
    stone = extrude(circle((0, 0), 0.17, 7), LAWN, LAWN + 0.015).painted("#cfc8b6")
    path = [stone.turned(y=37 * i).moved(0.42 * i - 1.5, 0, 2 + 0.1 * np.sin(0.9 * i)) for i in range(30)]
    write_glb(HERE / "garden.glb", [Part(lawn, picture), Part(join(path))])

    crowns = [
        (0, 0.85, 0, 0.42, "#3f8f4a"),
        (0.25, 0.62, 0.12, 0.3, "#54a653"),
        (-0.22, 0.6, -0.05, 0.28, "#367f45"),
    ]
    tree = [lump(size, i).moved(x, y, z).painted(color) for i, (x, y, z, size, color) in enumerate(crowns)]
    write_glb(HERE / "tree.glb", [Part(join([*tree, cylinder(0.06, 0, 0.6, 7).painted(DARK_WOOD)]))])
    bush = [
        lump(0.22, 5).moved(y=0.1).painted("#3f8f4a"),
        lump(0.15, 6).moved(0.2, 0.06, 0.08).painted("#54a653"),
    ]
    for i in range(12):
        bloom = sphere(0.024, 4).moved(x=0.215).turned(z=15 + 5.5 * i).turned(y=137.5 * i).moved(y=0.1)
        bush.append(bloom.painted(["#ff8fb8", "#fff3b0", "#ffffff"][i % 3]))
    write_glb(HERE / "bush.glb", [Part(join(bush))])


def ball_picture() -> Floats:
    """A band round the ball shows how it rolls. The ball's colour tints it."""
    _, down = grid(16, 64)
    return paint(filled(16, 64, "#ffffff"), "#8c8c8c", within(abs(down - 0.5) - 0.035, 1 / 64))


def write_sounds() -> None:
    def clack(hertz: float) -> Floats:
        return ring(0.09, [(hertz, 1, 0.016), (2.3 * hertz, 0.5, 0.009)])

    sounds = {
        "cup": mix(
            (start, level * clack(820)) for start, level in [(0, 1), (0.11, 0.6), (0.19, 0.4), (0.24, 0.2)]
        ),
        "splash": mix(
            [(0, hiss(0.6, 1500, 0.14)), (0.02, 0.8 * ring(0.2, [(330, 1, 0.04), (520, 0.6, 0.05)]))]
        ),
        "knock": mix([(0, clack(540)), (0, 0.4 * hiss(0.03, 2400, 0.004))]),
        "thud": ring(0.1, [(150, 1, 0.02), (260, 0.4, 0.012)]),
    }
    for name, samples in sounds.items():
        write_wav(HERE / f"{name}.wav", samples)


if __name__ == "__main__":
    for number, hole in enumerate([horseshoe(), loop(), windmill(), island()], 1):
        write_hole(number, hole)
    write_obj(HERE / "loop.obj", along_loop(TROUGH))
    write_obj(HERE / "mill.obj", mill_walls())
    write_glb(HERE / "sails.glb", [Part(sails())])
    (HERE / "ball.png").write_bytes(png(ball_picture()))
    write_garden()
    write_sounds()
