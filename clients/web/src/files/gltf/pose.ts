// Where the vertices of a glTF primitive are drawn while no animation plays. Sums are grouped as the command
// line's are, so that both round alike.
import type { Matrix4 } from "three";

import { BadValue } from "../input/errors.js";
import { type Accessor, WIDTHS } from "./accessor.js";
import type { Primitive } from "./primitive.js";

export interface Vertex {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly mirrored: boolean;
}

function transformed({ elements: m }: Matrix4, x: number, y: number, z: number): Vertex {
  const determinant =
    m[0] * (m[5] * m[10] - m[9] * m[6]) +
    m[1] * (m[6] * m[8] - m[10] * m[4]) +
    m[2] * (m[4] * m[9] - m[8] * m[5]);
  const along = (axis: number) => m[axis] * x + m[4 + axis] * y + (m[8 + axis] * z + m[12 + axis]);
  return { x: along(0), y: along(1), z: along(2), mirrored: determinant < 0 };
}

export class Pose {
  readonly #positions: Accessor;
  readonly #joints: readonly Matrix4[];
  readonly #targets: { weight: number; displacements: Accessor }[] = [];
  /** Each entry gives every vertex four joints and their weights. */
  readonly #influences: { joints: Accessor; weights: Accessor }[] = [];

  /** `weights` are those of the morph targets. `joints` is empty if the node has no skin. */
  constructor(primitive: Primitive, weights: readonly number[], joints: readonly Matrix4[]) {
    this.#positions = primitive.positions;
    this.#joints = joints;
    weights.forEach((weight, target) => {
      const displacements = weight !== 0 && primitive.displacements(target);
      if (displacements) this.#targets.push({ weight, displacements });
    });
    for (let set = 0; joints.length > 0 && primitive.has(`JOINTS_${set}`); set++) {
      this.#influences.push({
        joints: primitive.attribute(`JOINTS_${set}`, "VEC4"),
        weights: primitive.attribute(`WEIGHTS_${set}`, "VEC4"),
      });
    }
  }

  get isSkinned(): boolean {
    return this.#influences.length > 0;
  }

  /** A skinned vertex follows its joints alone, and not the `transform` of its node. */
  place(element: number, transform: Matrix4): Vertex {
    const [x, y, z] = [this.#morphed(element, 0), this.#morphed(element, 1), this.#morphed(element, 2)];
    return this.isSkinned ? this.#skin(element, x, y, z) : transformed(transform, x, y, z);
  }

  #morphed(element: number, axis: number): number {
    let coordinate = this.#positions.at(element, axis);
    for (const { weight, displacements } of this.#targets)
      coordinate += weight * displacements.at(element, axis);
    return coordinate;
  }

  /** Linear blend skinning. Rounded weights seldom add up to exactly 1, so their sum divides them. */
  #skin(element: number, x: number, y: number, z: number): Vertex {
    const sum = { x: 0, y: 0, z: 0 };
    let total = 0;
    let mirrored = 0;
    for (const { joints, weights } of this.#influences) {
      for (let i = 0; i < WIDTHS.VEC4; i++) {
        const weight = weights.at(element, i);
        if (weight === 0) continue;
        const moved = transformed(this.#joint(joints.at(element, i)), x, y, z);
        sum.x += weight * moved.x;
        sum.y += weight * moved.y;
        sum.z += weight * moved.z;
        total += weight;
        if (moved.mirrored) mirrored += weight;
      }
    }
    // A vertex without weights is placed as three.js would draw it.
    if (total === 0) return transformed(this.#joint(this.#influences[0].joints.at(element, 0)), x, y, z);
    return { x: sum.x / total, y: sum.y / total, z: sum.z / total, mirrored: 2 * mirrored > total };
  }

  #joint(index: number): Matrix4 {
    const joint = this.#joints[index];
    if (joint) return joint;
    throw new BadValue(`a vertex uses joint ${index}, but its skin has ${this.#joints.length}`);
  }
}
