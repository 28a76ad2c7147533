// Checked views of a glTF file's arrays.
import { FLOAT32, INT8, INT16, type NumberType, UINT8, UINT16, UINT32, viewOf } from "../input/binary.js";
import { invalid, type JsonObject } from "./json.js";
import { bytesOf, checkedSlice, type Model } from "./model.js";

/** By an accessor's "type". */
export const WIDTHS = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4, MAT4: 16 };
export type Shape = keyof typeof WIDTHS;

/** By componentType. `fullScale` is the integer that stands for 1, if the values are normalised. */
const COMPONENTS = new Map<number, { type: NumberType; fullScale?: number }>([
  [5120, { type: INT8, fullScale: 0x7f }],
  [5121, { type: UINT8, fullScale: 0xff }],
  [5122, { type: INT16, fullScale: 0x7fff }],
  [5123, { type: UINT16, fullScale: 0xffff }],
  [5125, { type: UINT32, fullScale: 0xffffffff }],
  [5126, { type: FLOAT32 }],
]);

/** Every element below `count` is known to lie inside its buffer. */
export interface Accessor {
  readonly count: number;
  readonly at: (element: number, component: number) => number;
}

function componentOf(owner: JsonObject) {
  const code = owner.whole("componentType");
  const component = COMPONENTS.get(code);
  if (!component) throw invalid(`unknown componentType ${code}`);
  return component;
}

/** The array that `owner` points at with its bufferView and byteOffset. */
function arrayOf(model: Model, owner: JsonObject, type: NumberType, width: number, count: number): Accessor {
  const view = model.root.entry("bufferViews", owner.whole("bufferView"));
  const bytes = bytesOf(model, view);
  const packed = width * type.size;
  const stride = view.whole("byteStride", 0) || packed;
  if (stride < packed) throw invalid(`${view.path}.byteStride is too small for ${owner.path}`);
  const size = count === 0 ? 0 : (count - 1) * stride + packed;
  const data = viewOf(checkedSlice(bytes, owner.whole("byteOffset", 0), size, owner));
  return {
    count,
    at: (element, component) => type.read(data, element * stride + component * type.size, true),
  };
}

function withSparse(
  model: Model,
  sparse: JsonObject,
  type: NumberType,
  width: number,
  dense: Accessor,
): Accessor {
  const count = sparse.whole("count");
  const indexEntry = sparse.object("indices");
  const indices = arrayOf(model, indexEntry, componentOf(indexEntry).type, 1, count);
  const values = arrayOf(model, sparse.object("values"), type, width, count);
  for (let i = 0; i < count; i++) {
    const index = indices.at(i, 0);
    if (!(index > (i === 0 ? -1 : indices.at(i - 1, 0)) && index < dense.count))
      throw invalid(`${indexEntry.path} must rise, and stay below ${dense.count}`);
  }
  const at = (element: number, component: number) => {
    for (let low = 0, high = count; low < high;) {
      const middle = Math.floor((low + high) / 2);
      const index = indices.at(middle, 0);
      if (index === element) return values.at(middle, component);
      if (index < element) low = middle + 1;
      else high = middle;
    }
    return dense.at(element, component);
  };
  return { count: dense.count, at };
}

/** The entry of "accessors" that `owner` names under `key`. */
export function accessorEntry(model: Model, owner: JsonObject, key: string, shape: Shape): JsonObject {
  const entry = model.root.entry("accessors", owner.whole(key));
  if (entry.text("type") !== shape) throw invalid(`${entry.path} has the wrong type for its use`);
  return entry;
}

/** An accessor without data is all zeros. */
export function hasData(entry: JsonObject): boolean {
  return entry.has("bufferView") || entry.has("sparse");
}

export function readAccessor(model: Model, entry: JsonObject, shape: Shape): Accessor {
  const { type } = componentOf(entry);
  let stored: Accessor = { count: entry.whole("count"), at: () => 0 };
  if (entry.has("bufferView")) stored = arrayOf(model, entry, type, WIDTHS[shape], stored.count);
  if (entry.has("sparse")) stored = withSparse(model, entry.object("sparse"), type, WIDTHS[shape], stored);
  return normalized(entry, stored);
}

/** Scales stored integers to the range from -1 or 0 to 1, if the entry asks for that. */
export function normalized(entry: JsonObject, stored: Accessor): Accessor {
  const { fullScale } = componentOf(entry);
  if (!entry.isTrue("normalized") || !fullScale) return stored;
  const { count, at } = stored;
  return { count, at: (element, component) => Math.max(at(element, component) / fullScale, -1) };
}

/** Passes the accessor on if it has at least `count` elements. */
export function withAtLeast(count: number, entry: JsonObject, accessor: Accessor): Accessor {
  if (accessor.count >= count) return accessor;
  throw invalid(`${entry.path} has ${accessor.count} elements, and needs ${count}`);
}
