// Moves the camera by itself: from one view to the next, and along with a ball.
import { MathUtils, type Vector3 } from "three";
import { Camera, type Viewport } from "./camera.js";

const EASE_MS = 700;
// How far the camera is behind a ball that it follows. Without any lag, every bounce would shake the picture.
const FOLLOW_LAG_MS = 120;
const SETTLED_SHARE = 1e-4; // Of the camera's distance: a fraction of a pixel.
const MAX_FRAME_MS = 100; // A longer time between two calls was spent at rest.

function blend(into: Camera, from: Camera, to: Camera, share: number): Camera {
  const turn = MathUtils.euclideanModulo(from.yaw - to.yaw + Math.PI, 2 * Math.PI) - Math.PI;
  return Object.assign(into, {
    viewport: to.viewport,
    target: to.target.clone().lerp(from.target, 1 - share),
    distance: to.distance * (from.distance / to.distance) ** (1 - share),
    yaw: to.yaw + (1 - share) * turn,
    pitch: MathUtils.lerp(from.pitch, to.pitch, share),
    tanHalfFov: MathUtils.lerp(from.tanHalfFov, to.tanHalfFov, share),
  });
}

export class CameraRig {
  /** As it is now. Change it through `move`. */
  readonly camera: Camera;
  #goal: Camera;
  #ease?: { from: Camera; startMs: number; share: number };
  // The point that the goal's target moves along with. A pan sets the two apart.
  #anchor: Vector3;
  #nowMs = 0;

  constructor(viewport: Viewport) {
    this.camera = new Camera(viewport);
    this.#goal = new Camera(viewport);
    this.#anchor = this.#goal.target.clone();
  }

  /** `followed` is where the ball to follow is, if there is one. An ease under way goes on, to this goal. */
  jumpTo(goal: Camera, followed?: Vector3): void {
    this.#goal = goal;
    if (followed) goal.target.copy(followed);
    this.#anchor = goal.target.clone();
    this.#pose();
  }

  easeTo(goal: Camera, nowMs: number, followed?: Vector3): void {
    const from = blend(new Camera(goal.viewport), this.camera, this.camera, 1);
    this.#ease = { from, startMs: nowMs, share: 0 };
    this.jumpTo(goal, followed);
  }

  /** A change by the user, which any motion under way takes along. */
  move(change: (camera: Camera) => void): void {
    change(this.#goal);
    if (this.#ease) change(this.#ease.from);
    this.#pose();
  }

  /** Returns whether the camera has moved. */
  advance(nowMs: number, followed?: Vector3): boolean {
    const elapsed = Math.min(nowMs - this.#nowMs, MAX_FRAME_MS);
    this.#nowMs = nowMs;
    const gap = followed?.clone().sub(this.#anchor);
    const isBehind = gap !== undefined && gap.length() > SETTLED_SHARE * this.#goal.distance;
    if (!isBehind && !this.#ease) return false;
    if (isBehind) {
      gap.multiplyScalar(-Math.expm1(-elapsed / FOLLOW_LAG_MS));
      this.#anchor.add(gap);
      this.#goal.target.add(gap);
    }
    if (this.#ease) this.#ease.share = MathUtils.smoothstep(nowMs - this.#ease.startMs, 0, EASE_MS);
    if (this.#ease?.share === 1) this.#ease = undefined;
    this.#pose();
    return true;
  }

  #pose(): void {
    blend(this.camera, this.#ease?.from ?? this.#goal, this.#goal, this.#ease?.share ?? 1);
  }
}
