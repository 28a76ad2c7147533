// Geometry that the view's parts share. Metres, in doubles: only what goes to the GPU is narrowed to floats.
import { type Box3, Euler, MathUtils, Quaternion, Vector3 } from "three";

export const AXES: readonly Vector3[] = [new Vector3(1, 0, 0), new Vector3(0, 1, 0), new Vector3(0, 0, 1)];
export const UP = AXES[1];

/** A particle as it is shown at one instant. */
export interface Ball {
  id: number;
  position: Vector3;
  velocity: Vector3;
  radius: number;
  /** 0xRRGGBB. */
  color: number;
  group: string;
}

/** The protocol leaves a vector empty to mean its default. */
export function vectorOf(numbers: ArrayLike<number> | undefined, otherwise = 0): Vector3 {
  return numbers?.length === 3 ? new Vector3().fromArray(numbers) : new Vector3().setScalar(otherwise);
}

/** Takes degrees about the fixed x, then y, then z axis, as in Collider.rotation. */
export function orientationOf(degrees: ArrayLike<number>): Quaternion {
  const [x, y, z] = vectorOf(degrees).multiplyScalar(MathUtils.DEG2RAD);
  return new Quaternion().setFromEuler(new Euler(x, y, z, "ZYX"));
}

/** Normalizes a direction whose square may overflow or underflow. Undefined for zero. */
export function directionOf(numbers: readonly number[] | undefined): Vector3 | undefined {
  const vector = vectorOf(numbers);
  const longest = Math.max(...vector.toArray().map(Math.abs));
  return longest > 0 ? vector.divideScalar(longest).normalize() : undefined;
}

/** The unit vector that is `turns` of the way around a unit axis. */
export function around(axis: Vector3, turns: number): Vector3 {
  const across = axis.clone().cross(Math.abs(axis.y) < 0.9 ? UP : AXES[0]);
  return across.normalize().applyAxisAngle(axis, 2 * Math.PI * turns);
}

export function along(from: Vector3, direction: Vector3, distance: number): Vector3 {
  return from.clone().addScaledVector(direction, distance);
}

/** The corners of a box, none if it is empty. Each bit of a corner's index selects the side on one axis. */
export function cornersOf(box: Box3): Vector3[] {
  if (box.isEmpty()) return [];
  const side = (bit: number) => (bit ? box.max : box.min);
  return Array.from({ length: 8 }, (_, i) => new Vector3(side(i & 1).x, side(i & 2).y, side(i & 4).z));
}

/** The radius of the box's bounding sphere. */
export function radiusOf(box: Box3): number {
  return box.isEmpty() ? 0 : box.min.distanceTo(box.max) / 2;
}

export function centreOf(box: Box3): Vector3 {
  return box.getCenter(new Vector3());
}
