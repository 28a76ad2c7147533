// Small images and models, made on the spot.
import { PNG } from "pngjs";
import { glb, join, shorts } from "../files/samples.js";

const floats = (...values: number[]) => Buffer.from(new Float32Array(values).buffer);

/** A picture in four quarters, each 0xRRGGBBAA: top left, top right, bottom left, bottom right. */
export function quarters(...colors: number[]): Buffer {
  const png = new PNG({ width: 32, height: 32 });
  for (let i = 0; i < 32 * 32; i++) png.data.writeUInt32BE(colors[2 * (i >> 9) + ((i >> 4) & 1)], 4 * i);
  return PNG.sync.write(png);
}

interface Square {
  material?: object;
  /** Linear red, green and blue, for all four vertices. */
  tint?: number[];
  /** Texture 0. */
  image?: Uint8Array;
  /** Replaces these parts of the file. */
  changes?: object;
}

/** A GLB of a square from -1 to 1 that faces +z, with its texture upright. */
export function squareGlb({
  material = {},
  tint = [1, 1, 1],
  image = Buffer.of(0),
  changes,
}: Square): Buffer {
  const views = [
    floats(-1, -1, 0, 1, -1, 0, -1, 1, 0, 1, 1, 0),
    floats(...tint, ...tint, ...tint, ...tint),
    floats(0, 1, 1, 1, 0, 0, 1, 0),
    shorts(0, 1, 2, 2, 1, 3),
    image,
  ];
  const buffer = join(...views);
  const attributes = { POSITION: 0, COLOR_0: 1, TEXCOORD_0: 2 };
  const json = {
    asset: { version: "2.0" },
    meshes: [{ primitives: [{ attributes, indices: 3, material: 0 }] }],
    materials: [material],
    textures: [{ source: 0 }],
    images: [{ bufferView: 4, mimeType: "image/png" }],
    accessors: [
      ...["VEC3", "VEC3", "VEC2"].map((type, bufferView) => ({
        bufferView,
        componentType: 5126,
        count: 4,
        type,
      })),
      { bufferView: 3, componentType: 5123, count: 6, type: "SCALAR" },
    ],
    bufferViews: views.map((view, i) => ({
      buffer: 0,
      byteOffset: join(...views.slice(0, i)).length,
      byteLength: view.length,
    })),
    buffers: [{ byteLength: buffer.length }],
    ...changes,
  };
  return glb(JSON.stringify(json), buffer);
}

export const TEXTURED = { pbrMetallicRoughness: { baseColorTexture: { index: 0 } } };
