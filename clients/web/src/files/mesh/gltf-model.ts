// A glTF 2.0 or GLB file with its buffers, and checked views of its arrays. Images are never looked at.
import { base64Decode } from "@bufbuild/protobuf/wire";

import { readBytes } from "../dropped-files.js";
import { BadValue, quote } from "../errors.js";
import { MAX_MESH_FILE_BYTES, MEBIBYTE } from "../limits.js";
import { FLOAT32, INT8, INT16, type NumberType, UINT8, UINT16, UINT32, viewOf } from "./binary.js";
import { invalid, JsonObject } from "./gltf-json.js";

// Four letters each, read as a little-endian number: "glTF", "JSON" and "BIN\0".
const GLB_MAGIC = 0x46546c67;
const JSON_CHUNK = 0x4e4f534a;
const BINARY_CHUNK = 0x004e4942;
const GLB_HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;

// These change only how a surface looks, or are understood.
const HARMLESS_EXTENSION = /_materials_|_texture_|_lights_|KHR_mesh_quantization/;

/** By componentType. `fullScale` is the integer that stands for 1, if the values are normalised. */
const COMPONENTS = new Map<number, { type: NumberType; fullScale?: number }>([
  [5120, { type: INT8, fullScale: 0x7f }],
  [5121, { type: UINT8, fullScale: 0xff }],
  [5122, { type: INT16, fullScale: 0x7fff }],
  [5123, { type: UINT16, fullScale: 0xffff }],
  [5125, { type: UINT32, fullScale: 0xffffffff }],
  [5126, { type: FLOAT32 }],
]);

export interface Model {
  readonly root: JsonObject;
  readonly buffers: readonly Uint8Array[];
}

type Lookup = (element: number, component: number) => number;

/** Every element below `count` is known to lie inside its buffer. */
export interface Accessor {
  readonly count: number;
  readonly at: Lookup;
}

function splitChunks(bytes: Uint8Array): { json: Uint8Array; binary?: Uint8Array } {
  const view = viewOf(bytes);
  if (bytes.length < 4 || view.getUint32(0, true) !== GLB_MAGIC) return { json: bytes };
  const length = bytes.length < GLB_HEADER_BYTES ? Infinity : view.getUint32(8, true);
  const chunkAt = (offset: number, type: number) => {
    const start = offset + CHUNK_HEADER_BYTES;
    if (length > bytes.length || start > length) throw new BadValue("is cut off");
    const end = start + view.getUint32(offset, true);
    if (end > length) throw new BadValue("is cut off");
    return view.getUint32(offset + 4, true) === type ? bytes.subarray(start, end) : undefined;
  };
  const json = chunkAt(GLB_HEADER_BYTES, JSON_CHUNK);
  if (!json) throw new BadValue("is not glTF 2, the only version supported");
  // Some exporters do not pad the first chunk, and no harm comes of it.
  const next = GLB_HEADER_BYTES + CHUNK_HEADER_BYTES + json.length;
  const binary = next + CHUNK_HEADER_BYTES <= length && chunkAt(next, BINARY_CHUNK);
  return binary ? { json, binary } : { json };
}

function pathOf(uri: string): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    return uri; // Some exporters write a file's name as it is, per cent signs and all.
  }
}

async function loadUri(buffer: JsonObject, findFile: (path: string) => File): Promise<Uint8Array> {
  const uri = buffer.text("uri");
  if (!uri.startsWith("data:")) {
    const file = findFile(pathOf(uri));
    const declared = buffer.whole("byteLength");
    if (file.size === declared) return await readBytes(file, MAX_MESH_FILE_BYTES);
    throw new BadValue(`needs ${declared} bytes in ${quote(file.name)}, which has ${file.size}`);
  }
  try {
    return base64Decode(uri.slice(uri.indexOf(",") + 1));
  } catch {
    throw invalid(`${buffer.path}.uri is not base64`);
  }
}

function part(bytes: Uint8Array, offset: number, size: number, what: string): Uint8Array {
  if (offset + size <= bytes.length) return bytes.subarray(offset, offset + size);
  throw new BadValue(
    `is cut off or damaged: ${what} needs ${size} bytes at offset ${offset}, and ${bytes.length} are there`,
  );
}

export async function loadModel(bytes: Uint8Array, findFile: (path: string) => File): Promise<Model> {
  const { json, binary } = splitChunks(bytes);
  const root = JsonObject.parse(json);
  if (!root.object("asset").text("version").startsWith("2")) {
    throw new BadValue("is not glTF 2, the only version supported");
  }
  for (const name of root
    .list("extensionsRequired")
    .map((entry) => (typeof entry === "string" ? entry : ""))) {
    if (HARMLESS_EXTENSION.test(name)) continue;
    throw new BadValue(
      `needs the extension ${quote(name)}, which is not supported: ` +
        "export the model without compression or other extensions to its geometry",
    );
  }
  const declared = root.entries("buffers");
  if (declared.reduce((sum, buffer) => sum + buffer.whole("byteLength"), 0) > MAX_MESH_FILE_BYTES) {
    throw new BadValue(`has buffers past the limit of ${MAX_MESH_FILE_BYTES / MEBIBYTE} MiB`);
  }
  const buffers: Uint8Array[] = [];
  for (const buffer of declared) {
    const content = binary && !buffer.has("uri") ? binary : await loadUri(buffer, findFile);
    buffers.push(part(content, 0, buffer.whole("byteLength"), buffer.path));
  }
  return { root, buffers };
}

function componentOf(owner: JsonObject) {
  const code = owner.whole("componentType");
  const component = COMPONENTS.get(code);
  if (!component) throw invalid(`unknown componentType ${code}`);
  return component;
}

/** The array that `owner` points at with its bufferView and byteOffset. */
function arrayOf(model: Model, owner: JsonObject, type: NumberType, width: number, count: number): Lookup {
  const view = model.root.entry("bufferViews", owner.whole("bufferView"));
  const buffer = model.buffers[view.whole("buffer")];
  if (!buffer) throw new BadValue(`refers to buffers[${view.whole("buffer")}], which is not there`);
  const bytes = part(buffer, view.whole("byteOffset", 0), view.whole("byteLength"), view.path);
  const stride = Math.max(view.whole("byteStride", 0), width * type.size);
  const size = count === 0 ? 0 : (count - 1) * stride + width * type.size;
  const data = viewOf(part(bytes, owner.whole("byteOffset", 0), size, owner.path));
  return (element, component) => type.read(data, element * stride + component * type.size, true);
}

function withSparse(
  model: Model,
  sparse: JsonObject,
  type: NumberType,
  width: number,
  dense: Lookup,
): Lookup {
  const count = sparse.whole("count");
  const indices = arrayOf(
    model,
    sparse.object("indices"),
    componentOf(sparse.object("indices")).type,
    1,
    count,
  );
  const values = arrayOf(model, sparse.object("values"), type, width, count);
  // The format keeps the indices in ascending order.
  return (element, component) => {
    for (let low = 0, high = count; low < high;) {
      const middle = Math.floor((low + high) / 2);
      const index = indices(middle, 0);
      if (index === element) return values(middle, component);
      if (index < element) low = middle + 1;
      else high = middle;
    }
    return dense(element, component);
  };
}

export function accessorOf(model: Model, index: number, shape: "SCALAR" | "VEC3"): Accessor {
  const entry = model.root.entry("accessors", index);
  if (entry.text("type") !== shape) throw invalid(`${entry.path} has the wrong type for its use`);
  if (!entry.has("bufferView") && !entry.has("sparse")) {
    throw new BadValue(`${entry.path} has no data: export the model without compression`);
  }
  const { type, fullScale } = componentOf(entry);
  const width = shape === "VEC3" ? 3 : 1;
  const count = entry.whole("count");
  const dense = entry.has("bufferView") ? arrayOf(model, entry, type, width, count) : () => 0;
  const stored = entry.has("sparse") ? withSparse(model, entry.object("sparse"), type, width, dense) : dense;
  if (!entry.isTrue("normalized") || !fullScale) return { count, at: stored };
  return { count, at: (element, component) => Math.max(stored(element, component) / fullScale, -1) };
}
