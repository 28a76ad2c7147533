// Gathers a mesh from a reader, and holds it to the limits.
import { BadValue } from "../input/errors.js";
import { checkMeshSize, MAX_MESH_COORDINATE, MAX_POLYGON_CORNERS } from "../input/limits.js";
import { type Point3, triangulate } from "./triangulate.js";

export interface TriangleMesh {
  /** x, y and z of each vertex in turn. */
  readonly vertices: Float64Array;
  /** Three vertex indices for each triangle, counted from 0. */
  readonly triangles: Uint32Array;
}

export class MeshBuilder {
  vertexCount = 0;
  #cornerCount = 0;
  // Typed arrays lie outside the JavaScript heap, which the largest mesh would come close to filling.
  #vertices = new Float64Array(3 * 1024);
  #triangles = new Uint32Array(3 * MAX_POLYGON_CORNERS);
  /** Until `finish`, a polygon's corners are stored where its triangles will go. */
  readonly #polygons: { offset: number; cornerCount: number }[] = [];

  get triangleCount(): number {
    return this.#cornerCount / 3;
  }

  /** Returns the vertex's index. */
  addVertex(x: number, y: number, z: number): number {
    checkMeshSize(this.vertexCount + 1, 0);
    const at = 3 * this.vertexCount;
    if (at === this.#vertices.length) {
      const roomier = new Float64Array(2 * at);
      roomier.set(this.#vertices);
      this.#vertices = roomier;
    }
    this.#vertices[at] = checked(x);
    this.#vertices[at + 1] = checked(y);
    this.#vertices[at + 2] = checked(z);
    return this.vertexCount++;
  }

  /** The corners may be added later, but the caller makes sure that each exists before `finish`. */
  addPolygon(corners: readonly number[]): void {
    const cornerCount = corners.length;
    if (cornerCount < 3)
      throw new BadValue(`a face needs at least 3 corners, and this one has ${cornerCount}`);
    if (cornerCount > MAX_POLYGON_CORNERS) {
      throw new BadValue(`a face has more corners than the limit of ${MAX_POLYGON_CORNERS}`);
    }
    const offset = this.#cornerCount;
    this.#cornerCount += 3 * (cornerCount - 2);
    checkMeshSize(0, this.#cornerCount / 3);
    if (this.#cornerCount > this.#triangles.length) {
      const roomier = new Uint32Array(2 * this.#triangles.length);
      roomier.set(this.#triangles);
      this.#triangles = roomier;
    }
    this.#triangles.set(corners, offset);
    if (cornerCount > 3) this.#polygons.push({ offset, cornerCount });
  }

  /** Cuts up the polygons and drops unused vertices. The builder cannot be used again. */
  finish(): TriangleMesh {
    if (this.#cornerCount === 0) throw new BadValue("has no triangles: points and lines make no surface");
    const triangles = this.#triangles.subarray(0, this.#cornerCount);
    const vertices = this.#vertices;
    const pointOf = (vertex: number): Point3 => [
      vertices[3 * vertex],
      vertices[3 * vertex + 1],
      vertices[3 * vertex + 2],
    ];
    for (const { offset, cornerCount } of this.#polygons) {
      const corners: number[] = [];
      for (let at = offset; at < offset + cornerCount; at++) corners.push(triangles[at]);
      triangulate(corners.map(pointOf)).forEach((point, at) => (triangles[offset + at] = corners[point]));
    }

    const newIndex = new Int32Array(this.vertexCount).fill(-1);
    for (const corner of triangles) newIndex[corner] = 0;
    let kept = 0;
    for (let old = 0; old < newIndex.length; old++) {
      if (newIndex[old] !== 0) continue;
      if (kept !== old) vertices.copyWithin(3 * kept, 3 * old, 3 * old + 3);
      newIndex[old] = kept++;
    }
    return { vertices: vertices.slice(0, 3 * kept), triangles: triangles.map((corner) => newIndex[corner]) };
  }
}

function checked(coordinate: number): number {
  if (Math.abs(coordinate) <= MAX_MESH_COORDINATE) return coordinate;
  throw new BadValue(
    `a vertex has the coordinate ${coordinate}; it must be finite and within ±${MAX_MESH_COORDINATE}`,
  );
}
