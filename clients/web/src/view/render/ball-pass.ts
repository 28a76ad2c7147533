// Draws the balls and their shadows.
import { type Material, Mesh, type Vector3, type WebGLRenderer } from "three";
import type { Art } from "../looks/art.js";
import type { PackedPaths } from "../state/packed-paths.js";
import { BallArt } from "./ball-art.js";
import { BALL_FRAGMENT, BALL_SHADOW_FRAGMENT, BALL_VERTEX } from "./ball-shaders.js";
import { PathTexture } from "./path-texture.js";
import { type FrameUniforms, shaderMaterial, Quads, unculled } from "./shading.js";

// Past this, the balls' shadows merge into noise and double the cost of drawing them.
const MAX_BALLS_WITH_SHADOWS = 20_000;

export class BallPass {
  readonly balls;
  readonly shadows;
  readonly #quads = new Quads();
  readonly #texture: PathTexture;
  readonly #art = new BallArt();
  readonly #uniforms;
  // By their defines.
  readonly #materials = new Map<string, Material>();
  #isEmpty = true;

  constructor(renderer: WebGLRenderer, frame: FrameUniforms) {
    this.#texture = new PathTexture(renderer);
    const { quadCount } = this.#quads;
    this.#uniforms = { ...frame, ...this.#texture.uniforms, ...this.#art.uniforms, quadCount };
    const shadow = shaderMaterial(BALL_VERTEX, BALL_SHADOW_FRAGMENT, this.#uniforms, {
      defines: { SHADOW: 1 },
      colorWrite: false,
    });
    this.balls = unculled(new Mesh(this.#quads, this.#lit({})), 1);
    this.shadows = unculled(new Mesh(this.#quads, shadow));
  }

  /** Call it after a lost context, so that every path is uploaded again. */
  invalidate(): void {
    this.#isEmpty = true;
  }

  update(table: PackedPaths, eye: Vector3, marks: boolean, art?: Art): void {
    const count = Math.min(table.rowCount, this.#texture.capacity);
    if (this.#texture.reserve(count) || this.#isEmpty) table.markAllDirty();
    this.#isEmpty = false;
    this.#texture.write(table.words, table.takeDirtyRows());

    const { origin, period, cellCentre, wholeTick, tickFraction, tickSeconds } = this.#texture.uniforms;
    origin.value.subVectors(table.origin, eye);
    period.value.copy(table.period);
    cellCentre.value.copy(eye).negate();
    wholeTick.value = Math.floor(table.tick) >>> 0;
    tickFraction.value = table.tick - Math.floor(table.tick);
    tickSeconds.value = table.tickSeconds;
    this.#quads.setCount(count);
    const isPainted = art !== undefined && !art.balls.isEmpty;
    if (isPainted) this.#art.update(art);
    this.balls.material = this.#lit({ MARKS: marks, SPIN: marks && table.hasSpin, LOOKS: isPainted });
    this.shadows.visible = count <= MAX_BALLS_WITH_SHADOWS;
  }

  dispose(): void {
    const materials = [this.shadows.material, ...this.#materials.values()];
    for (const resource of [this.#quads, this.#texture, this.#art, ...materials]) resource.dispose();
  }

  #lit(defines: Record<string, boolean>): Material {
    const key = JSON.stringify(defines);
    // The shader cuts the ball's edge, so multisampling would not smooth it unaided.
    const material =
      this.#materials.get(key) ??
      shaderMaterial(BALL_VERTEX, BALL_FRAGMENT, this.#uniforms, { defines, alphaToCoverage: true });
    this.#materials.set(key, material);
    return material;
  }
}
