// Wavefront OBJ: vertices and faces. Materials, normals, groups, lines and points are passed over.
//
// three.js's OBJLoader rounds to single precision, fans a concave face out over its doorway, and reads "1,5"
// as 1.
import type { MeshBuilder } from "../geometry/mesh-builder.js";
import { BadLine, BadValue, quote } from "../input/errors.js";
import { MAX_POLYGON_CORNERS } from "../input/limits.js";
import { parseNumber } from "../input/numbers.js";
import type { Scanner } from "../input/scanner.js";

// A corner is "vertex/texture/normal". Vertices count from 1, or back from the latest if negative.
const CORNER = /^-?\d+(?:\/|$)/;
// To pass over "v1 2 3" would shift every later index.
const DAMAGED_STATEMENT = /^[vf][^a-z]/;

class ObjReader {
  #inComment = false;
  // A face may come before its vertices, so this is checked at the end.
  #highest = { index: 0, line: 0 };

  constructor(
    private readonly text: Scanner,
    private readonly mesh: MeshBuilder,
  ) {}

  read(): void {
    const { text, mesh } = this;
    while (text.nextLine()) {
      this.#inComment = false;
      const name = this.#word().toLowerCase();
      if (name === "v") {
        // A weight or a colour may follow.
        mesh.addVertex(this.#coordinate(0), this.#coordinate(1), this.#coordinate(2));
      } else if (name === "f") {
        this.#readFace();
      } else if (name === "surf") {
        throw new BadValue("free-form surfaces are not supported: export the model as polygons");
      } else if (DAMAGED_STATEMENT.test(name)) {
        throw new BadValue(`expected a space after the ${name.charAt(0)} of ${quote(name)}`);
      }
    }
    if (mesh.triangleCount === 0 && mesh.vertexCount > 0 && text.endsInMidLine) {
      throw new BadValue("no face follows the vertices");
    }
    if (this.#highest.index > mesh.vertexCount) {
      const { line, index } = this.#highest;
      throw new BadLine(line, `a face uses vertex ${index}, but the file has ${mesh.vertexCount}`);
    }
  }

  /** The statement's next word. A backslash continues it on the next line, and a hash sign ends it. */
  #word(): string {
    while (!this.#inComment) {
      const word = this.text.word();
      const hash = word.indexOf("#");
      this.#inComment = hash >= 0;
      if (this.#inComment) return word.slice(0, hash);
      if (!word.endsWith("\\")) return word;
      if (this.text.word() !== "") throw new BadValue("a backslash must be the last thing on its line");
      if (!this.text.nextLine()) throw new BadValue("the file is cut off after a backslash");
      if (word.length > 1) return word.slice(0, -1);
    }
    return "";
  }

  #coordinate(axis: number): number {
    const word = this.#word();
    if (word === "") throw new BadValue(`a vertex needs 3 coordinates, and this one has ${axis}`);
    return parseNumber(word);
  }

  #readFace(): void {
    const corners: number[] = [];
    const first = this.#word();
    let last = first;
    for (let word = first; word !== "" && corners.length <= MAX_POLYGON_CORNERS; word = this.#word()) {
      corners.push(this.#vertexIndex(word));
      last = word;
    }
    // OBJ declares no counts, so a last corner unlike the first is the only sign of a cut inside a number.
    if (this.text.atEnd && last.split("/").length < first.split("/").length) {
      throw new BadValue("the file is cut off inside a face");
    }
    this.mesh.addPolygon(corners);
  }

  #vertexIndex(corner: string): number {
    const index = CORNER.test(corner) ? parseInt(corner, 10) : 0;
    if (index === 0) throw new BadValue(`expected a vertex's number, counted from 1, found ${quote(corner)}`);
    const soFar = this.mesh.vertexCount;
    if (index < -soFar) throw new BadValue(`a face uses vertex ${index}, but only ${soFar} come before it`);
    if (index > this.#highest.index) this.#highest = { index, line: this.text.line };
    return index < 0 ? soFar + index : index - 1;
  }
}

export function readObj(text: Scanner, mesh: MeshBuilder): void {
  // An interrupted download or copy leaves zeros in place of the missing part.
  if (text.bytes.subarray(0, -1).includes(0)) {
    throw new BadValue("has zero bytes in it, so it is damaged or is not OBJ text");
  }
  new ObjReader(text, mesh).read();
}
