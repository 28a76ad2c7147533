// A glTF 2.0 or GLB file with its buffers.
import { viewOf } from "../input/binary.js";
import type { FindFile } from "../input/dropped-files.js";
import { BadValue, quote } from "../input/errors.js";
import { MAX_MESH_FILE_BYTES, MEBIBYTE } from "../input/limits.js";
import { JsonObject } from "./json.js";
import { loadUri } from "./uri.js";

// Four letters each, read as a little-endian number: "glTF", "JSON" and "BIN\0".
const GLB_MAGIC = 0x46546c67;
const JSON_CHUNK = 0x4e4f534a;
const BINARY_CHUNK = 0x004e4942;
const GLB_HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;
const WRONG_VERSION = "is not glTF 2.0, the only version supported";

export const DRACO_EXTENSION = "KHR_draco_mesh_compression";
export const INSTANCING_EXTENSION = "EXT_mesh_gpu_instancing";
const UNDERSTOOD_EXTENSIONS = [DRACO_EXTENSION, INSTANCING_EXTENSION, "KHR_mesh_quantization"];
// An extension's name has its scope after the vendor's prefix. These scopes leave the geometry alone.
const HARMLESS_EXTENSION = /^[^_]*_(materials_|texture_|lights_|techniques_|animation_|xmp)/;

export interface Model {
  readonly root: JsonObject;
  readonly buffers: readonly Uint8Array[];
  readonly requiresDraco: boolean;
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
  if (!json) throw new BadValue(WRONG_VERSION);
  // Some exporters do not pad the first chunk, and no harm comes of it.
  const next = GLB_HEADER_BYTES + CHUNK_HEADER_BYTES + json.length;
  const binary = next + CHUNK_HEADER_BYTES <= length && chunkAt(next, BINARY_CHUNK);
  return binary ? { json, binary } : { json };
}

function checkVersion(asset: JsonObject): void {
  // A later 2.x is readable as 2.0, unless it says otherwise.
  if (
    !asset.text("version").startsWith("2") ||
    (asset.has("minVersion") && asset.text("minVersion") !== "2.0")
  )
    throw new BadValue(WRONG_VERSION);
}

function checkExtension(name: string): void {
  if (UNDERSTOOD_EXTENSIONS.includes(name) || HARMLESS_EXTENSION.test(name)) return;
  throw new BadValue(
    `needs the extension ${quote(name)}, which is not supported: export the model without it`,
  );
}

/** That part of `bytes`, which `user` needs. */
export function checkedSlice(bytes: Uint8Array, offset: number, size: number, user: JsonObject): Uint8Array {
  if (offset + size <= bytes.length) return bytes.subarray(offset, offset + size);
  throw new BadValue(
    `is cut off or damaged: ${user.path} needs ${size} bytes at offset ${offset}, ` +
      `and ${bytes.length} are there`,
  );
}

/** The bytes of an entry of "bufferViews". */
export function bytesOf(model: Model, view: JsonObject): Uint8Array {
  const buffer = model.buffers[view.whole("buffer")];
  if (!buffer) throw new BadValue(`refers to buffers[${view.whole("buffer")}], which is not there`);
  return checkedSlice(buffer, view.whole("byteOffset", 0), view.whole("byteLength"), view);
}

async function loadBuffers(root: JsonObject, binaryChunk: Uint8Array | undefined, findFile: FindFile) {
  const buffers: Uint8Array[] = [];
  let total = 0;
  for (const buffer of root.entries("buffers")) {
    const declared = buffer.whole("byteLength");
    total += declared;
    if (total > MAX_MESH_FILE_BYTES)
      throw new BadValue(`has buffers past the limit of ${MAX_MESH_FILE_BYTES / MEBIBYTE} MiB`);
    let content: Uint8Array = new Uint8Array();
    if (binaryChunk && !buffer.has("uri")) [content, binaryChunk] = [binaryChunk, undefined];
    else if (declared > 0) content = await loadUri(buffer, findFile);
    buffers.push(checkedSlice(content, 0, declared, buffer));
  }
  return buffers;
}

export async function loadModel(bytes: Uint8Array, findFile: FindFile): Promise<Model> {
  const { json, binary } = splitChunks(bytes);
  const root = JsonObject.parse(json);
  checkVersion(root.object("asset"));
  const required = root.texts("extensionsRequired");
  required.forEach(checkExtension);
  const buffers = await loadBuffers(root, binary, findFile);
  return { root, buffers, requiresDraco: required.includes(DRACO_EXTENSION) };
}
