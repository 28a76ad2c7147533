// Meshes as the server names and carries them: see proto/carom/v1/meshes.proto.
import type { MeshChunk } from "../../gen/carom/v1/meshes_pb.js";
import { damaged, type Download, hashOf, joinInto, tooLarge } from "./content.js";

// A multiple of three, and small enough that encoding a chunk does not block the page.
const NUMBERS_PER_CHUNK = 3 << 13;
const MAX_NUMBERS = 3 * (5_000_000 + 15_000_000);

export interface MeshArrays {
  /** x, y and z of each vertex in turn. */
  vertices: Float64Array;
  /** Three vertex indices for each triangle. */
  triangles: Uint32Array;
}

export function meshHash({ vertices, triangles }: MeshArrays): string {
  return hashOf(BigUint64Array.of(BigInt(Math.floor(vertices.length / 3))), vertices, triangles);
}

export function* chunksOf({ vertices, triangles }: MeshArrays) {
  for (let start = 0; start < Math.max(vertices.length, triangles.length); start += NUMBERS_PER_CHUNK) {
    const end = start + NUMBERS_PER_CHUNK;
    yield { vertices: [...vertices.subarray(start, end)], triangles: [...triangles.subarray(start, end)] };
  }
}

export class MeshDownload implements Download<MeshChunk, MeshArrays> {
  readonly #chunks: MeshChunk[] = [];
  #numbers = 0;

  add(chunk: MeshChunk): void {
    this.#numbers += chunk.vertices.length + chunk.triangles.length;
    if (this.#numbers > MAX_NUMBERS) throw tooLarge("a mesh");
    this.#chunks.push(chunk);
  }

  finish(hash: string): MeshArrays {
    const vertices = joinInto(
      Float64Array,
      this.#chunks.map((chunk) => chunk.vertices),
    );
    const triangles = joinInto(
      Uint32Array,
      this.#chunks.map((chunk) => chunk.triangles),
    );
    const isWhole =
      vertices.length % 3 === 0 &&
      triangles.length % 3 === 0 &&
      triangles.every((index) => index < vertices.length / 3);
    if (!isWhole || meshHash({ vertices, triangles }) !== hash) throw damaged("the mesh", hash);
    return { vertices, triangles };
  }
}
