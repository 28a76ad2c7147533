// Turns a click into balls in the scene.
import { create } from "@bufbuild/protobuf";
import { MathUtils, Matrix3, Plane, type Ray, Triangle, type Vector2, Vector3 } from "three";
import { Pair_Response, type Spawn, SpawnSchema } from "../../gen/carom/v1/scene_pb.js";
import type { Setting } from "../../gen/carom/v1/state_pb.js";
import type { Camera } from "../camera/camera.js";
import type { ColliderModel } from "../colliders/collider-model.js";
import type { Cutaway, Faces } from "../colliders/cutaway.js";
import { readTriangle } from "../geometry/surface.js";
import { type Ball, centreOf, directionOf, UP, vectorOf } from "../geometry/vectors.js";

const CLEARANCE = 3; // Radii between a new ball's centre and a wall, where there is room.
const RADIUS_SHARE = 0.01; // Of the camera's distance, in a scene without balls.
// The half-extent of a box, in radii times the cube root of their number, that balls fill a fifth of.
const ROOM_PER_BALL = 1.38;
// The same for a square, by the square root of their number.
const FLAT_ROOM_PER_BALL = 2;

/** What a click spawns. */
export interface SpawnSettings {
  count: number;
  radius: number;
  /** In a random direction for each ball. */
  speed: number;
  group: string;
}

/** What a click is made in. */
export interface SpawnScene {
  setting: Setting;
  models: readonly ColliderModel[];
  cutaway: Cutaway;
  /** A sample of the balls that are there, or were. */
  balls?: readonly Ball[];
}

interface Hit {
  distance: number;
  /** Of the angle between the ray and the normal; negative on a front face. */
  cosine: number;
  glass: boolean;
}

function hitsOn(model: ColliderModel, ray: Ray, glass: Faces): Hit[] {
  const local = ray.clone().applyMatrix4(model.toLocal);
  const normalToWorld = new Matrix3().getNormalMatrix(model.toWorld);
  const hitAt = (point: Vector3, normal: Vector3): Hit => {
    const cosine = normal.applyNormalMatrix(normalToWorld).dot(ray.direction);
    const distance = point.applyMatrix4(model.toWorld).distanceTo(ray.origin);
    return { distance, cosine, glass: glass === "both" || glass === (cosine < 0 ? "front" : "back") };
  };
  const point = new Vector3();
  if (model.kind === "plane") {
    const distance = -local.origin.y / local.direction.y;
    return distance > 0 && distance < Infinity ? [hitAt(local.at(distance, point), UP.clone())] : [];
  }
  if (!ray.intersectsBox(model.bounds)) return [];
  const { positions, triangles } = model.surface;
  const triangle = new Triangle();
  const hits: Hit[] = [];
  for (let t = 0; t < triangles.length / 3; t++) {
    const { a, b, c } = readTriangle(positions, triangles, t, triangle);
    if (local.intersectTriangle(a, b, c, false, point))
      hits.push(hitAt(point, triangle.getNormal(new Vector3())));
  }
  return hits;
}

/**
 * The point of `ray` at which to put a ball. It is in front of the first opaque wall and behind any glass
 * before that, and otherwise as near as can be to `depth` along the ray.
 */
export function placeAlong(
  ray: Ray,
  depth: number,
  radius: number,
  models: readonly ColliderModel[],
  cutaway: Cutaway,
) {
  const hits = models
    .filter((model) => !model.collider.sensor && !model.collider.hidden)
    .flatMap((model) => hitsOn(model, ray, cutaway.glassFaces(model, ray.origin)))
    .sort((a, b) => a.distance - b.distance);
  hits.unshift({ distance: 0, cosine: 1, glass: true });
  hits.push({ distance: Infinity, cosine: 1, glass: false });
  const wall = hits.findIndex((hit) => !hit.glass);
  const [near, far] = [hits[wall - 1], hits[wall]];
  const nearest = near.distance + (CLEARANCE * radius) / Math.abs(near.cosine);
  const farthest = far.distance - (CLEARANCE * radius) / Math.abs(far.cosine);
  const fits = nearest <= farthest;
  return ray.at(
    fits ? MathUtils.clamp(depth, nearest, farthest) : (near.distance + far.distance) / 2,
    new Vector3(),
  );
}

/** A new ball is like the one of middling speed, so that it fits in whatever the scene's scale. */
export function typicalSpawn(balls: readonly Ball[], camera: Camera): SpawnSettings {
  if (balls.length === 0) return { count: 1, radius: RADIUS_SHARE * camera.distance, speed: 0, group: "" };
  const bySpeed = [...balls].sort((a, b) => a.velocity.lengthSq() - b.velocity.lengthSq());
  const { radius, velocity, group } = bySpeed[balls.length >> 1];
  return { count: 1, radius, speed: velocity.length(), group };
}

function collidesWithItself({ pairs }: Setting, group: string): boolean {
  return !pairs.some(
    ({ response, groups }) =>
      response === Pair_Response.PASS && groups.every((name) => name === (group || "default")),
  );
}

// A plane lock gives only a direction. Play is at the level of the balls, or of where they come from, or else
// of the colliders.
function planeOfPlay({ setting, models, balls = [] }: SpawnScene): Plane | undefined {
  const normal = directionOf(setting.planeLock);
  if (!normal) return undefined;
  const sources = [
    ...setting.emitters.map(({ emitter }) => emitter?.particle),
    ...setting.seats.flatMap(({ spawns }) => spawns.map(({ particle }) => particle)),
  ];
  const points = [
    balls.map(({ position }) => position),
    sources.map((particle) => vectorOf(particle?.position)),
    models.filter(({ kind }) => kind !== "plane").map((model) => centreOf(model.bounds)),
  ].find((candidates) => candidates.length > 0);
  const levels = points?.map((point) => point.dot(normal)).sort((a, b) => a - b) ?? [0];
  return new Plane(normal, -levels[levels.length >> 1]);
}

// A spread is a box along the axes, so it can lie flat only in a plane that is across one of them.
function spreadOf(count: number, radius: number, plane: Plane | undefined): number[] {
  const inPlane = plane?.normal.toArray().map((component) => Number(component === 0));
  return inPlane && inPlane[0] + inPlane[1] + inPlane[2] === 2
    ? inPlane.map((share) => share * FLAT_ROOM_PER_BALL * radius * Math.sqrt(count))
    : new Array<number>(3).fill(ROOM_PER_BALL * radius * Math.cbrt(count));
}

export function spawnUnder(
  pixel: Vector2,
  camera: Camera,
  { count, radius, speed, group }: SpawnSettings,
  scene: SpawnScene,
): Spawn {
  const plane = planeOfPlay(scene);
  const needsRoom = count > 1 && collidesWithItself(scene.setting, group);
  const spread = needsRoom ? spreadOf(count, radius, plane) : [0, 0, 0];
  const ray = camera.rayThrough(pixel);
  const depth = camera.target.clone().sub(ray.origin).dot(ray.direction);
  const point = new Vector3();
  const position = plane
    ? plane.projectPoint(ray.intersectPlane(plane, point) ?? ray.at(depth, point), new Vector3())
    : placeAlong(ray, depth, radius + spread[0] / 2, scene.models, scene.cutaway);
  return create(SpawnSchema, {
    position: position.toArray(),
    spread,
    count: BigInt(count),
    radius,
    speed,
    group,
  });
}
