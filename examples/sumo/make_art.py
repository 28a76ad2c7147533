"""Makes the models, the picture and the sounds of sumo.yaml: a ring of clay in a pond at dusk."""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from art import image, shapes, sound
from art.glb import Part, write_glb
from art.mesh import Floats, Mesh, floats, join

HERE = Path(__file__).parent

# As the scene's colliders.
INNER, MIDDLE, OUTER, HALF_HEIGHT = 1.5, 2.25, 3.0, 0.12
WATER_Y, POND_RADIUS = -1.5, 14.0

LACQUER, GOLD, STONE, INK, BACKGROUND = "#a82a22", "#e0b050", "#7d8791", "#17131c", "#0b1c2c"


def clay_picture(inside: float, outside: float, clay: str) -> Floats:
    """Raked clay, with a rope of straw along its edge."""
    size = round(outside * 170)
    x, z = image.grid(size, size, (-outside, -outside), (outside, outside))
    radius, angle, pixel = np.hypot(x, z), np.arctan2(z, x), 2 * outside / size
    light = 1 + 0.022 * np.sin(radius * 50) + 0.025 * image.noise(size, size, 12, 12, 1)
    picture = image.filled(size, size, clay) * ((light * 80).round() / 80)[..., None]

    def inlay(color: str, distance: Floats) -> Floats:
        return image.paint(picture, color, (image.within(distance, pixel) * 3).round() / 3)

    across = radius - (outside - 0.075)
    picture = inlay("#7c5a2c", np.abs(across) - 0.08)
    twist = np.abs((angle / (2 * np.pi) * round(outside * 44) + across * 7) % 1 - 0.5)
    picture = inlay("#f0dc9c", np.maximum(np.abs(across) - 0.056, (twist - 0.38) * 0.1))
    if inside == 0:
        picture = inlay(LACQUER, np.abs(radius - 0.95) - 0.022)
        picture = inlay("#fbf6ea", np.maximum(np.abs(np.abs(x) - 0.36) - 0.04, np.abs(z) - 0.42))
    picture[(radius < inside - 0.05) | (radius > outside + 0.05)] = 0
    return picture


def disc(inside: float, outside: float, clay: str) -> list[Part]:
    top, bottom = HALF_HEIGHT, -HALF_HEIGHT
    face = shapes.lathe([(outside, top), (inside, top)], 72).mapped((-outside, -outside), (outside, outside))
    wall = [(inside, top), (inside, bottom), (outside, bottom), (outside, top)]
    stud = shapes.sphere(0.04, 6).moved(outside).painted(GOLD)
    count = round(outside * 8)
    body = [shapes.lathe(wall, 72).painted(LACQUER), *(stud.turned(y=360 * i / count) for i in range(count))]
    return [Part(face, clay_picture(inside, outside, clay)), Part(join(body))]


def water_picture() -> Floats:
    x, z = image.grid(448, 448, (-POND_RADIUS, -POND_RADIUS), (POND_RADIUS, POND_RADIUS))
    radius = np.hypot(x, z)
    ripples = np.sin(radius * 7 + 2.5 * image.noise(448, 448, 18, 18, 2))
    glow = np.clip(1 - radius / (POND_RADIUS - 0.5), 0, 1) ** 1.3 * (0.9 + 0.07 * ripples)
    return image.paint(image.filled(448, 448, BACKGROUND), "#1f7f94", (glow * 64).round() / 64)


def lantern() -> Mesh:
    raft = shapes.lathe([(0.3, 0), (0.3, 0.06), (0, 0.06)], 4).painted("#4a2c1c")
    paper = shapes.lathe([(0.12, 0.06), (0.22, 0.16), (0.25, 0.3), (0.22, 0.44), (0.12, 0.54)], 12, 60)
    cap = shapes.lathe([(0.125, 0.53), (0.125, 0.58), (0, 0.58)], 12).painted(LACQUER)
    return join([raft, paper.painted("#ffd98a"), cap])


def lily(radius: float, flower: bool) -> Mesh:
    leaf = shapes.polygon(np.vstack([[(0, 0)], shapes.arc((0, 0), radius, 14, 346, 14)]), 0.02)
    parts = [leaf.painted("#3f9455").shaded(lambda p: 1.1 - 0.3 * np.hypot(p[:, 0], p[:, 2]) / radius)]
    if flower:
        petal = shapes.polygon([(0, 0), (0.13, 0.06), (0.24, 0), (0.13, -0.06)]).painted("#ffc2dc")
        parts += [petal.turned(z=25 + 25 * (i % 2), y=30 * i).moved(y=0.04) for i in range(12)]
        parts.append(shapes.sphere(0.05, 6).moved(y=0.09).painted(GOLD))
    return join(parts)


def pond() -> list[Part]:
    corner = (POND_RADIUS, POND_RADIUS)
    water = shapes.polygon(shapes.circle((0, 0), POND_RADIUS), WATER_Y).mapped(
        (-corner[0], -corner[1]), corner
    )
    post = [(0.9, WATER_Y), (0.85, WATER_Y + 0.2), (0.45, WATER_Y + 0.35), (0.3, -0.4), (0, -0.12)]
    things = [shapes.lathe(post, 16).painted(STONE)]
    things += [lantern().moved(5.2, WATER_Y).turned(y=degrees) for degrees in (-32, 18, 58, 122, 162, 212)]
    random = np.random.RandomState(4)
    for i in range(22):
        plant = lily(random.uniform(0.25, 0.48), i % 3 == 0).turned(y=random.uniform(0, 360))
        distance = (4.3, 6.2, 7.4)[i % 3] + random.uniform(-0.2, 0.3)
        things.append(plant.moved(distance, WATER_Y).turned(y=i * 137.5))
    dusk = join(things).shaded(lambda p: np.clip(1.5 - np.hypot(p[:, 0], p[:, 2]) / 9, 0, 1))
    return [Part(water, water_picture()), Part(dusk)]


def wrestler_picture() -> Floats:
    """A scowl, a topknot and a belt, on white that takes the ball's colour."""
    x, y = image.grid(384, 192, (-180, 90), (180, -90))
    side = np.abs(x)

    def stroke(start: tuple[float, float], end: tuple[float, float], width: float) -> Floats:
        """Gives the distance in degrees from a line and its mirror image."""
        offset, line = np.dstack([side, y]) - floats(start), floats(end) - floats(start)
        share = np.clip(offset @ line / (line @ line), 0, 1)
        return floats(np.linalg.norm(offset - share[..., None] * line, axis=2) - width)

    hair = 56 - 34 * np.clip((side - 45) / 60, 0, 1) - 7 * np.exp(-side / 10) - y
    belt = np.abs(y + 55) - 8
    features = [stroke((9, 16), (35, 29), 4), stroke((21, 4), (21, 7), 6.5), stroke((0, -17), (14, -22), 2.8)]
    picture = image.filled(384, 192, "#ffffff")
    picture = image.paint(picture, "#e8c4c4", image.within(np.hypot(side - 40, y + 12) - 10, 2))
    return image.paint(picture, INK, image.within(np.min([hair, belt, *features], axis=0), 1))


def main() -> None:
    write_glb(HERE / "inner.glb", disc(0, INNER, "#dcb884"))
    write_glb(HERE / "middle.glb", disc(INNER, MIDDLE, "#cba06a"))
    write_glb(HERE / "outer.glb", disc(MIDDLE, OUTER, "#b78754"))
    write_glb(HERE / "pond.glb", pond())
    (HERE / "wrestler.png").write_bytes(image.png(wrestler_picture()))

    bump = sound.ring(0.18, [(150, 1, 0.045), (245, 0.6, 0.03), (520, 0.3, 0.012)])
    drum = sound.ring(0.45, [(82, 1, 0.13), (131, 0.6, 0.09), (176, 0.4, 0.06)])
    t = sound.times(0.12)
    plop = np.sin(2 * np.pi * (240 * t + 2200 * t * t)) * np.exp(-t / 0.04)
    spray = [(0, plop), (0.02, 0.7 * sound.hiss(0.6, 1800, 0.16)), (0.2, 0.25 * plop)]
    sound.write_wav(HERE / "bump.wav", bump + 0.5 * sound.hiss(0.18, 1400, 0.008))
    sound.write_wav(HERE / "drum.wav", drum + 0.25 * sound.hiss(0.45, 600, 0.015))
    sound.write_wav(HERE / "splash.wav", sound.mix(spray))


if __name__ == "__main__":
    main()
