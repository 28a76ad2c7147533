// glTF 2.0 and GLB: every triangle of the default scene, where it is drawn.
//
// three.js's GLTFLoader fetches buffers and images, even those inside the file, through URLs that the page's
// content policy forbids.
import type { Matrix4 } from "three";

import { MAX_MESH_TRIANGLES } from "../input/limits.js";
import type { JsonObject } from "./json.js";
import type { Model } from "./model.js";
import { instancesOf, type Placement, placeMeshes, Skins } from "./nodes.js";
import { Pose } from "./pose.js";
import { Primitive, type SizeCheck } from "./primitive.js";

/** A primitive in one of the places where it is drawn. */
export interface Copy {
  readonly primitive: Primitive;
  readonly pose: Pose;
  readonly transform: Matrix4;
}

/** An entry of "meshes". */
interface Part {
  /** Those that have triangles. */
  readonly primitives: Primitive[];
  vertices: number;
  triangles: number;
}

async function readPart(model: Model, entry: JsonObject, checkSize: SizeCheck): Promise<Part> {
  const part: Part = { primitives: [], vertices: 0, triangles: 0 };
  for (const json of entry.entries("primitives")) {
    const primitive = await Primitive.read(model, json, checkSize);
    if (!primitive?.triangles.length) continue;
    part.vertices += primitive.elements.length;
    part.triangles += primitive.triangles.length / 3;
    checkSize(part.vertices, part.triangles);
    part.primitives.push(primitive);
  }
  return part;
}

function* copy(model: Model, uses: readonly [Placement, Part][]): Generator<Copy> {
  const skins = new Skins(model);
  for (const [placement, part] of uses) {
    const { node } = placement;
    const weighted = node?.list("weights").length ? node : model.root.entry("meshes", placement.mesh);
    const weights = weighted.numbers("weights");
    const joints = node?.has("skin") ? skins.jointsOf(node.whole("skin")) : [];
    const instances = instancesOf(model, placement);
    for (const primitive of part.primitives) {
      const pose = new Pose(primitive, weights, joints);
      for (let i = 0; i < instances.count; i++)
        yield { primitive, pose, transform: instances.transformOf(i) };
    }
  }
}

/** All that the default scene draws. Its copies can be gone through once. */
interface Drawing {
  readonly copies: Iterable<Copy>;
  readonly vertexCount: number;
  readonly triangleCount: number;
}

/** Makes no copy before `checkSize` has passed the totals. */
export async function drawingOf(model: Model, checkSize: SizeCheck): Promise<Drawing> {
  // One mesh used many times makes a small file large, so count before copying.
  const parts = new Map<number, Part>();
  const uses: [Placement, Part][] = [];
  let vertices = 0;
  let triangles = 0;
  for (const placement of placeMeshes(model.root)) {
    const part =
      parts.get(placement.mesh) ??
      (await readPart(model, model.root.entry("meshes", placement.mesh), checkSize));
    parts.set(placement.mesh, part);
    // Capped, so that the products stay exact.
    const copies = Math.min(instancesOf(model, placement).count, MAX_MESH_TRIANGLES + 1);
    checkSize((vertices += copies * part.vertices), (triangles += copies * part.triangles));
    uses.push([placement, part]);
  }
  return { copies: copy(model, uses), vertexCount: vertices, triangleCount: triangles };
}
