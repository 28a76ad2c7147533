// Where the camera starts.
import { Box2, Box3, Vector2, Vector3 } from "three";
import type { Seat } from "../../gen/carom/v1/scene_pb.js";
import type { Setting } from "../../gen/carom/v1/state_pb.js";
import { boundsOf, type ColliderModel } from "../colliders/collider-model.js";
import { cellAround, isPeriodic } from "../geometry/cell.js";
import { centreOf, cornersOf, radiusOf, vectorOf } from "../geometry/vectors.js";
import { Camera, Viewport } from "./camera.js";
import { plumeOf } from "./plume.js";

const MARGIN = 1.08; // Leaves some room around what is framed.
const MAX_TAN_HALF_FOV = 1.2; // 100 degrees; beyond it, spheres near the edge look like eggs.
// A game's camera is meant to show every collider if this does so on a wide window.
const WHOLE_GAME_TAN_HALF_FOV = 0.55;
const WIDE_WINDOW = new Viewport(1600, 900);
const STRAY_DISTANCE = 4; // In radii of the colliders' bounds.
const ROOM_AROUND_BALL = 8; // In its radii, where there is nothing else to go by.
const ROOM_AROUND_PLUME = 0.05; // In its radii, for the balls to bounce and roll in.
const PLUME_STRAY_DISTANCE = 1.5; // In radii of the room around the plumes.
const EMPTY_SCENE_RADIUS = 5;
const DEFAULT_RADIUS = 0.05; // A Spawn's radius, if it gives none.
// Vertices frame a round shape more closely than its box does. Of a larger mesh, this many are taken.
const MAX_VERTICES = 2000;
const CENTRING_PASSES = 2;
const FLATNESS = 4; // A table is this many times as broad as it is high.
const PORTRAIT_PITCH = 1.15; // Radians: steep enough to fill a phone, and shallow enough to show depth.
const MIN_GAIN_TO_ROTATE = 1.25; // How much larger a table must appear for the author's camera to be left.

interface Sphere {
  position: Vector3;
  radius: number;
}

function pointsOn(models: readonly ColliderModel[]): Vector3[] {
  const bounded = models.filter((model) => model.kind !== "plane");
  if (bounded.length > MAX_VERTICES) return cornersOf(boundsOf(models));
  const maxPerModel = Math.min(MAX_VERTICES, (50 * MAX_VERTICES) / bounded.length);
  return bounded.flatMap(({ surface, toWorld }) => {
    const count = surface.positions.length / 3;
    const taken = Math.floor(Math.min(count, maxPerModel));
    return Array.from({ length: taken }, (_, i) =>
      new Vector3().fromArray(surface.positions, 3 * Math.floor((i * count) / taken)).applyMatrix4(toWorld),
    );
  });
}

function boxAround(spheres: readonly Sphere[], radii: number): Box3 {
  const box = new Box3();
  for (const { position, radius } of spheres) {
    box.union(new Box3(position.clone(), position.clone()).expandByScalar(radii * radius));
  }
  return box;
}

// Grows a box to where each plane comes nearest to its centre.
function reachPlanes(box: Box3, models: readonly ColliderModel[]): Box3 {
  const centre = centreOf(box);
  for (const plane of models.filter(({ kind }) => kind === "plane"))
    box.expandByPoint(plane.localPoint(centre).setY(0).applyMatrix4(plane.toWorld));
  return box;
}

// For a scene with no colliders but planes. Balls from an emitter roll away for ever, so its plume counts for
// more than they do.
function roomAround(setting: Setting, planes: readonly ColliderModel[], balls: readonly Sphere[]): Box3 {
  const room = boxAround(emitterSpheres(setting), ROOM_AROUND_BALL);
  for (const { emitter } of setting.emitters) if (emitter) room.union(plumeOf(emitter, setting, planes));
  room.expandByScalar(ROOM_AROUND_PLUME * radiusOf(room));
  const [centre, limit] = [centreOf(room), PLUME_STRAY_DISTANCE * radiusOf(room) || Infinity];
  const near = balls.filter(({ position }) => position.distanceTo(centre) <= limit);
  room.union(boxAround(near, ROOM_AROUND_BALL));
  if (room.isEmpty()) room.expandByPoint(new Vector3()).expandByScalar(EMPTY_SCENE_RADIUS);
  return reachPlanes(room, planes);
}

// An emitter counts as a ball that fills its box.
function emitterSpheres({ emitters }: Setting): Sphere[] {
  return emitters.map(({ emitter }) => ({
    position: vectorOf(emitter?.particle?.position),
    radius: (emitter?.particle?.radius ?? DEFAULT_RADIUS) + vectorOf(emitter?.particle?.spread).length(),
  }));
}

/** The cell of periodic space, around the scene's contents where it does not wrap. Empty in open space. */
export function cellOf(setting: Setting, models: readonly ColliderModel[], balls: readonly Sphere[]): Box3 {
  const period = vectorOf(setting.periodic);
  if (!isPeriodic(period)) return new Box3();
  const contents = boundsOf(models).union(boxAround([...balls, ...emitterSpheres(setting)], 1));
  if (contents.isEmpty()) contents.expandByPoint(new Vector3());
  return cellAround(reachPlanes(contents, models), period);
}

// The colliders, and the balls that have not strayed far from them.
function pointsToFrame(
  setting: Setting,
  models: readonly ColliderModel[],
  balls: readonly Sphere[],
): Vector3[] {
  const bounds = boundsOf(models);
  if (bounds.isEmpty()) return cornersOf(roomAround(setting, models, balls));
  const centre = centreOf(bounds);
  const limit = STRAY_DISTANCE * radiusOf(bounds);
  const near = [...balls, ...emitterSpheres(setting)].filter(
    ({ position }) => !bounds.containsPoint(position) && position.distanceTo(centre) <= limit,
  );
  return [...pointsOn(models), ...cornersOf(boxAround(near, 1))];
}

// Each point's distance behind the target, and from the line of sight in shares of the room that there is.
function offsets(camera: Camera, points: readonly Vector3[]): { depth: number; aside: number }[] {
  const { viewRotation, target, viewport } = camera;
  return points.map((point) => {
    const { x, y, z } = point.clone().sub(target).applyMatrix4(viewRotation);
    const share = Math.max(Math.abs(x) / viewport.free.x, Math.abs(y) / viewport.free.y);
    return { depth: -z, aside: MARGIN * viewport.span * share };
  });
}

// The tanHalfFov that would just show the points; infinite if one is behind the eye.
function tanHalfFovToShow(camera: Camera, points: readonly Vector3[]): number {
  return offsets(camera, points).reduce(
    (widest, { depth, aside }) => Math.max(widest, aside / Math.max(camera.distance + depth, 0)),
    0,
  );
}

function approach(camera: Camera, points: readonly Vector3[]): Camera {
  camera.distance = offsets(camera, points).reduce(
    (distance, { depth, aside }) => Math.max(distance, aside / camera.tanHalfFov - depth),
    Number.EPSILON,
  );
  return camera;
}

// Aims at the points, from as near as shows them all.
function fitToPoints(camera: Camera, points: readonly Vector3[]): Camera {
  camera.target = centreOf(new Box3().setFromPoints([...points]));
  return approach(camera, points);
}

// In perspective a table's near end is the larger, so a view of its middle wastes room beyond the far end.
function centreOnScreen(camera: Camera, points: readonly Vector3[]): Camera {
  for (let pass = 0; pass < CENTRING_PASSES; pass++) {
    const seen = new Box2().setFromPoints(points.flatMap((point) => camera.pixelOf(point) ?? []));
    camera.pan(camera.viewport.centre.clone().sub(seen.getCenter(new Vector2())));
    approach(camera, points);
  }
  return camera;
}

function lookAt(eye: Vector3, target: Vector3, viewport: Viewport): Camera {
  const back = eye.clone().sub(target);
  return Object.assign(new Camera(viewport), {
    target,
    distance: back.length(),
    yaw: Math.atan2(back.x, back.z),
    pitch: Math.atan2(back.y, Math.hypot(back.x, back.z)),
  });
}

// Scenes' cameras are written for wide windows. On a tall one, a table is better seen from above and from one
// end.
function portraitCamera(given: Camera, points: readonly Vector3[], keepsSide: boolean): Camera | undefined {
  const size = new Box3().setFromPoints([...points]).getSize(new Vector3());
  const { viewport } = given;
  if (viewport.free.y <= viewport.free.x || FLATNESS * size.y > Math.min(size.x, size.z)) return undefined;
  const from = (yaw: number) => {
    const pitch = Math.max(given.pitch, PORTRAIT_PITCH);
    const camera = Object.assign(new Camera(viewport), { yaw, pitch, tanHalfFov: 0.25 });
    return centreOnScreen(fitToPoints(camera, points), points);
  };
  const kept = from(given.yaw);
  if (keepsSide) return kept;
  const lengthwise = size.x > size.z ? Math.PI / 2 : 0;
  const turned = from(Math.cos(given.yaw - lengthwise) < -1e-9 ? lengthwise + Math.PI : lengthwise);
  return MIN_GAIN_TO_ROTATE * turned.distance < kept.distance ? turned : kept;
}

// Keeps the angle of view from top to bottom, which a tall window would otherwise make very wide.
function backOff(camera: Camera): Camera {
  const tallness = camera.viewport.free.y / camera.viewport.span;
  camera.distance *= tallness;
  camera.tanHalfFov /= tallness;
  return camera;
}

/** The seat's camera, or else the scene's. */
export function givenCamera(setting: Setting, seat?: Seat): Setting["camera"] {
  return seat?.camera ?? setting.camera;
}

/**
 * The given camera, with the field of view widened if that takes in every collider. Without one, a camera
 * that frames the scene. In periodic space, the cell stands for the colliders.
 */
export function initialCamera(
  setting: Setting,
  colliders: readonly ColliderModel[],
  balls: readonly Sphere[],
  viewport: Viewport,
  seat?: Seat,
): Camera {
  // Hidden solids are where a scene's art is. Hidden sensors may lie far outside it.
  const models = colliders.filter(({ collider }) => !(collider.hidden && collider.sensor));
  const given = givenCamera(setting, seat);
  const [eye, target] = [vectorOf(given?.position), vectorOf(given?.target)];
  const cell = cornersOf(cellOf(setting, models, balls));
  if (eye.equals(target)) {
    return fitToPoints(new Camera(viewport), cell.length > 0 ? cell : pointsToFrame(setting, models, balls));
  }
  const camera = lookAt(eye, target, viewport);
  if (given?.follow) return backOff(camera);
  const points = cell.length > 0 ? cell : pointsOn(models);
  const isGameCloseUp =
    setting.seats.length > 0 &&
    !(tanHalfFovToShow(lookAt(eye, target, WIDE_WINDOW), points) <= WHOLE_GAME_TAN_HALF_FOV);
  if (isGameCloseUp) return backOff(camera);
  const needed = tanHalfFovToShow(camera, points);
  // If no reasonable field of view shows every collider, the scene's camera is meant as a close-up.
  if (points.length === 0 || !(needed <= MAX_TAN_HALF_FOV)) return camera;
  // A tall scene has room to spare on a tall screen, where the default field of view would leave it small.
  camera.tanHalfFov = Math.max(needed, (camera.tanHalfFov * viewport.span) / viewport.free.y);
  return portraitCamera(camera, points, seat?.camera !== undefined) ?? camera;
}
