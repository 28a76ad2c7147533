// STL, binary or ASCII. Normals are passed over, and each facet keeps its own corners.
//
// three.js's STLLoader rounds ASCII to single precision and takes a cut-off file for whole.
import type { MeshBuilder } from "../geometry/mesh-builder.js";
import { viewOf } from "../input/binary.js";
import { BadValue, quote } from "../input/errors.js";
import { checkMeshSize, MAX_MESH_FILE_BYTES } from "../input/limits.js";
import { parseNumber } from "../input/numbers.js";
import { Scanner } from "../input/scanner.js";

const COUNT_OFFSET = 80;
const HEADER_BYTES = 84;
const VECTOR_BYTES = 12;
const FACET_BYTES = 50;

// Binary headers may start with "solid" too. But a count within the limit ends in a zero byte, unlike text.
function isAscii(bytes: Uint8Array): boolean {
  return !bytes.subarray(0, HEADER_BYTES).includes(0) && /^solid/i.test(new Scanner(bytes).wordOnAnyLine());
}

function readBinary(bytes: Uint8Array, mesh: MeshBuilder): void {
  if (bytes.length < HEADER_BYTES || !bytes.subarray(0, 2 * HEADER_BYTES).includes(0)) {
    throw new BadValue('is cut off or is not STL: it has neither a binary header nor "solid" at its start');
  }
  const view = viewOf(bytes);
  const count = view.getUint32(COUNT_OFFSET, true);
  if (count > MAX_MESH_FILE_BYTES / FACET_BYTES) {
    throw new BadValue(
      'is not STL: it has neither a binary header that fits its size nor "solid" at its start',
    );
  }
  checkMeshSize(0, count);
  const present = Math.floor((bytes.length - HEADER_BYTES) / FACET_BYTES);
  if (present !== count) {
    const state = present < count ? "cut off" : "damaged";
    throw new BadValue(`is ${state}: its header declares ${count} triangles, and it holds ${present}`);
  }
  const corner = (at: number) =>
    mesh.addVertex(view.getFloat32(at, true), view.getFloat32(at + 4, true), view.getFloat32(at + 8, true));
  for (let facet = 0; facet < count; facet++) {
    const at = HEADER_BYTES + facet * FACET_BYTES;
    mesh.addPolygon([
      corner(at + VECTOR_BYTES),
      corner(at + 2 * VECTOR_BYTES),
      corner(at + 3 * VECTOR_BYTES),
    ]);
  }
}

function readAscii(text: Scanner, mesh: MeshBuilder): void {
  const word = () => {
    const next = text.wordOnAnyLine();
    if (next === "") throw new BadValue('the file is cut off: "endsolid" is missing');
    return next;
  };
  const keyword = () => word().toLowerCase();
  const expect = (wanted: string, found: string) => {
    if (found === wanted) return;
    throw new BadValue(
      `${text.atEnd ? "the file is cut off: " : ""}expected "${wanted}", found ${quote(found)}`,
    );
  };
  const readFacet = () => {
    let next = keyword();
    if (next === "normal") {
      // Exporters write NaN here for a facet with no area.
      for (let axis = 0; axis < 3; axis++) word();
      next = keyword();
    }
    expect("outer", next);
    expect("loop", keyword());
    const corners: number[] = [];
    while ((next = keyword()) === "vertex") {
      corners.push(mesh.addVertex(parseNumber(word()), parseNumber(word()), parseNumber(word())));
    }
    expect("endloop", next);
    mesh.addPolygon(corners);
    expect("endfacet", keyword());
  };

  for (let start = text.wordOnAnyLine(); start !== ""; start = text.wordOnAnyLine()) {
    if (!/^solid/i.test(start)) throw new BadValue(`expected "solid", found ${quote(start)}`);
    text.nextLine(); // The rest of the line is a name.
    for (let next = keyword(); !next.startsWith("endsolid"); next = keyword()) {
      expect("facet", next);
      readFacet();
    }
    text.nextLine();
  }
}

export function readStl(text: Scanner, mesh: MeshBuilder): void {
  if (isAscii(text.bytes)) readAscii(text, mesh);
  else readBinary(text.bytes, mesh);
}
