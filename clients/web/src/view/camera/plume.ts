// Where an emitter's balls will fly, for framing a scene before there are any.
import { Box3, MathUtils, type Vector3 } from "three";
import type { Emitter } from "../../gen/carom/v1/scene_pb.js";
import type { Setting } from "../../gen/carom/v1/state_pb.js";
import { weightsAfter } from "../../lib/index.js";
import type { ColliderModel } from "../colliders/collider-model.js";
import { along, around, directionOf, UP, vectorOf } from "../geometry/vectors.js";

const STEP_SECONDS = 0.05;
const MAX_SECONDS = 10;
const OPEN_SECONDS = 1.5; // How much is framed of a flight that meets no plane.
const DIRECTIONS_PER_RING = 4;

// Along the cone's axis, on its rim, and half way between.
function launchVelocities({ particle, direction, cone }: Emitter): Vector3[] {
  const axis = directionOf(direction) ?? UP;
  const ring = (angle: number) =>
    Array.from({ length: DIRECTIONS_PER_RING }, (_, i) =>
      axis.clone().applyAxisAngle(around(axis, i / DIRECTIONS_PER_RING), MathUtils.degToRad(angle)),
    );
  return [axis, ...ring(cone / 2), ...ring(cone)].map((heading) =>
    along(vectorOf(particle?.velocity), heading, particle?.speed ?? 0),
  );
}

/** The bounds of the flights from an emitter, each as far as the first of the planes that it meets. */
export function plumeOf(emitter: Emitter, setting: Setting, planes: readonly ColliderModel[]): Box3 {
  const start = vectorOf(emitter.particle?.position);
  const acceleration = along(vectorOf(setting.gravity), vectorOf(setting.wind), setting.drag);
  const sides = planes.map((plane) => Math.sign(plane.localPoint(start).y) || 1);
  const hasLanded = (point: Vector3) => planes.some((plane, i) => sides[i] * plane.localPoint(point).y < 0);
  const steps = Math.min(emitter.particle?.lifetime || Infinity, MAX_SECONDS) / STEP_SECONDS;
  const flights = launchVelocities(emitter).flatMap((velocity) => {
    const points = [start];
    for (let step = 1; step <= steps; step++) {
      const weights = weightsAfter(step, STEP_SECONDS, setting.drag);
      const point = along(start, velocity, weights.positionPerVelocity);
      if (hasLanded(point.addScaledVector(acceleration, weights.positionPerAcceleration))) return points;
      points.push(point);
    }
    return points.slice(0, 1 + OPEN_SECONDS / STEP_SECONDS);
  });
  return new Box3().setFromPoints(flights);
}
