"""Makes the meshes, models and sounds of pinball.yaml.

The table lies in x and z, with the player at +z. What moves is modelled in its own frame.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from art.canvas import Canvas
from art.glb import Part, write_glb
from art.mesh import Floats, Mesh, floats, join, unit, write_obj
from art.shapes import (
    arc,
    at_height,
    box,
    circle,
    cylinder,
    extrude,
    lathe,
    loft,
    polygon,
    rounded_rectangle,
    tube,
)
from art.sound import hiss, mix, ring, write_wav

HERE = Path(__file__).parent
NIGHT, INDIGO, VIOLET, PINK = "#17143f", "#251c66", "#4a2a94", "#ff4f9a"
ORANGE, YELLOW, CYAN, WHITE, STEEL = "#ff8a3d", "#ffd23f", "#35d6ed", "#f7f4ff", "#c3cad9"

WALL = 0.024  # As it is drawn. To the ball, a wall reaches through the floor and the glass.
ARCH = (0.02, -0.27)
BUMPERS = [(-0.068, -0.275), (0.068, -0.275), (0, -0.175)]
MIRROR = floats([-1, 1])


def curve(start: ArrayLike, control: ArrayLike, end: ArrayLike, steps: int = 8) -> Floats:
    """A quadratic Bézier curve."""
    t = np.linspace(0, 1, steps + 1)[:, None]
    return floats((1 - t) ** 2 * floats(start) + 2 * t * (1 - t) * floats(control) + t**2 * floats(end))


def heading(step: Floats) -> float:
    return float(np.degrees(np.arctan2(step[1], step[0])))


def thickened(path: ArrayLike, radius: float) -> Floats:
    """The outline of a path, with round ends."""
    points = floats(path)
    steps = unit(np.diff(points, axis=0))
    aside = (radius * unit(steps[1:] + steps[:-1]))[:, ::-1] * MIRROR
    first, last = heading(steps[0]), heading(steps[-1])
    start, end = (
        arc(points[0], radius, first + 90, first + 270, 8),
        arc(points[-1], radius, last - 90, last + 90, 8),
    )
    return np.vstack([start, points[1:-1] - aside, end, (points[1:-1] + aside)[::-1]])


def band(posts: Floats, radius: float) -> Floats:
    """The outline of a rubber band round posts, which go from +x towards +z."""
    headings = [heading(step) - 90 for step in np.roll(posts, -1, axis=0) - posts]
    turns = zip(posts, np.roll(headings, 1), headings, strict=True)
    return np.vstack([arc(post, radius, come, come + (go - come) % 360, 8) for post, come, go in turns])


# The outer wall: up the plunger's lane, round the arch, down the left, and up the right past the targets.
# The bulge on either side turns a ball that comes down the wall towards the flippers.
ROOM = np.vstack(
    [
        [(0.238, 0.52), (0.27, 0.52)],
        arc(ARCH, 0.25, 0, -180, 48),
        curve((-0.23, -0.03), (-0.23, 0.035), (-0.19, 0.085)),
        curve((-0.19, 0.092), (-0.23, 0.12), (-0.23, 0.16)),
        [(-0.23, 0.52), (0.23, 0.52)],
        curve((0.23, 0.16), (0.23, 0.13), (0.196, 0.11)),
        curve((0.196, 0.103), (0.228, 0.06), (0.222, 0.016)),
        [(0.118, -0.088), (0.118, -0.096)],
        curve((0.15, -0.118), (0.23, -0.17), (0.23, -0.24)),
        arc(ARCH, 0.21, 0, -37, 10),
        arc(ARCH, 0.218, -37, 0, 10),
    ]
)
SPINNER_GUIDE = thickened(np.vstack([[(-0.185, -0.1)], arc(ARCH, 0.205, 180, 215, 8)]), 0.003)
# An inlane's guide ends just above the flipper's back, so that the ball rolls on to it.
INLANE_GUIDE = thickened(
    np.vstack([[(0.19, 0.175)], curve((0.19, 0.262), (0.19, 0.295), (0.162, 0.3125)), [(0.0835, 0.362)]]),
    0.004,
)
GUIDES = [SPINNER_GUIDE, INLANE_GUIDE, INLANE_GUIDE * MIRROR]
LANE_GUIDES = [thickened([(x, -0.41), (x, -0.37)], 0.005) for x in (-0.075, -0.025, 0.025, 0.075)]
SLING_POSTS = floats([(0.145, 0.185), (0.145, 0.266), (0.098, 0.298)])
SLINGS = [band(SLING_POSTS, 0.007), band(SLING_POSTS, 0.007) * MIRROR]


def flipper_outline(inset: float = 0) -> Floats:
    return np.vstack([arc((0, 0), 0.011 - inset, 86, 274, 10), arc((0.07, 0), 0.006 - inset, -86, 86, 8)])


def fences(outlines: list[Floats]) -> Mesh:
    return join(loft([at_height(line, -0.005), at_height(line, 0.04)], closed=True) for line in outlines)


def star(center: ArrayLike, radius: float, waist: float, rays: int) -> Floats:
    points = arc((0, 0), radius, -90, 270, 2 * rays)[:-1]
    points[1::2] *= waist
    return floats(center) + points


def paint_sky(canvas: Canvas) -> None:
    for radius, color in [(0.47, "#1d1852"), (0.37, INDIGO), (0.28, "#33217c"), (0.2, VIOLET)]:
        canvas.disc((0, 0.03), radius, color)
    random = np.random.RandomState(3)
    for x, z, size in random.uniform((-0.23, -0.52, 0.0005), (0.27, 0.45, 0.0013), (170, 3)):
        canvas.disc((x, z), size, "#a9a4e8")
    for x, z in [(-0.13, -0.19), (0.16, -0.25), (-0.11, -0.45), (0.12, 0.11), (-0.14, 0.12), (0.1, -0.46)]:
        canvas.polygon(star((x, z), 0.011, 0.25, 4), WHITE)

    # A ringed planet: the far half of the ring, the globe in its bands, and the near half.
    def orbit(start: float) -> Floats:
        flat = arc((0, 0), 1, start, start + 180, 40) * floats([0.135, 0.034])
        return floats(flat @ floats([[0.96, -0.28], [0.28, 0.96]]) + floats([-0.005, 0.01]))

    canvas.line(orbit(180), 0.009, CYAN)
    for color, cut in [(YELLOW, 180), ("#ffb03a", 118), (ORANGE, 96), ("#ff6a6a", 74), (PINK, 52)]:
        canvas.polygon(arc((-0.005, 0.01), 0.075, 74 - cut, 74 + cut, 48), color)
    canvas.line(orbit(0), 0.015, VIOLET)
    canvas.line(orbit(0), 0.009, CYAN)
    canvas.text("CAROM", (0.002, 0.135), 0.036, NIGHT, 0.42)
    canvas.text("CAROM", (0, 0.132), 0.036, PINK, 0.36)
    canvas.text("CAROM", (0, 0.132), 0.036, WHITE, 0.16)


def paint_playfield() -> Canvas:
    canvas = Canvas(700, (-0.24, -0.53), (0.28, 0.53), NIGHT)
    paint_sky(canvas)

    def lamp(center: ArrayLike, color: str) -> None:
        canvas.disc(center, 0.0135, color)
        canvas.disc(center, 0.0115, "#100d2b")

    def chevron(tip: ArrayLike, degrees: float, color: str) -> None:
        wings = arc(tip, 0.012, degrees + 130, degrees + 230, 1)
        canvas.line([wings[0], floats(tip), wings[1]], 0.0045, color)

    for radius, color in [(0.236, PINK), (0.227, ORANGE), (0.218, YELLOW)]:
        canvas.line(arc(ARCH, radius, -42, -180, 48), 0.004, color)
    for center in BUMPERS:
        canvas.polygon(star(center, 0.052, 0.72, 12), PINK)
        canvas.disc(center, 0.034, NIGHT)
    for x in (-0.05, 0, 0.05):
        lamp((x, -0.39), CYAN)
    for times, (x, z) in enumerate([(-0.054, 0.2), (-0.018, 0.21), (0.018, 0.21), (0.054, 0.2)], 2):
        lamp((x, z), YELLOW)
        canvas.text(f"{times}X", (x, z + 0.025), 0.012, YELLOW)
    lamp((0, 0.3), "#7dff8a")
    canvas.text("SAVE", (0, 0.326), 0.011, "#7dff8a")
    for i, color in enumerate([YELLOW, ORANGE, PINK]):
        chevron((-0.185 + 0.011 * i, -0.04 + 0.017 * i), -123, color)
        chevron((-0.209, -0.24 + 0.02 * i), -90, color)
        for z in (-0.1, 0.08, 0.26):
            chevron((0.254, z + 0.02 * i), -90, color)
        for side in (-1, 1):
            chevron((side * 0.169, 0.21 + 0.018 * i), 90, CYAN)
            chevron((side * 0.212, 0.25 + 0.018 * i), 90, PINK)
    for i, letter in enumerate("MULTI"):
        canvas.line(
            [(0.118 + 0.02 * i, -0.083 + 0.02 * i), (0.133 + 0.02 * i, -0.068 + 0.02 * i)], 0.007, "#07061a"
        )
        canvas.disc((0.105 + 0.02 * i, -0.055 + 0.02 * i), 0.0115, YELLOW)
        canvas.text(letter, (0.105 + 0.02 * i, -0.055 + 0.02 * i), 0.011, NIGHT)
    return canvas


def decal(outline: ArrayLike, y: float, canvas: Canvas) -> Part:
    return Part(polygon(outline, y).mapped(*canvas.corners), canvas.picture)


def apron() -> list[Part]:
    """The cover over the drain."""
    outline = [(-0.23, 0.37), (-0.05, 0.46), (0.05, 0.46), (0.23, 0.37), (0.23, 0.52), (-0.23, 0.52)]
    canvas = Canvas(560, (-0.23, 0.36), (0.23, 0.52), INDIGO)
    for i, color in enumerate([PINK, ORANGE, YELLOW]):
        canvas.line(floats(outline[:4]) + floats([0, 0.005 + 0.009 * i]), 0.005, color)
    canvas.text("3 BALLS", (0, 0.502), 0.014, WHITE)
    for side in (-1, 1):
        canvas.polygon(star((side * 0.17, 0.475), 0.024, 0.45, 5), CYAN)
    return [decal(outline, 0.0305, canvas), Part(extrude(outline, 0.028, 0.03).painted(PINK))]


def cabinet() -> Mesh:
    inside = rounded_rectangle(0.262, 0.532, 0.012) + floats([0.02, 0])
    outside = rounded_rectangle(0.276, 0.546, 0.022) + floats([0.02, 0])
    return join(
        [
            polygon(inside, WALL, [ROOM]).painted("#3b2a8c"),
            loft([at_height(ROOM, 0), at_height(ROOM, WALL)], closed=True).painted("#8e86d8"),
            tube(at_height(ROOM, WALL), 0.0018, closed=True, steps=4).painted(CYAN),
            extrude(outside, -0.12, 0.03, [inside]).painted("#c22f78"),
            tube(at_height((inside + outside) / 2, 0.03), 0.0065, closed=True, steps=6).painted(STEEL),
        ]
    )


def fittings() -> Mesh:
    parts = [extrude(guide, 0, 0.02).painted(STEEL) for guide in GUIDES]
    parts += [extrude(guide, 0, 0.02).painted(YELLOW) for guide in LANE_GUIDES]
    cover = band(SLING_POSTS, 0.005)
    sling = join(
        [
            extrude(SLINGS[0], 0.006, 0.017).painted(WHITE),
            extrude(cover, 0.017, 0.025).painted(PINK),
            polygon(0.5 * (SLING_POSTS + SLING_POSTS.mean(axis=0)), 0.0255).painted(YELLOW),
            *(cylinder(0.0035, 0, 0.028, 10).painted(STEEL).moved(x, 0, z) for x, z in SLING_POSTS),
        ]
    )
    axle = tube([(-0.233, 0.029, -0.17), (-0.183, 0.029, -0.17)], 0.0012).painted(STEEL)
    post = cylinder(0.003, 0, 0.032, 10).painted(STEEL)
    parts += [sling, sling.scaled(x=-1), axle, post.moved(-0.233, 0, -0.17), post.moved(-0.185, 0, -0.17)]
    for x, z, radius in [(0.19, -0.075, 0.026), (-0.19, -0.485, 0.028), (0.23, -0.485, 0.028)]:
        parts.append(extrude(star((x, z), radius, 0.45, 5), WALL, WALL + 0.003).painted(YELLOW))
    housing = box(0.018, 0.003, 0.021).painted(STEEL).moved(0.254, 0.028, 0.5)
    return join([*parts, housing])


def bumper() -> Mesh:
    return join(
        [
            lathe([(0.029, 0), (0.026, 0.004), (0.018, 0.006), (0.018, 0.026)], 24).painted(WHITE),
            tube(at_height(circle((0, 0), 0.024, 24), 0.016), 0.002, closed=True, steps=6).painted(STEEL),
            lathe([(0.018, 0.026), (0.03, 0.027), (0.03, 0.031), (0.026, 0.035), (0.02, 0.037)], 24).painted(
                CYAN
            ),
            cylinder(0.02, 0.03, 0.037).painted(WHITE),
            polygon(star((0, 0), 0.018, 0.45, 5), 0.0375).painted(PINK),
        ]
    ).moved(y=-0.016)


def write_models() -> None:
    floor = decal(rounded_rectangle(0.26, 0.53, 0.001, 1) + floats([0.02, 0]), 0, paint_playfield())
    write_glb(HERE / "table.glb", [floor, *apron(), Part(join([cabinet(), fittings()]))])
    face = polygon(star((0, 0), 0.009, 0.45, 5)).turned(x=90)
    models = {
        "bumper": [bumper()],
        "flipper": [
            extrude(flipper_outline(), 0.004, 0.017).painted(PINK),
            extrude(flipper_outline(0.0025), 0.001, 0.022).painted(WHITE),
            cylinder(0.004, 0, 0.023, 12).painted(STEEL),
        ],
        "plunger": [
            cylinder(0.011, -0.008, 0.008, 16).turned(x=90).painted(PINK),
            cylinder(0.004, 0, 0.15, 10).turned(x=90).painted(STEEL),
            lathe([(0.005, 0.142), (0.014, 0.148), (0.015, 0.156), (0.01, 0.163), (0, 0.165)], 16, 60)
            .turned(x=90)
            .painted(YELLOW),
        ],
        "spinner": [
            box(0.018, 0.011, 0.001).painted(WHITE),
            face.moved(z=0.0013).painted(PINK),
            face.moved(z=-0.0013).painted(CYAN),
        ],
        "gate": [box(0.02, 0.011, 0.0012).painted(ORANGE), cylinder(0.003, -0.016, 0.014, 10).moved(x=0.02)],
        "target": [box(0.0128, 0.016, 0.003).painted(ORANGE), face.moved(0, 0.003, 0.0033).painted(WHITE)],
    }
    for name, meshes in models.items():
        write_glb(HERE / f"{name}.glb", [Part(join(meshes))])


def write_sounds() -> None:
    def note(hertz: float, decay: float) -> Floats:
        return ring(4 * decay, [(hertz, 1, decay), (2 * hertz, 0.3, decay / 2)])

    sounds = {
        "bell": mix([(0, ring(0.45, [(880, 1, 0.12), (2430, 0.4, 0.05)])), (0, hiss(0.05, 300, 0.012))]),
        "thump": mix(
            [(0, ring(0.15, [(140, 1, 0.03), (310, 0.5, 0.02)])), (0, 0.6 * hiss(0.05, 1800, 0.008))]
        ),
        "blip": mix([(0, note(1319, 0.03)), (0.06, note(1760, 0.04))]),
        "drain": mix((0.14 * i, note(hertz, 0.08)) for i, hertz in enumerate([392, 330, 262, 196])),
        "knock": mix(
            [(0, ring(0.07, [(420, 1, 0.012), (1150, 0.5, 0.007)])), (0, 0.5 * hiss(0.03, 2500, 0.004))]
        ),
    }
    for name, samples in sounds.items():
        write_wav(HERE / f"{name}.wav", samples)


if __name__ == "__main__":
    write_obj(HERE / "walls.obj", fences([ROOM, *GUIDES]))
    write_obj(HERE / "rubbers.obj", fences([*LANE_GUIDES, *SLINGS]))
    write_obj(HERE / "flipper.obj", fences([flipper_outline()]))
    write_models()
    write_sounds()
