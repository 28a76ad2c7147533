// Draws one picture: the shadow map, the solids and balls, and then what can be seen through.
import {
  type Box3,
  Camera as Projection,
  DepthTexture,
  LessEqualCompare,
  LinearFilter,
  Matrix4,
  RedFormat,
  Scene,
  Vector3,
  WebGLRenderer,
  WebGLRenderTarget,
} from "three";
import type { Camera } from "../camera/camera.js";
import { boundsOf, type ColliderModel } from "../colliders/collider-model.js";
import type { Cutaway } from "../colliders/cutaway.js";
import { type Ball, centreOf, radiusOf, UP } from "../geometry/vectors.js";
import type { Art } from "../looks/art.js";
import type { StrokeSink } from "../overlays/strokes.js";
import type { PackedPaths } from "../state/packed-paths.js";
import { BallPass } from "./ball-pass.js";
import { ColliderPass } from "./collider-pass.js";
import { ModelPass } from "./model-pass.js";
import { BACKDROP, frameUniforms, LIGHT, MAX_OCCLUDERS } from "./shading.js";
import { StrokePass } from "./stroke-pass.js";

// The shadow map is this many times as wide as the canvas is narrow, up to a limit.
const SHADOW_DETAIL = 2;
const MAX_SHADOW_MAP_SIZE = 2048;
const SHADOW_MAP_USED = 0.85; // The shaders fade shadows out beyond this share of the map.
const SOFT_SHADOW_TEXELS = 1.5; // Five times the lookups, so only for a scene that has Looks.
// In multiples of the distance to the camera's target. Balls that fly off into the open stay in view this
// far.
const MIN_FAR_PLANE = 100;
// A higher pixel ratio is not visibly sharper, and a ratio of 3 would double the work.
const MAX_PIXEL_RATIO = 2;

export class NoWebGlError extends Error {
  constructor(options?: ErrorOptions) {
    super("This browser cannot draw the scene: WebGL 2 is missing or turned off.", options);
    this.name = "NoWebGlError";
  }
}

export interface RenderInput {
  camera: Camera;
  /** The colliders that are drawn. */
  models: readonly ColliderModel[];
  /** Those and the hidden ones, on any of which art may ride. */
  carriers: readonly ColliderModel[];
  art?: Art;
  cutaway: Cutaway;
  paths: PackedPaths;
  /** The same balls, which are read only if they are few. */
  balls: Iterable<Ball>;
  shadows: boolean;
  spinMarks: boolean;
  /** Leaves out what costs most for each pixel: soft shadows, ambient occlusion and a pixel ratio above 1. */
  economy: boolean;
  drawOverlays(this: void, sink: StrokeSink): void;
}

function openRenderer(canvas: HTMLCanvasElement): WebGLRenderer {
  // three.js would ask for an alpha channel, through which the page would show at the edges of balls.
  const context = canvas.getContext("webgl2", { alpha: false, antialias: true });
  if (!context) throw new NoWebGlError();
  return Object.assign(new WebGLRenderer({ canvas, context }), { autoClear: false });
}

function makeShadowMap(): WebGLRenderTarget {
  const depthTexture = Object.assign(new DepthTexture(1, 1), {
    compareFunction: LessEqualCompare,
    minFilter: LinearFilter,
    magFilter: LinearFilter,
  });
  return new WebGLRenderTarget(1, 1, { format: RedFormat, depthTexture });
}

function farthest(bounds: Box3, from: Vector3): number {
  return bounds.isEmpty() ? 0 : from.distanceTo(centreOf(bounds)) + radiusOf(bounds);
}

export class Renderer {
  readonly #three: WebGLRenderer;
  readonly #frame = frameUniforms();
  readonly #shadowMap = makeShadowMap();
  readonly #colliders = new ColliderPass(this.#frame);
  readonly #models = new ModelPass(this.#frame);
  readonly #strokes = new StrokePass(this.#frame);
  readonly #balls: BallPass;
  readonly #scene = new Scene();
  readonly #casters = new Scene();
  readonly #eye = new Projection();
  readonly #sun = new Projection();

  /** Throws NoWebGlError. */
  constructor(private readonly canvas: HTMLCanvasElement) {
    this.#three = openRenderer(canvas);
    this.#balls = new BallPass(this.#three, this.#frame);
    this.#scene.add(this.#colliders.models, this.#models.models, this.#balls.balls, this.#strokes.strokes);
    this.#casters.add(this.#colliders.shadows, this.#models.shadows, this.#balls.shadows);
  }

  /** Call it when a lost context is back. three.js uploads again whatever it has a copy of. */
  restore(): void {
    this.#balls.invalidate();
  }

  draw(input: RenderInput): void {
    const { camera, models, art, economy } = input;
    this.#fitCanvas(camera, Math.min(devicePixelRatio, economy ? 1 : MAX_PIXEL_RATIO));
    this.#colliders.update(models, input.cutaway, camera);
    this.#models.update(art, input.carriers, camera.eye);
    this.#balls.update(input.paths, camera.eye, input.spinMarks, art);
    this.#strokes.update(camera.eye, input.drawOverlays);

    const bounds = boundsOf(models).union(this.#models.bounds);
    const isFine = art !== undefined && !economy;
    this.#frame.shadowBlur.value = isFine ? SOFT_SHADOW_TEXELS : 0;
    this.#setOccluders(isFine && input.shadows ? input.balls : [], camera.eye);
    this.#frame.shadowTexel.value = 0;
    this.#frame.shadowMap.value = null;
    if (input.shadows) this.#drawShadowMap(input, bounds);

    this.#eye.projectionMatrix = camera.toClip(
      Math.max(MIN_FAR_PLANE * camera.distance, farthest(bounds, camera.eye)),
    );
    this.clear(art?.looks.background ? parseInt(art.looks.background.slice(1), 16) : BACKDROP);
    this.#three.render(this.#scene, this.#eye);
  }

  clear(backdrop = BACKDROP): void {
    this.#frame.backdrop.value = backdrop;
    this.#three.setRenderTarget(null);
    this.#three.setClearColor(backdrop);
    this.#three.clear();
  }

  dispose(): void {
    for (const part of [
      this.#colliders,
      this.#models,
      this.#balls,
      this.#strokes,
      this.#shadowMap,
      this.#three,
    ])
      part.dispose();
  }

  #fitCanvas({ viewport, focalLength }: Camera, ratio: number): void {
    const [width, height] = [viewport.width, viewport.height].map((size) => Math.ceil(size * ratio));
    if (this.canvas.width !== width || this.canvas.height !== height)
      this.#three.setSize(width, height, false);
    this.#frame.pixelRatio.value = ratio;
    this.#frame.pixel.value = 1 / (ratio * focalLength);
  }

  // All of the balls, or none if they are too many.
  #setOccluders(balls: Iterable<Ball>, eye: Vector3): void {
    const { occluders, occluderCount } = this.#frame;
    occluderCount.value = 0;
    let count = 0;
    for (const { position, radius } of balls) {
      if (count === MAX_OCCLUDERS) return;
      occluders.value[count++].set(position.x - eye.x, position.y - eye.y, position.z - eye.z, radius);
    }
    occluderCount.value = count;
  }

  // The map covers what is around the target, so its detail follows the zoom; or the whole scene, if that is
  // less.
  #drawShadowMap({ camera, models }: RenderInput, bounds: Box3): void {
    const whole = radiusOf(bounds) / SHADOW_MAP_USED;
    const fits = whole > 0 && whole < camera.distance && models.every((model) => model.kind !== "plane");
    const [centre, span] = fits ? [centreOf(bounds), whole] : [camera.target.clone(), camera.distance];
    const depth = Math.max(2 * span, farthest(bounds, centre));
    this.#sun.projectionMatrix
      .makeOrthographic(-span, span, span, -span, -depth, depth)
      .multiply(new Matrix4().lookAt(LIGHT, new Vector3(), UP).setPosition(centre.sub(camera.eye)).invert());

    const size = Math.min(
      SHADOW_DETAIL * Math.min(this.canvas.width, this.canvas.height),
      MAX_SHADOW_MAP_SIZE,
    );
    this.#shadowMap.setSize(size, size);
    this.#three.setRenderTarget(this.#shadowMap);
    this.#three.clearDepth();
    this.#three.render(this.#casters, this.#sun);
    this.#frame.toLight.value.copy(this.#sun.projectionMatrix);
    this.#frame.shadowTexel.value = (2 * span) / size;
    this.#frame.shadowMap.value = this.#shadowMap.depthTexture;
  }
}
