// The images that balls are painted with, on the GPU: the ten digits, and the scene's textures.
import { DataArrayTexture, DataTexture, LinearFilter, LinearMipmapLinearFilter, RepeatWrapping } from "three";
import type { Art } from "../looks/art.js";
import { BALL_TEXTURE_HEIGHT, BALL_TEXTURE_WIDTH, MAX_BALL_TEXTURES } from "../looks/ball-looks.js";
import { paintPixels } from "../looks/image.js";

const DIGIT_WIDTH = 64;
export const DIGIT_HEIGHT = 96;
const LAYER_BYTES = 4 * BALL_TEXTURE_WIDTH * BALL_TEXTURE_HEIGHT;
const SMOOTH = {
  magFilter: LinearFilter,
  minFilter: LinearMipmapLinearFilter,
  generateMipmaps: true,
  needsUpdate: true,
};

// Black on white, side by side.
function makeDigits(): DataTexture {
  const pixels = paintPixels(10 * DIGIT_WIDTH, DIGIT_HEIGHT, (context) => {
    Object.assign(context, { font: "bold 100px Arial, sans-serif", textAlign: "center", fillStyle: "#000" });
    const baseline = (DIGIT_HEIGHT + context.measureText("8").actualBoundingBoxAscent) / 2;
    for (let digit = 0; digit < 10; digit++)
      context.fillText(String(digit), (digit + 0.5) * DIGIT_WIDTH, baseline, DIGIT_WIDTH - 2);
  });
  return Object.assign(new DataTexture(pixels, 10 * DIGIT_WIDTH, DIGIT_HEIGHT), SMOOTH);
}

// A texture that has not come is white, which leaves a ball its colour.
function makeLayers({ balls, ballTextures }: Art): DataArrayTexture {
  const count = Math.min(Math.max(balls.textures.length, 1), MAX_BALL_TEXTURES);
  const pixels = new Uint8Array(count * LAYER_BYTES).fill(0xff);
  for (const [index, layer] of ballTextures) pixels.set(layer, index * LAYER_BYTES);
  const layers = new DataArrayTexture(pixels, BALL_TEXTURE_WIDTH, BALL_TEXTURE_HEIGHT, count);
  return Object.assign(layers, SMOOTH, { wrapS: RepeatWrapping });
}

export class BallArt {
  readonly uniforms = {
    digits: { value: null as DataTexture | null },
    ballTextures: { value: null as DataArrayTexture | null },
  };
  #shown?: { art: Art; textureCount: number };

  update(art: Art): void {
    if (art === this.#shown?.art && art.ballTextures.size === this.#shown.textureCount) return;
    this.#shown = { art, textureCount: art.ballTextures.size };
    const { digits, ballTextures } = this.uniforms;
    digits.value ??= makeDigits();
    ballTextures.value?.dispose();
    ballTextures.value = makeLayers(art);
  }

  dispose(): void {
    for (const { value } of Object.values(this.uniforms)) value?.dispose();
  }
}
