// What a viewer uses of a glTF material: its base colour, with the texture and the alpha of that.
import { Matrix3 } from "three";

import { BadValue } from "../input/errors.js";
import type { JsonObject } from "./json.js";
import { bytesOf, type Model } from "./model.js";
import { decodeData } from "./uri.js";

// A sampler's codes.
const NEAREST = 9728;
const CLAMP_TO_EDGE = 33071;
const MIRRORED_REPEAT = 33648;

export type Wrap = "repeat" | "clamp" | "mirror";

export interface BaseTexture {
  /** An index into the file's images. */
  readonly image: number;
  /** Across and down. */
  readonly wrap: readonly Wrap[];
  /** Its texels are magnified as squares. */
  readonly isBlocky: boolean;
  /** The vertex attribute that has its coordinates, and how those are transformed. */
  readonly attribute: string;
  readonly transform: Matrix3;
}

export interface Material {
  /** Linear red, green, blue and alpha. */
  readonly color: readonly number[];
  readonly texture?: BaseTexture;
  /** What has less alpha than this is not drawn. */
  readonly alphaCutoff: number;
  readonly blends: boolean;
}

export const DEFAULT_MATERIAL: Material = { color: [1, 1, 1, 1], alphaCutoff: 0, blends: false };

function wrapOf(code: number | undefined): Wrap {
  return code === CLAMP_TO_EDGE ? "clamp" : code === MIRRORED_REPEAT ? "mirror" : "repeat";
}

function transformOf(extension: JsonObject | undefined): Matrix3 {
  if (!extension) return new Matrix3();
  const [x, y] = extension.numbers("offset", [0, 0]);
  const [width, height] = extension.numbers("scale", [1, 1]);
  const angle = extension.number("rotation", 0);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return new Matrix3(width * cos, height * sin, x, -width * sin, height * cos, y, 0, 0, 1);
}

// Nothing if the image is only in an extension, and so in a format other than PNG and JPEG.
function readTexture(root: JsonObject, use: JsonObject): BaseTexture | undefined {
  const texture = root.entry("textures", use.whole("index"));
  if (!texture.has("source")) return undefined;
  const sampler = texture.has("sampler") ? root.entry("samplers", texture.whole("sampler")) : undefined;
  const moved = use.extension("KHR_texture_transform");
  return {
    image: texture.whole("source"),
    wrap: ["wrapS", "wrapT"].map((key) => wrapOf(sampler?.whole(key, 0))),
    isBlocky: sampler?.whole("magFilter", 0) === NEAREST,
    attribute: `TEXCOORD_${(moved?.has("texCoord") ? moved : use).whole("texCoord", 0)}`,
    transform: transformOf(moved),
  };
}

export function readMaterial({ root }: Model, index: number): Material {
  const entry = root.entry("materials", index);
  const base = entry.has("pbrMetallicRoughness") ? entry.object("pbrMetallicRoughness") : undefined;
  const alphaMode = entry.has("alphaMode") && entry.text("alphaMode");
  return {
    color: base?.numbers("baseColorFactor", DEFAULT_MATERIAL.color) ?? DEFAULT_MATERIAL.color,
    texture: base?.has("baseColorTexture") ? readTexture(root, base.object("baseColorTexture")) : undefined,
    alphaCutoff: alphaMode === "MASK" ? entry.number("alphaCutoff", 0.5) : 0,
    blends: alphaMode === "BLEND",
  };
}

/** The file of an image, still encoded. */
export function readImage(model: Model, index: number): Uint8Array {
  const image = model.root.entry("images", index);
  if (image.has("bufferView"))
    return bytesOf(model, model.root.entry("bufferViews", image.whole("bufferView")));
  if (image.text("uri").startsWith("data:")) return decodeData(image);
  throw new BadValue("is in another file: export the model as one GLB");
}
