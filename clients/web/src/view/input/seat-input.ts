// What a seated player's pointer and sticks are doing, and the aiming marks that show it.
import { Vector3, type Vector2, type Vector2Like } from "three";
import type { MoveIntent, Player } from "../../lib/index.js";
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
const TICK_RADII = 5; // The length of the mark that shows which way the other ball will go.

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

  drawAim(sink: StrokeSink, pull: Pull): void {
    const shot = this.#reader()?.aim(pull, this.sight.balls());
    const extent = this.sight.camera()?.extent;
    if (!shot || extent === undefined) return;
    const { from, to, placing, touch } = shot;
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
    if (touch) {
      const { radius, normal, centre, other } = touch;
      guide.line(from, centre);
      guide.ring(centre, normal, radius);
      guide.line(other, along(other, other.clone().sub(centre).normalize(), TICK_RADII * radius));
    } else if (shot.intent.kind.case === "strike") {
      // A gentle strike has a short line, and needs aiming no less.
      guide.line(to, along(from, to.clone().sub(from).normalize(), GUIDE_LENGTH * extent));
    }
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
