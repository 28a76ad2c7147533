"""Makes the table of eight-ball.yaml: its colliders, its model and its sounds."""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from art import image, shapes, sound
from art.glb import Part, write_glb
from art.mesh import Floats, Mesh, floats, join, write_obj

HERE = Path(__file__).parent

# From the centre to the cushions' noses. The cloth is at y = 0.
HALF_LENGTH, HALF_WIDTH = 1.0, 0.5
CUSHION_WIDTH = 0.05
# 63.5% of a ball's diameter, as the World Pool-Billiard Association asks.
NOSE_HEIGHT = 0.0363
RAIL_WIDTH, RAIL_HEIGHT = 0.1, 0.045
INNER_X, INNER_Z = HALF_LENGTH + CUSHION_WIDTH, HALF_WIDTH + CUSHION_WIDTH
OUTER_X, OUTER_Z = INNER_X + RAIL_WIDTH, INNER_Z + RAIL_WIDTH
POCKET_DEPTH = 0.15
TRAY_X = 1.2
FLOOR_Y = -0.76

CLOTH, LEATHER, BRASS, IVORY, BACKGROUND = "#14805a", "#2a1c16", "#c9a55a", "#f3ead2", "#0d0f14"


@dataclass(frozen=True)
class Pocket:
    """A round hole. It cuts into the rail for `reach` degrees to either side of `facing`."""

    x: float
    z: float
    radius: float
    facing: float
    reach: float

    def back(self, margin: float = 0) -> Floats:
        ends = self.facing - self.reach, self.facing + self.reach
        return shapes.arc((self.x, self.z), self.radius + margin, *ends, 14)

    def lip(self) -> Floats:
        ends = self.facing - self.reach, self.facing + self.reach - 360
        return shapes.arc((self.x, self.z), self.radius, *ends, 10)

    def lathe(self, profile: list[tuple[float, float]], *, whole: bool = False) -> Mesh:
        """Turns (distance beyond the hole's edge, y) points about the pocket, or only about its back."""
        reach, steps = (180, 20) if whole else (self.reach, 14)
        points = floats(profile) + floats([self.radius, 0])
        return shapes.lathe(points, steps, 50, self.facing - reach, self.facing + reach).moved(
            self.x, 0, self.z
        )


def corner_pocket(x: int, z: int, facing: float) -> Pocket:
    reach = 135 - np.degrees(np.arcsin(0.025 / 0.062))
    return Pocket(x * (INNER_X - 0.025), z * (INNER_Z - 0.025), 0.062, facing, reach)


def side_pocket(z: int, facing: float) -> Pocket:
    return Pocket(0, z * (INNER_Z + 0.012), 0.059, facing, 90 + np.degrees(np.arcsin(0.012 / 0.059)))


POCKETS = [
    corner_pocket(1, 1, 45),
    side_pocket(1, 90),
    corner_pocket(-1, 1, 135),
    corner_pocket(-1, -1, 225),
    side_pocket(-1, 270),
    corner_pocket(1, -1, 315),
]


def bed() -> Mesh:
    return shapes.polygon(np.vstack([pocket.lip() for pocket in POCKETS]))


def cushion(start: float, end: float, start_jaw: float, end_jaw: float) -> Mesh:
    """Has its nose along x at z = 0, and its back at +z. Each jaw makes the back that much longer."""
    section = [(CUSHION_WIDTH, 0), (0.02, 0), (0, NOSE_HEIGHT), (0.004, 0.04), (CUSHION_WIDTH, RAIL_HEIGHT)]

    def row(x: float, jaw: float) -> list[tuple[float, float, float]]:
        return [(x + jaw * z / CUSHION_WIDTH, y, z) for z, y in section]

    def cap(x: float, jaw: float) -> list[tuple[float, float, float]]:
        return [(x + jaw, y, CUSHION_WIDTH) for _, y in section]

    rows = [cap(start, -start_jaw), row(start, -start_jaw), row(end, end_jaw), cap(end, end_jaw)]
    return shapes.loft(rows, smooth=20)


def cushions() -> Mesh:
    # The mouths are 125 and 135 mm wide, and the jaws are cut at 142 and 104 degrees.
    corner_gap, corner_jaw, side_gap, side_jaw = 0.088, 0.064, 0.0675, 0.0125
    side = cushion(side_gap, HALF_LENGTH - corner_gap, side_jaw, corner_jaw).moved(z=HALF_WIDTH)
    end = cushion(corner_gap - HALF_WIDTH, HALF_WIDTH - corner_gap, corner_jaw, corner_jaw).moved(
        z=HALF_LENGTH
    )
    sides = [side.scaled(x=x, z=z) for x in (1, -1) for z in (1, -1)]
    return join([*sides, end.turned(y=90), end.turned(y=-90)])


def pocket_backs() -> Mesh:
    """These overhang, so that a fast ball is sent down, and not round the rim and out again."""
    profile = [(0, RAIL_HEIGHT), (0.022, 0), (0.022, -POCKET_DEPTH)]
    return join(pocket.lathe(profile) for pocket in POCKETS)


def pocket_trim() -> Mesh:
    top = RAIL_HEIGHT
    collar = [(0.02, top), (0.017, top + 0.004), (0.002, top + 0.004), (-0.001, top), (-0.001, -0.002)]
    plate = [(0.026, top), (0.025, top + 0.002), (0.018, top + 0.002)]
    cup = [(0, -0.001), (0, -0.05), (0, -POCKET_DEPTH), (-0.059, -POCKET_DEPTH)]
    parts = []
    for pocket in POCKETS:
        hole = pocket.lathe(cup, whole=True).painted(LEATHER).shaded(lambda p: np.exp(25 * p[:, 1]))
        parts += [hole, pocket.lathe(collar).painted(LEATHER), pocket.lathe(plate).painted(BRASS)]
    return join(parts)


def sights() -> Mesh:
    diamond = shapes.polygon([(0.007, 0), (0, 0.012), (-0.007, 0), (0, -0.012)], RAIL_HEIGHT + 0.0006)
    sides = [diamond.moved(x / 4, 0, z * (INNER_Z + 0.042)) for x in (-3, -2, -1, 1, 2, 3) for z in (1, -1)]
    ends = [diamond.turned(y=90).moved(x * (INNER_X + 0.042), 0, z / 4) for z in (-1, 0, 1) for x in (1, -1)]
    return join(sides + ends).painted(IVORY)


def woodwork() -> Mesh:
    edge = shapes.rounded_rectangle(OUTER_X - 0.012, OUTER_Z - 0.012, 0.075, 8)
    opening = np.vstack([pocket.back() for pocket in POCKETS])
    top = shapes.polygon(edge, RAIL_HEIGHT, [opening])
    rounding = shapes.arc((0, RAIL_HEIGHT - 0.012), 0.012, 0, 90, 4)
    moulding = np.vstack([[(-0.01, -0.19), (0, -0.18), (0, -0.02), (0.012, -0.005)], rounding])
    apron = shapes.sweep(moulding, shapes.at_height(edge[::-1], 0), closed=True)
    turning = [(0.07, 0), (0.075, 0.04), (0.05, 0.08), (0.065, 0.25), (0.1, 0.42), (0.07, 0.5), (0.1, 0.6)]
    leg = shapes.lathe(turning, 14, 60)
    legs = [leg.moved(x * 0.88, FLOOR_Y, z * 0.42) for x in (1, -1) for z in (1, -1)]
    rim = shapes.at_height(shapes.rounded_rectangle(0.038, 0.52, 0.036)[::-1], 0)
    tray = shapes.sweep(
        [(0.012, -0.04), (0.012, 0.014), (0.006, 0.018), (0, 0.014), (0, 0)], rim, closed=True
    )
    whole = join([top, apron, *legs, tray.moved(TRAY_X)])
    return whole.shaded(lambda p: np.clip(1 + 1.5 * p[:, 1], 0.6, 1)).mapped((0, 0), (1.3, 0.22))


def wood_picture() -> Floats:
    grain = 0.6 * image.noise(128, 128, 3, 24, 1) + 0.4 * image.noise(128, 128, 6, 64, 2)
    return image.paint(image.filled(128, 128, "#552a14"), "#8a4c24", ((0.5 + 0.5 * grain) * 24).round() / 24)


def cloth_picture() -> Floats:
    x, z = image.grid(840, 440, (-INNER_X, -INNER_Z), (INNER_X, INNER_Z))
    pixel = 2 * INNER_X / 840
    lamp = 1.1 - 0.17 * x**2 - 0.36 * z**2 + 0.012 * image.noise(840, 440, 420, 220, 3)
    beneath = np.maximum(np.abs(x) - HALF_LENGTH, np.abs(z) - HALF_WIDTH)
    light = lamp * (1 - 0.3 * image.within(-beneath - 0.004, 0.035))
    picture = image.filled(840, 440, CLOTH) * ((light * 64).round() / 64)[..., None]
    head_string = image.within(np.abs(x + HALF_LENGTH / 2) - 0.0016, pixel) * (np.abs(z) < HALF_WIDTH + 0.02)
    foot_spot = image.within(np.hypot(x - HALF_LENGTH / 2, z) - 0.008, pixel)
    return image.paint(picture, IVORY, (np.maximum(head_string, foot_spot) * 2).round() * 0.2)


def floor_picture() -> Floats:
    """A carpet in a pool of light."""
    x, z = image.grid(320, 320, (-3.2, -3.2), (3.2, 3.2))
    lattice = np.minimum(np.abs((x + z) % 0.4 - 0.2), np.abs((x - z) % 0.4 - 0.2))
    glow = np.clip(1 - np.hypot(x / 3.1, z / 2.7), 0, 1) ** 1.2 * (
        0.85 + 0.15 * image.within(lattice - 0.02, 0.03)
    )
    return image.paint(image.filled(320, 320, BACKGROUND), "#5a2f38", (glow * 80).round() / 80)


def cue_ball_picture() -> Floats:
    """Has six red dots, which show its spin."""
    longitude, latitude = image.grid(256, 128, (-np.pi, np.pi / 2), (np.pi, -np.pi / 2))
    axes = [np.cos(latitude) * np.sin(longitude), np.sin(latitude), np.cos(latitude) * np.cos(longitude)]
    from_dot = np.arccos(np.abs(axes).max(axis=0))
    return image.paint(image.filled(256, 128, "#ffffff"), "#c8202a", image.within(from_dot - 0.15, 0.03))


def main() -> None:
    write_obj(HERE / "bed.obj", bed())
    write_obj(HERE / "cushions.obj", cushions())
    write_obj(HERE / "pockets.obj", pocket_backs())

    lining = shapes.polygon(shapes.rounded_rectangle(0.04, 0.522, 0.036)).moved(TRAY_X).painted("#0c3d2c")
    floor = shapes.polygon(shapes.circle((0, 0), 3.2), FLOOR_Y).mapped((-3.2, -3.2), (3.2, 3.2))
    parts = [
        Part(bed().mapped((-INNER_X, -INNER_Z), (INNER_X, INNER_Z)), cloth_picture()),
        Part(woodwork(), wood_picture()),
        Part(join([cushions().painted("#127351"), pocket_trim(), sights(), lining])),
        Part(floor, floor_picture()),
    ]
    write_glb(HERE / "table.glb", parts)
    (HERE / "cue-ball.png").write_bytes(image.png(cue_ball_picture()))

    click = sound.ring(0.07, [(2600, 1, 0.006), (3900, 0.7, 0.004), (1250, 0.4, 0.009)])
    thud = sound.ring(0.16, [(125, 1, 0.035), (210, 0.6, 0.022), (430, 0.25, 0.012)])
    knock = sound.ring(0.14, [(190, 1, 0.03), (340, 0.7, 0.02), (820, 0.3, 0.008)])
    rattle = [(0, knock), (0.11, 0.5 * knock), (0.19, 0.25 * knock), (0.02, 0.2 * sound.hiss(0.4, 260, 0.15))]
    sound.write_wav(HERE / "click.wav", click + 0.5 * sound.hiss(0.07, 4500, 0.002))
    sound.write_wav(HERE / "cushion.wav", thud + 0.3 * sound.hiss(0.16, 700, 0.01))
    sound.write_wav(HERE / "pocket.wav", sound.mix(rattle))


if __name__ == "__main__":
    main()
