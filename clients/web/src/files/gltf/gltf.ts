// glTF 2.0 and GLB: every triangle of the default scene, where it is drawn.
//
// three.js's GLTFLoader fetches buffers and images, even those inside the file, through URLs that the page's
// content policy forbids.
import type { Matrix4 } from "three";

import type { MeshBuilder } from "../geometry/mesh-builder.js";
import type { FindFile } from "../input/dropped-files.js";
import { checkMeshSize, MAX_MESH_TRIANGLES } from "../input/limits.js";
import type { Scanner } from "../input/scanner.js";
import type { JsonObject } from "./json.js";
import { loadModel, type Model } from "./model.js";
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

function append({ primitive: { elements, triangles }, pose, transform }: Copy, mesh: MeshBuilder): void {
  const first = mesh.vertexCount;
  const mirrored = elements.map((element) => {
    const vertex = pose.place(element, transform);
    mesh.addVertex(vertex.x, vertex.y, vertex.z);
    return vertex.mirrored;
  });
  for (let at = 0; at < triangles.length; at += 3) {
    const [a, b, c] = [first + triangles[at], first + triangles[at + 1], first + triangles[at + 2]];
    // A mirror turns the order of the corners round, and the front must stay the front.
    mesh.addPolygon(mirrored[triangles[at]] ? [a, c, b] : [a, b, c]);
  }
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

/** All that the default scene draws, once `checkSize` has passed its totals. */
export async function copiesOf(model: Model, checkSize: SizeCheck): Promise<Iterable<Copy>> {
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
  return copy(model, uses);
}

export async function readGltf({ bytes }: Scanner, mesh: MeshBuilder, findFile: FindFile): Promise<void> {
  for (const each of await copiesOf(await loadModel(bytes, findFile), checkMeshSize)) append(each, mesh);
}
