// Joins all that a glTF or GLB file draws into one mesh, for a collider.
import type { MeshArrays } from "../../lib/index.js";
import { type FindFile, readBytes } from "../input/dropped-files.js";
import { BadValue } from "../input/errors.js";
import { checkMeshSize, MAX_MESH_COORDINATE, MAX_MESH_FILE_BYTES } from "../input/limits.js";
import { drawingOf } from "./gltf.js";
import { loadModel } from "./model.js";

// What people most often take for a model.
const OTHER_KINDS = [
  ["\x89PNG", "a PNG picture"],
  ["\xFF\xD8\xFF", "a JPEG picture"],
  ["%PDF-", "a PDF document"],
  ["PK\x03\x04", "a ZIP archive"],
];

function checkKind(bytes: Uint8Array): void {
  const startsWith = (start: string) => [...start].every((letter, at) => letter.charCodeAt(0) === bytes[at]);
  if (bytes.length === 0) throw new BadValue("is empty");
  if (startsWith("\xFF\xFE") || startsWith("\xFE\xFF")) {
    throw new BadValue("is UTF-16 text: save it as UTF-8 or ASCII");
  }
  for (const [start, kind] of OTHER_KINDS) {
    if (startsWith(start)) throw new BadValue(`is ${kind}, not a mesh`);
  }
}

function checked(coordinate: number): number {
  if (Math.abs(coordinate) <= MAX_MESH_COORDINATE) return coordinate;
  throw new BadValue(
    `a vertex has the coordinate ${coordinate}; it must be finite and within ±${MAX_MESH_COORDINATE}`,
  );
}

/** Throws BadValue. */
export async function readGltf(file: File, findFile: FindFile): Promise<MeshArrays> {
  const bytes = await readBytes(file, MAX_MESH_FILE_BYTES);
  checkKind(bytes);
  const model = await loadModel(bytes, findFile);
  const { copies, vertexCount, triangleCount } = await drawingOf(model, checkMeshSize);
  const vertices = new Float64Array(3 * vertexCount);
  const triangles = new Uint32Array(3 * triangleCount);
  let coordinates = 0;
  let corners = 0;
  for (const { primitive, pose, transform } of copies) {
    const first = coordinates / 3;
    const mirrored = primitive.elements.map((element) => {
      const vertex = pose.place(element, transform);
      vertices[coordinates++] = checked(vertex.x);
      vertices[coordinates++] = checked(vertex.y);
      vertices[coordinates++] = checked(vertex.z);
      return vertex.mirrored;
    });
    const own = primitive.triangles;
    for (let at = 0; at < own.length; at += 3) {
      // A mirror turns the order of the corners round, and the front must stay the front.
      const swap = mirrored[own[at]] ? 1 : 0;
      triangles[corners++] = first + own[at];
      triangles[corners++] = first + own[at + 1 + swap];
      triangles[corners++] = first + own[at + 2 - swap];
    }
  }
  if (triangleCount === 0) throw new BadValue("has no triangles: points and lines make no surface");
  return { vertices, triangles };
}
