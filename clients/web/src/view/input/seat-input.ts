// What a seated player's pointer and sticks are doing, and the aiming marks that show it.
import { MathUtils, Vector3, type Vector2, type Vector2Like } from "three";
import type { Course, MoveIntent, Player, StrikeIntent } from "../../lib/index.js";
import type { Camera } from "../camera/camera.js";
import type { ColliderModel } from "../colliders/collider-model.js";
import { along, type Ball } from "../geometry/vectors.js";
import { type StrokeSink, Wireframe } from "../overlays/strokes.js";
import type { Pull } from "./gestures.js";
import { PlayerInput } from "./player-input.js";

const AIM_COLOR = 0xff9f43;
const GUIDE_COLOR = 0xffffff;
// Shares of what the viewport spans.
const AIM_HALF_WIDTH = 0.006;
const GUIDE_HALF_WIDTH = 0.0015;
const GUIDE_LENGTH = 0.7;
// A preview may take this share of the time between two pictures, within these bounds.
const PREVIEW_SHARE = 0.25;
const LEAST_PREVIEW_MS = 4;
const MOST_PREVIEW_MS = 50;

const CENTRED = { x: 0, y: 0 };

/** What is on show. The camera is undefined until the scene is framed. */
export interface Sight {
  camera(): Camera | undefined;
  models(): readonly ColliderModel[];
  balls(): Iterable<Ball>;
}

export class SeatInput {
  /** Where on the ball's face the next strike lands, in the unit circle with y up. A strike centres it. */
  spin: Vector2Like = CENTRED;

  /** Whether the latest aim that was drawn had a preview that is not complete. */
  isPreviewing = false;

  #previewedAtMs = 0;
  // A place in the scene and not on the screen, so that the collider stays put when the view changes.
  #move?: MoveIntent;
  readonly #sticks = new Map<string, Vector2Like>();

  constructor(
    private readonly player: Player,
    private readonly sight: Sight,
  ) {}

  /** Sends the seat's collider to under the pointer. */
  point(pixel: Vector2): void {
    this.#move = this.#reader()?.move(pixel, this.sight.models()) ?? this.#move;
    this.update();
  }

  /** Steers a group. The deflection is in the unit circle, with y up the screen. */
  setStick(group: string, deflection: Vector2Like): void {
    this.#sticks.set(group, deflection);
    this.update();
  }

  /** Strikes, throws or places. */
  release(pull: Pull): void {
    const shot = this.#reader()?.aim(pull, this.sight.balls(), this.spin);
    if (shot) this.player.send(shot.intent);
    if (shot?.intent.kind.case === "strike") this.spin = CENTRED;
  }

  /** Call it for each picture: a new round puts the collider back, and the sticks turn with the camera. */
  update(): void {
    if (this.#move) this.player.move(this.#move);
    for (const [group, deflection] of this.#sticks) {
      const intent = this.#reader()?.steer(group, deflection);
      if (!intent) continue;
      if (deflection.x || deflection.y) this.player.hold(`stick ${group}`, intent);
      else this.player.release(`stick ${group}`, intent);
    }
  }

  drawAim(sink: StrokeSink, pull: Pull | undefined): void {
    const shot = pull && this.#reader()?.aim(pull, this.sight.balls(), this.spin);
    const camera = this.sight.camera();
    this.isPreviewing = false;
    if (!shot || !camera) return;
    const { extent } = camera;
    const { from, to, placing } = shot;
    const halfWidth = AIM_HALF_WIDTH * extent;
    const guide = new Wireframe(sink, GUIDE_COLOR, GUIDE_HALF_WIDTH * extent, 0.55);
    if (placing) {
      const { radius, normal, region } = placing;
      const halfExtents = region.getSize(new Vector3()).divideScalar(2);
      new Wireframe(sink, AIM_COLOR, halfWidth / 2, 1).ring(to, normal, radius);
      guide.line(from, to);
      if (Number.isFinite(halfExtents.length())) guide.box(region.getCenter(new Vector3()), halfExtents);
      return;
    }
    new Wireframe(sink, AIM_COLOR, halfWidth, 1).line(from, to, halfWidth, 0);
    if (shot.intent.kind.case !== "strike") return;
    const courses = this.#preview(shot.intent.kind.value);
    // A gentle strike has a short line, and needs aiming no less.
    if (courses.length === 0)
      guide.line(to, along(from, to.clone().sub(from).normalize(), GUIDE_LENGTH * extent));
    // The balls that those hit in turn would only hide the line.
    for (const { generation, radius, points } of courses.filter(({ generation }) => generation <= 1)) {
      const line = new Wireframe(sink, GUIDE_COLOR, GUIDE_HALF_WIDTH * extent, generation === 0 ? 0.8 : 0.35);
      const corners = points.map((point) => new Vector3(...point));
      for (let i = 1; i < corners.length; i++) line.line(corners[i - 1], corners[i]);
      line.ring(corners.at(-1)!, camera.back, radius);
    }
  }

  #preview(strike: StrikeIntent): Course[] {
    const spareMs = PREVIEW_SHARE * (performance.now() - this.#previewedAtMs);
    const preview = this.player.previewStrike(
      strike,
      MathUtils.clamp(spareMs, LEAST_PREVIEW_MS, MOST_PREVIEW_MS),
    );
    this.#previewedAtMs = performance.now();
    this.isPreviewing = preview?.complete === false;
    return preview?.courses ?? [];
  }

  #reader(): PlayerInput | undefined {
    const { player } = this;
    const camera = this.sight.camera();
    return (
      player.seat &&
      camera &&
      new PlayerInput(player.follower.setting, player.seat, camera, (kind) => player.may(kind))
    );
  }
}
