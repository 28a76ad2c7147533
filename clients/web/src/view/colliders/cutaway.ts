// Decides which walls are drawn as glass, so that they do not hide the particles.
//
// Nothing in a mesh says whether it is a cave or a statue, but the particles do: they are inside the one and
// outside the other. So `classifyWalls` finds the side of each wall that they are on, and the wall is glass
// when seen from the other side. Planes and thin boxes are walls too, since rooms are built from them. A
// shield is told from a room's wall by the particles too: they pass it and move on.
import type { Vector3 } from "three";
import { type Surface, windingNumber } from "../geometry/surface.js";
import type { ColliderModel } from "./collider-model.js";

const SLAB_RATIO = 4; // A box is a wall when it is this many times wider and taller than thick.
// A flat wall takes a side at the first share of the particles, and gives it up below the second.
const SHARE_TO_TAKE_SIDE = 0.9;
const SHARE_TO_KEEP_SIDE = 0.6;
// A thin box is a wall only while a particle is across from its face, enlarged by this factor.
const FACE_REACH = 2;
// Winding numbers; a flat sheet comes close to a half. A mesh takes a side above the first, and keeps it
// while any particle is above the second. One that passes the third is closed, and keeps its side for good.
const WINDING_TO_TAKE_SIDE = 0.55;
const WINDING_TO_KEEP_SIDE = 0.25;
const CLOSED_WINDING = 0.99;
// Triangle tests per mesh and call, which take some 20 ms. One particle is always tested.
const TRIANGLE_TEST_BUDGET = 300_000;

/** Which walls are drawn as glass: those that would hide the balls, every mesh too, or none. */
export type WallStyle = "automatic" | "cutAway" | "solid";

/** Faces of a collider's surface. The front is the outside. */
export type Faces = "none" | "front" | "back" | "both";

interface Wall {
  surface: Surface;
  /** 1 if the particles are in front of it, -1 if they are behind or inside, otherwise 0. */
  side: number;
  isClosed?: boolean;
}

// The local axis that a plane or a thin, solid box is flat across.
function flatAxis({ kind, collider, scale }: ColliderModel): number | undefined {
  if (kind === "plane") return 1;
  if (kind !== "box" || collider.hollow) return undefined;
  const size = scale.toArray();
  return [0, 1, 2].find((i) => SLAB_RATIO * size[i] <= Math.min(size[(i + 1) % 3], size[(i + 2) % 3]));
}

function sideOfFlat(points: readonly Vector3[], axis: number, side: number): number {
  const shareOn = (candidate: number) =>
    points.filter((point) => candidate * point.getComponent(axis) > 0).length / points.length;
  const taken = [1, -1].find((candidate) => shareOn(candidate) >= SHARE_TO_TAKE_SIDE);
  return taken ?? (shareOn(side) >= SHARE_TO_KEEP_SIDE ? side : 0);
}

function sideOfBox(points: readonly Vector3[], axis: number, side: number): number {
  const isAcross = (point: Vector3) =>
    [1, 2].every((i) => Math.abs(point.getComponent((axis + i) % 3)) <= FACE_REACH);
  return points.some(isAcross) ? sideOfFlat(points, axis, side) : 0;
}

// Particles far from a mesh say nothing about it, so only those within its bounds have a vote.
function classifyMesh(points: readonly Vector3[], { surface, side }: Wall): Wall {
  const isVoter = (point: Vector3) => surface.bounds.containsPoint(point);
  const voters = points.filter(isVoter);
  const windings = (side === 0 ? voters : [...voters, ...points.filter((point) => !isVoter(point))])
    .slice(0, Math.ceil((3 * TRIANGLE_TEST_BUDGET) / surface.triangles.length))
    .map((point) => windingNumber(surface, point));
  const countAbove = (least: number, candidate: number) =>
    windings.filter((winding) => -candidate * winding > least).length;
  if (side !== 0) return { surface, side: countAbove(WINDING_TO_KEEP_SIDE, side) > 0 ? side : 0 };
  const taken = [-1, 1].find((each) => 2 * countAbove(WINDING_TO_TAKE_SIDE, each) > windings.length) ?? 0;
  return { surface, side: taken, isClosed: countAbove(CLOSED_WINDING, taken) > 0 };
}

function classify(model: ColliderModel, sample: readonly Vector3[], wall: Wall): Wall {
  const axis = flatAxis(model);
  if (wall.isClosed || (axis === undefined && model.kind !== "mesh")) return wall;
  const points = sample.map((point) => model.localPoint(point));
  if (axis === undefined) return classifyMesh(points, wall);
  if (model.kind === "box") return { ...wall, side: sideOfBox(points, axis, wall.side) };
  return points.length === 0 ? wall : { ...wall, side: sideOfFlat(points, axis, wall.side) };
}

export class Cutaway {
  style: WallStyle = "automatic";
  // By collider.
  #walls = new Map<number, Wall>();

  /** Finds the side of each wall that a sample of the particles is on. Returns whether any side changed. */
  classifyWalls(models: readonly ColliderModel[], sample: readonly Vector3[]): boolean {
    const solids = models.filter((model) => !model.collider.sensor);
    const walls = solids.map((model) => classify(model, sample, this.#wallOf(model)));
    const changed = solids.some((model, i) => walls[i].side !== this.#wallOf(model).side);
    this.#walls = new Map(solids.map(({ id }, i) => [id, walls[i]]));
    return changed;
  }

  glassFaces(model: ColliderModel, eye: Vector3): Faces {
    if (model.collider.sensor) return "both";
    if (this.style === "solid") return "none";
    if (model.collider.hollow) return "front";
    const [{ side }, axis] = [this.#wallOf(model), flatAxis(model)];
    if (axis !== undefined) return side * model.localPoint(eye).getComponent(axis) < 0 ? "both" : "none";
    if (side > 0) return "back";
    return side < 0 || (this.style === "cutAway" && model.kind === "mesh") ? "front" : "none";
  }

  // A collider that changes its shape is classified again.
  #wallOf({ id, surface }: ColliderModel): Wall {
    const found = this.#walls.get(id);
    return found?.surface === surface ? found : { surface, side: 0 };
  }
}
