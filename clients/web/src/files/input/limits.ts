// What the readers refuse. The figures are those of clients/cpp/files/limits.h and proto/limits.h.
import { BadValue } from "./errors.js";

export const MEBIBYTE = 2 ** 20;

export const MAX_MESH_FILE_BYTES = 2048 * MEBIBYTE;
export const MAX_MESH_TRIANGLES = 5_000_000;
export const MAX_MESH_VERTICES = 3 * MAX_MESH_TRIANGLES;
export const MAX_MESH_COORDINATE = 1e30;

export const MAX_SCRIPT_BYTES = 256 * 1024;

export const MAX_DOCUMENT_BYTES = 32 * MEBIBYTE;
export const MAX_DOCUMENT_DEPTH = 32;
export const MAX_DOCUMENT_VALUES = 10_000_000;
export const MAX_DOCUMENT_MAPPINGS = 1_000_000;

/** Also for counts that a file declares, so that it is refused before its data is read. */
export function checkMeshSize(vertices: number, triangles: number): void {
  if (triangles > MAX_MESH_TRIANGLES) {
    throw new BadValue(`has at least ${triangles} triangles; the limit is ${MAX_MESH_TRIANGLES}`);
  }
  if (vertices > MAX_MESH_VERTICES) {
    throw new BadValue(`has at least ${vertices} vertices; the limit is ${MAX_MESH_VERTICES}`);
  }
}

/**
 * The parsers of JSON and YAML cannot be stopped half way. Each value follows a comma, an opening bracket or
 * a sign such as "- ", so to count those first bounds the memory that they take.
 */
export function checkValueCount(text: string): void {
  let values = 0;
  let mappings = 0;
  for (let at = 0; at < text.length; at++) {
    const sign = text[at];
    const startsEntry = (sign === "-" || sign === "?" || sign === ":") && text[at + 1] <= " ";
    if (startsEntry || sign === "," || sign === "[" || sign === "{") values++;
    if (sign === "{") mappings++;
  }
  if (values > MAX_DOCUMENT_VALUES) throw new BadValue(`passes the limit of ${MAX_DOCUMENT_VALUES} values`);
  if (mappings > MAX_DOCUMENT_MAPPINGS) {
    throw new BadValue(`passes the limit of ${MAX_DOCUMENT_MAPPINGS} mappings`);
  }
}
