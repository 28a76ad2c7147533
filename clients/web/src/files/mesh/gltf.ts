// glTF 2.0 and GLB: every triangle of the default scene, where its node puts it.
//
// three.js's GLTFLoader fetches buffers and images, even those inside the file, through URLs that the page's
// content policy forbids.
import { Matrix4, Quaternion, Vector3 } from "three";

import { BadValue } from "../errors.js";
import { checkMeshSize } from "../limits.js";
import type { MeshBuilder } from "./builder.js";
import type { JsonObject } from "./gltf-json.js";
import { accessorOf, loadModel, type Model } from "./gltf-model.js";
import type { Scanner } from "./scanner.js";

// A primitive's modes. Those below them are points and lines.
const TRIANGLES = 4;
const STRIP = 5;
const FAN = 6;

const IDENTITY = new Matrix4();

/** A node or a mesh, and where it is. */
interface Placement {
  readonly index: number;
  readonly transform: Matrix4;
}

/** A mesh in its own coordinates. */
interface Part {
  readonly vertices: number[];
  readonly triangles: number[];
}

// Sums here and in `append` are grouped as the command line's are, so that both round alike.
function localTransform(node: JsonObject): Matrix4 {
  if (node.list("matrix").length > 0)
    return new Matrix4().fromArray(node.numbers("matrix", IDENTITY.elements));
  const [x, y, z, w] = node.numbers("rotation", [0, 0, 0, 1]);
  const shrink = 1 / Math.sqrt(w * w + x * x + (y * y + z * z));
  return new Matrix4().compose(
    new Vector3().fromArray(node.numbers("translation", [0, 0, 0])),
    shrink < Infinity ? new Quaternion(x * shrink, y * shrink, z * shrink, w * shrink) : new Quaternion(),
    new Vector3().fromArray(node.numbers("scale", [1, 1, 1])),
  );
}

/** The nodes of the default scene or, in a file with no scenes, those that are nobody's child. */
function findRoots(root: JsonObject): readonly number[] {
  if (root.list("scenes").length > 0) return root.entry("scenes", root.whole("scene", 0)).wholes("nodes");
  const nodes = root.entries("nodes");
  const children = new Set(nodes.flatMap((node) => node.wholes("children")));
  return [...nodes.keys()].filter((index) => !children.has(index));
}

function placeMeshes(root: JsonObject): Placement[] {
  const unplaced = root.list("nodes").length === 0 ? root.list("meshes") : [];
  const meshes = unplaced.map((_, index) => ({ index, transform: IDENTITY }));
  // A Map's iterator goes on to what is added meanwhile, so this is the queue too.
  const parentTransforms = new Map<number, Matrix4>();
  const enqueue = (indices: readonly number[], parent: Matrix4) => {
    for (const index of indices) {
      if (parentTransforms.has(index)) throw new BadValue("a node has two parents or is its own ancestor");
      parentTransforms.set(index, parent);
    }
  };
  enqueue(findRoots(root), IDENTITY);
  for (const [index, parent] of parentTransforms) {
    const node = root.entry("nodes", index);
    if (node.has("extensions") && node.object("extensions").has("EXT_mesh_gpu_instancing")) {
      throw new BadValue(
        "uses EXT_mesh_gpu_instancing, which is not supported: export the instances as nodes",
      );
    }
    const transform = localTransform(node).premultiply(parent);
    if (node.has("mesh")) meshes.push({ index: node.whole("mesh"), transform });
    enqueue(node.wholes("children"), transform);
  }
  return meshes;
}

/** Where a triangle's corners are in its primitive's list of indices. */
function cornersOf(triangle: number, mode: number): number[] {
  if (mode === STRIP) return [triangle, triangle + 1 + (triangle % 2), triangle + 2 - (triangle % 2)];
  if (mode === FAN) return [0, triangle + 1, triangle + 2];
  return [3 * triangle, 3 * triangle + 1, 3 * triangle + 2];
}

function decode(model: Model, primitive: JsonObject, part: Part): void {
  const mode = primitive.whole("mode", TRIANGLES);
  if (mode < TRIANGLES) return;
  if (mode > FAN) throw new BadValue(`unknown primitive mode ${mode}`);
  const positions = accessorOf(model, primitive.object("attributes").whole("POSITION"), "VEC3");
  const indices = primitive.has("indices")
    ? accessorOf(model, primitive.whole("indices"), "SCALAR")
    : undefined;
  const { count } = indices ?? positions;
  if (mode === TRIANGLES && count % 3 !== 0) {
    throw new BadValue(`a primitive has ${count} corners, which do not make whole triangles`);
  }
  const triangleCount = mode === TRIANGLES ? count / 3 : Math.max(count - 2, 0);
  checkMeshSize(0, part.triangles.length / 3 + triangleCount);

  // Primitives often share one long list of positions, so each takes only those that it uses.
  const taken = new Map<number, number>();
  const sharesCorners = indices !== undefined || mode !== TRIANGLES;
  for (let triangle = 0; triangle < triangleCount; triangle++) {
    for (const corner of cornersOf(triangle, mode)) {
      const index = indices ? indices.at(corner, 0) : corner;
      if (!(Number.isInteger(index) && index >= 0 && index < positions.count)) {
        throw new BadValue(`a triangle uses vertex ${index}, but its primitive has ${positions.count}`);
      }
      let vertex = taken.get(index);
      if (vertex === undefined) {
        vertex = part.vertices.length / 3;
        if (sharesCorners) taken.set(index, vertex);
        part.vertices.push(positions.at(index, 0), positions.at(index, 1), positions.at(index, 2));
      }
      part.triangles.push(vertex);
    }
  }
}

function append({ vertices, triangles }: Part, { elements: m }: Matrix4, mesh: MeshBuilder): void {
  const first = mesh.vertexCount;
  const placed = (at: number, axis: number) =>
    m[axis] * vertices[at] + m[4 + axis] * vertices[at + 1] + (m[8 + axis] * vertices[at + 2] + m[12 + axis]);
  for (let at = 0; at < vertices.length; at += 3) mesh.addVertex(placed(at, 0), placed(at, 1), placed(at, 2));
  for (let at = 0; at < triangles.length; at += 3) {
    mesh.addPolygon([first + triangles[at], first + triangles[at + 1], first + triangles[at + 2]]);
  }
}

export async function readGltf(
  { bytes }: Scanner,
  mesh: MeshBuilder,
  findFile: (path: string) => File,
): Promise<void> {
  const model = await loadModel(bytes, findFile);
  // One mesh used by many nodes makes a small file large, so count before copying.
  const parts = new Map<number, Part>();
  let coordinates = 0;
  let corners = 0;
  const instances = placeMeshes(model.root).map(({ index, transform }) => {
    let part = parts.get(index);
    if (!part) {
      part = { vertices: [], triangles: [] };
      parts.set(index, part);
      for (const primitive of model.root.entry("meshes", index).entries("primitives"))
        decode(model, primitive, part);
    }
    checkMeshSize((coordinates += part.vertices.length) / 3, (corners += part.triangles.length) / 3);
    return { part, transform };
  });
  for (const { part, transform } of instances) append(part, transform, mesh);
}
