// Small scenes for the view's tests, and comparisons of what comes out.
import assert from "node:assert/strict";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { Vector3 } from "three";
import type { ColliderSchema } from "../../src/gen/carom/v1/scene_pb.js";
import { SettingSchema } from "../../src/gen/carom/v1/state_pb.js";
import { Camera, Viewport } from "../../src/view/camera/camera.js";
import { ColliderModelBuilder } from "../../src/view/colliders/collider-model.js";
import type { Ball } from "../../src/view/geometry/vectors.js";

export type ColliderInit = MessageInitShape<typeof ColliderSchema>;
type SettingInit = Omit<MessageInitShape<typeof SettingSchema>, "colliders" | "$typeName">;

export const at = (x: number, y: number, z: number) => new Vector3(x, y, z);
export const box = (...halfExtents: number[]) => ({ case: "box" as const, value: { halfExtents } });
export const plane = (...normal: number[]) => ({ case: "plane" as const, value: { normal } });
export const mesh = (hash: keyof typeof MESHES) => ({ case: "mesh" as const, value: { hash } });

const OCTAHEDRON = {
  vertices: [1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1],
  // Half of these are wound inward.
  triangles: [0, 1].flatMap((x) => [2, 3].flatMap((y) => [4, 5].flatMap((z) => [x, y, z]))),
};

export const MESHES = {
  octahedron: OCTAHEDRON,
  // A pyramid without its base, whose tip points along +z.
  dish: {
    vertices: [-1, -1, -0.5, 1, -1, -0.5, 1, 1, -0.5, -1, 1, -0.5, 0, 0, 0.5],
    triangles: [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4],
  },
  sheet: { vertices: [-1, 0, -1, 1, 0, -1, 1, 0, 1, -1, 0, 1], triangles: [0, 1, 2, 0, 2, 3] },
};

export function settingOf(colliders: ColliderInit[], rest: SettingInit = {}) {
  return create(SettingSchema, {
    ...rest,
    colliders: colliders.map((collider, i) => ({ id: i + 1, collider })),
  });
}

export async function sceneOf(colliders: ColliderInit[], rest: SettingInit = {}) {
  const setting = settingOf(colliders, rest);
  const models = await new ColliderModelBuilder().build(
    setting,
    async (hash) => MESHES[hash as keyof typeof MESHES],
  );
  return { setting, models };
}

export function ballAt(position: Vector3, rest: Partial<Ball> = {}): Ball {
  return { id: 1, position, velocity: at(0, 0, 0), radius: 0.1, color: 0, group: "default", ...rest };
}

/** Ten metres from the origin, where a metre is 100 pixels. It looks along -z, unless told otherwise. */
export function plainCamera(rest: Partial<Camera> = {}): Camera {
  return Object.assign(new Camera(new Viewport(1000, 800)), { yaw: 0, pitch: 0 }, rest);
}

export function assertNear(
  actual: Iterable<number> | undefined,
  expected: Iterable<number>,
  tolerance = 1e-6,
) {
  const [got, wanted] = [[...(actual ?? [])], [...expected]];
  assert.equal(got.length, wanted.length);
  got.forEach((value, i) => {
    assert.ok(Math.abs(value - wanted[i]) <= tolerance, `number ${i} is ${value}, and not ${wanted[i]}`);
  });
}
