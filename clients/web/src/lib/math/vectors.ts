// The little geometry that colliders need. Nothing here changes its arguments.

export type Vec3 = [x: number, y: number, z: number];
export type Quaternion = [x: number, y: number, z: number, w: number];

export const zero = (): Vec3 => [0, 0, 0];
export const add = (a: Vec3, b: Vec3, times = 1): Vec3 => [
  a[0] + b[0] * times,
  a[1] + b[1] * times,
  a[2] + b[2] * times,
];
export const subtract = (a: Vec3, b: Vec3): Vec3 => add(a, b, -1);
export const scale = (a: Vec3, factor: number): Vec3 => [a[0] * factor, a[1] * factor, a[2] * factor];
export const dot = (a: Vec3, b: Vec3): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const length = (a: Vec3): number => Math.sqrt(dot(a, a));
export const cross = (a: Vec3, b: Vec3): Vec3 => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];
/** The unit vector along `a`, or zero for zero. */
export const normalize = (a: Vec3): Vec3 => scale(a, 1 / (length(a) || 1));
export const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);

/** The protocol leaves a vector empty to mean its default. */
export function vectorOr(numbers: readonly number[] | undefined, otherwise: Vec3 = zero()): Vec3 {
  return numbers?.length === 3 ? [numbers[0], numbers[1], numbers[2]] : otherwise;
}

const axisOf = (q: Quaternion): Vec3 => [q[0], q[1], q[2]];

export const inverse = ([x, y, z, w]: Quaternion): Quaternion => [-x, -y, -z, w];

function multiply(a: Quaternion, b: Quaternion): Quaternion {
  const [u, v] = [axisOf(a), axisOf(b)];
  return [...add(add(cross(u, v), v, a[3]), u, b[3]), a[3] * b[3] - dot(u, v)];
}

export function rotate(q: Quaternion, vector: Vec3): Vec3 {
  const twice = scale(cross(axisOf(q), vector), 2);
  return add(add(vector, twice, q[3]), cross(axisOf(q), twice));
}

/** Applies a rotation vector (axis times radians, in the world's frame) to an orientation. */
export function rotatedBy(orientation: Quaternion, rotation: Vec3): Quaternion {
  const angle = length(rotation);
  if (angle === 0) return orientation;
  return multiply([...scale(rotation, Math.sin(angle / 2) / angle), Math.cos(angle / 2)], orientation);
}

/** The shortest rotation vector that takes one orientation to the other. */
export function rotationBetween(from: Quaternion, to: Quaternion): Vec3 {
  const rotation = multiply(to, inverse(from));
  const angle = 2 * Math.atan2(length(axisOf(rotation)), Math.abs(rotation[3]));
  return scale(normalize(axisOf(rotation)), rotation[3] < 0 ? -angle : angle);
}

/** Takes degrees about the fixed x, then y, then z axis, as in Collider.rotation. */
export function orientationOf(degrees: Vec3): Quaternion {
  const [x, y, z] = scale(degrees, Math.PI / 180);
  return rotatedBy(rotatedBy(rotatedBy([0, 0, 0, 1], [x, 0, 0]), [0, y, 0]), [0, 0, z]);
}
