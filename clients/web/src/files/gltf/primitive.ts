// The triangles of a glTF primitive, and the attributes of its vertices.
import { BadValue } from "../input/errors.js";
import { type Accessor, accessorEntry, hasData, readAccessor, type Shape, withAtLeast } from "./accessor.js";
import { decodeDraco, type DracoPrimitive } from "./draco.js";
import type { JsonObject } from "./json.js";
import { DRACO_EXTENSION, type Model } from "./model.js";

// A primitive's modes. Those below them are points and lines.
const TRIANGLES = 4;
const STRIP = 5;
const FAN = 6;

/** Throws BadValue if so many would be too many. */
export type SizeCheck = (vertices: number, triangles: number) => void;

/** Where a triangle's corners are in its primitive's list of indices. */
function cornersOf(triangle: number, mode: number): number[] {
  if (mode === STRIP) return [triangle, triangle + 1 + (triangle % 2), triangle + 2 - (triangle % 2)];
  if (mode === FAN) return [0, triangle + 1, triangle + 2];
  return [3 * triangle, 3 * triangle + 1, 3 * triangle + 2];
}

/** All zeros would be a surface of no size, so the data must be in an extension that is not declared. */
function readStored(model: Model, entry: JsonObject, shape: Shape): Accessor {
  if (!hasData(entry)) throw new BadValue(`${entry.path} has no data: export the model without compression`);
  return readAccessor(model, entry, shape);
}

export class Primitive {
  /** The elements of the attributes that the triangles use. Primitives often share one list of positions. */
  readonly elements: number[] = [];
  /** Three indices into `elements` for each. */
  readonly triangles: number[] = [];
  readonly positions: Accessor;

  /** Returns nothing for points, lines and a primitive without positions. */
  static async read(model: Model, json: JsonObject, checkSize: SizeCheck): Promise<Primitive | undefined> {
    const mode = json.whole("mode", TRIANGLES);
    if (mode > FAN) throw new BadValue(`unknown primitive mode ${mode}`);
    if (mode < TRIANGLES || !json.object("attributes").has("POSITION")) return undefined;
    const extension = json.extension(DRACO_EXTENSION);
    // A file that does not require Draco may hold the same triangles uncompressed, and so without loss.
    const isCompressed =
      extension &&
      (model.requiresDraco || !hasData(accessorEntry(model, json.object("attributes"), "POSITION", "VEC3")));
    const draco = isCompressed ? await decodeDraco(model, extension) : undefined;
    return new Primitive(model, json, mode, draco, checkSize);
  }

  private constructor(
    private readonly model: Model,
    private readonly json: JsonObject,
    mode: number,
    private readonly draco: DracoPrimitive | undefined,
    private readonly checkSize: SizeCheck,
  ) {
    this.positions = this.attribute("POSITION", "VEC3", 0);
    if (draco) {
      this.#readTriangles(TRIANGLES, draco.indices);
    } else if (json.has("indices")) {
      this.#readTriangles(mode, readStored(model, accessorEntry(model, json, "indices", "SCALAR"), "SCALAR"));
    } else {
      this.#readTriangles(mode);
    }
  }

  /** An index into the file's materials. */
  get material(): number | undefined {
    return this.json.has("material") ? this.json.whole("material") : undefined;
  }

  isOfShape(attribute: string, shape: Shape): boolean {
    const index = this.json.object("attributes").whole(attribute);
    return this.model.root.entry("accessors", index).text("type") === shape;
  }

  has(attribute: string): boolean {
    return this.json.object("attributes").has(attribute);
  }

  attribute(name: string, shape: Shape, leastCount = this.positions.count): Accessor {
    const { model, draco } = this;
    const entry = accessorEntry(model, this.json.object("attributes"), name, shape);
    const values = draco?.has(name) ? draco.attribute(name, entry, shape) : readStored(model, entry, shape);
    return withAtLeast(leastCount, entry, values);
  }

  /** How far a morph target moves each position. None if it moves none. */
  displacements(target: number): Accessor | undefined {
    const { model, json } = this;
    if (target >= json.list("targets").length || !json.entry("targets", target).has("POSITION"))
      return undefined;
    const entry = accessorEntry(model, json.entry("targets", target), "POSITION", "VEC3");
    return withAtLeast(this.positions.count, entry, readAccessor(model, entry, "VEC3"));
  }

  #readTriangles(mode: number, indices?: Accessor): void {
    const { elements, positions } = this;
    const { count } = indices ?? positions;
    if (mode === TRIANGLES && count % 3 !== 0)
      throw new BadValue(`a primitive has ${count} corners, which do not make whole triangles`);
    const triangleCount = mode === TRIANGLES ? count / 3 : Math.max(count - 2, 0);
    this.checkSize(0, triangleCount);

    const taken = new Map<number, number>();
    const vertexAt = (corner: number) => {
      if (!indices) {
        if (corner === elements.length) elements.push(corner);
        return corner;
      }
      const index = indices.at(corner, 0);
      if (!(Number.isInteger(index) && index >= 0 && index < positions.count))
        throw new BadValue(`a triangle uses vertex ${index}, but its primitive has ${positions.count}`);
      let vertex = taken.get(index);
      if (vertex === undefined) taken.set(index, (vertex = elements.push(index) - 1));
      return vertex;
    };
    for (let triangle = 0; triangle < triangleCount; triangle++) {
      for (const corner of cornersOf(triangle, mode)) this.triangles.push(vertexAt(corner));
    }
  }
}
