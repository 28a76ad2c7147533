// A GLB as it is drawn: its triangles with their normals, colours and textures, gathered by material.
import { Matrix3, Vector2, Vector3 } from "three";

import { BadValue } from "../input/errors.js";
import { type Copy, drawingOf } from "./gltf.js";
import { DEFAULT_MATERIAL, type Material, readImage, readMaterial } from "./material.js";
import { loadModel, type Model } from "./model.js";

const MAX_TRIANGLES = 1_000_000;
const MAX_MATERIALS = 1024;

export interface SceneryPart {
  readonly material: Material;
  readonly positions: Float32Array;
  /** Zero where the file gives none, for flat shading. */
  readonly normals: Float32Array;
  /** Linear red, green, blue and alpha, with the material's colour multiplied in. */
  readonly colors: Float32Array;
  readonly uvs: Float32Array;
  readonly triangles: Uint32Array;
}

export interface Scenery {
  readonly parts: readonly SceneryPart[];
  /** The file of a texture's image. Throws BadValue. */
  image(index: number): Uint8Array;
}

function checkSize(_vertices: number, triangles: number): void {
  if (triangles > MAX_TRIANGLES) throw new BadValue(`has more triangles than the limit of ${MAX_TRIANGLES}`);
}

function emptyPart(material: Material, copies: readonly Copy[]): SceneryPart {
  const vertices = copies.reduce((sum, { primitive }) => sum + primitive.elements.length, 0);
  const corners = copies.reduce((sum, { primitive }) => sum + primitive.triangles.length, 0);
  const [positions, normals, colors, uvs] = [3, 3, 4, 2].map((width) => new Float32Array(width * vertices));
  return { material, positions, normals, colors, uvs, triangles: new Uint32Array(corners) };
}

function writeShape(part: SceneryPart, first: number, { primitive, pose, transform }: Copy): void {
  // A skinned vertex does not follow the transform, so neither would its normal.
  const normals = primitive.has("NORMAL") && !pose.isSkinned && primitive.attribute("NORMAL", "VEC3");
  const turn = new Matrix3().getNormalMatrix(transform);
  const vector = new Vector3();
  primitive.elements.forEach((element, i) => {
    vector.copy(pose.place(element, transform)).toArray(part.positions, 3 * (first + i));
    if (!normals) return;
    vector.set(normals.at(element, 0), normals.at(element, 1), normals.at(element, 2));
    vector.applyNormalMatrix(turn).toArray(part.normals, 3 * (first + i));
  });
}

function writePaint(part: SceneryPart, first: number, { primitive }: Copy): void {
  const { color, texture } = part.material;
  const hasAlpha = primitive.has("COLOR_0") && primitive.isOfShape("COLOR_0", "VEC4");
  const tints = primitive.has("COLOR_0") && primitive.attribute("COLOR_0", hasAlpha ? "VEC4" : "VEC3");
  const uvs = texture && primitive.has(texture.attribute) && primitive.attribute(texture.attribute, "VEC2");
  const uv = new Vector2();
  primitive.elements.forEach((element, i) => {
    for (let channel = 0; channel < 4; channel++) {
      const tint = tints && (channel < 3 || hasAlpha) ? tints.at(element, channel) : 1;
      part.colors[4 * (first + i) + channel] = tint * color[channel];
    }
    if (!uvs) return;
    uv.set(uvs.at(element, 0), uvs.at(element, 1)).applyMatrix3(texture.transform);
    uv.toArray(part.uvs, 2 * (first + i));
  });
}

function readPart(model: Model, material: number | undefined, copies: readonly Copy[]): SceneryPart {
  const part = emptyPart(material === undefined ? DEFAULT_MATERIAL : readMaterial(model, material), copies);
  let [vertex, corner] = [0, 0];
  for (const copy of copies) {
    writeShape(part, vertex, copy);
    writePaint(part, vertex, copy);
    for (const index of copy.primitive.triangles) part.triangles[corner++] = vertex + index;
    vertex += copy.primitive.elements.length;
  }
  if (!part.positions.every(Number.isFinite)) throw new BadValue("has a vertex that is not finite");
  return part;
}

/** Throws BadValue. */
export async function readScenery(file: Uint8Array): Promise<Scenery> {
  const model = await loadModel(file, () => {
    throw new BadValue("needs another file: export it as one GLB");
  });
  const byMaterial = new Map<number | undefined, Copy[]>();
  const drawing = await drawingOf(model, checkSize);
  for (const copy of drawing.copies) {
    const { material } = copy.primitive;
    if (!byMaterial.has(material)) byMaterial.set(material, []);
    byMaterial.get(material)!.push(copy);
  }
  if (byMaterial.size === 0) throw new BadValue("has no triangles");
  if (byMaterial.size > MAX_MATERIALS)
    throw new BadValue(`has more materials than the limit of ${MAX_MATERIALS}`);
  return {
    parts: [...byMaterial].map(([material, copies]) => readPart(model, material, copies)),
    image: (index) => readImage(model, index),
  };
}
