import type { MoveIntent } from "../../gen/carom/v1/intent_pb.js";
import type { Control, Region } from "../../gen/carom/v1/scene_pb.js";
import type { Setting } from "../../gen/carom/v1/state_pb.js";
import { clamp, length, orientationOf, subtract, rotationBetween, type Vec3 } from "../math/vectors.js";
import {
  sampleSegments,
  asPlaced,
  type ColliderTracks,
  isSamePose,
  movesPlainly,
  type Segment,
  segmentBetween,
  type MovingCollider,
  type Pose,
} from "../replica/collider-tracks.js";

// As on the server: a time that is this little over a whole number of ticks is not rounded up.
const ROUNDING_TICKS = 1e-6;
// A number of ticks after which every move has ended.
const LONG_AFTER_TICKS = 1e9;

interface ControlledCollider {
  control: Control;
  placed: MovingCollider;
  /** One for each move. */
  segments: Segment[];
}

const clampTo = (region: Region | undefined, point: number[]) =>
  point.map((x, axis) => clamp(x, region?.min[axis] ?? -Infinity, region?.max[axis] ?? Infinity)) as Vec3;

// The server accepts only an empty vector, or three numbers whose squares are finite.
const isVector = (numbers: number[]) =>
  numbers.length === 0 || (numbers.length === 3 && numbers.every((x) => Number.isFinite(x * x)));

// Where the move sends a collider, within the control's limits.
function goalOf(control: Control, { position, rotation }: MoveIntent, from: Pose): Pose {
  const translates = control.maxSpeed > 0 && position.length > 0;
  const rotates = control.maxAngularSpeed > 0 && rotation.length > 0;
  return {
    position: translates ? clampTo(control.region, position) : from.position,
    orientation: rotates ? orientationOf(clampTo(control.rotation, rotation)) : from.orientation,
  };
}

const secondsFor = (change: Vec3, maxSpeed: number) => (maxSpeed > 0 ? length(change) / maxSpeed : 0);

/**
 * Where a seat's colliders will be, once the server has applied the moves that are on their way. It needs no
 * physics, and so serves in a session of any size, and until the physics has loaded. It is exact unless a
 * move is late or refused. A part, or a collider that oscillates or has a pivot, is left to the stream. Make
 * a new one for each setting.
 */
export class Prediction {
  readonly #owned: ControlledCollider[] = [];
  // The collider of a move that names none.
  readonly #defaultName?: string;
  // No move is applied before this tick.
  #lastMove = 0;

  constructor(
    seat: string,
    setting: Setting,
    private readonly tracks: ColliderTracks,
  ) {
    const byName = new Map(setting.colliders.map((placed) => [placed.collider?.name, placed]));
    const controls = setting.seats.find(({ name }) => name === seat)?.colliders ?? [];
    this.#defaultName = controls[0]?.name;
    for (const control of controls) {
      const placed = byName.get(control.name);
      if (placed?.collider && movesPlainly(placed.collider))
        this.#owned.push({ control, placed: asPlaced(placed), segments: [] });
    }
  }

  get hasColliders(): boolean {
    return this.#owned.length > 0;
  }

  isOwn(id: number): boolean {
    return this.#owned.some(({ placed }) => placed.id === id);
  }

  /** Drops the predicted moves, after a frame at this tick. The caller adds the unacked ones again. */
  rebase(tick: number): void {
    this.#lastMove = tick;
    for (const owned of this.#owned) owned.segments = [];
  }

  /** Adds a move that has no ack yet. Call it in order. A move whose tick has passed starts next. */
  addMove(tick: number, move: MoveIntent): void {
    const owned = this.#colliderOf(move);
    if (!owned) return;
    const { control } = owned;
    const { tickRate } = this.tracks;
    const start = (this.#lastMove = Math.max(this.#lastMove, tick));
    const from = this.#stateAt(owned, start);
    const goal = goalOf(control, move, from);
    const seconds = Math.max(
      move.seconds,
      secondsFor(subtract(goal.position, from.position), control.maxSpeed),
      secondsFor(rotationBetween(from.orientation, goal.orientation), control.maxAngularSpeed),
    );
    const ticks = Math.max(Math.ceil(seconds * tickRate - ROUNDING_TICKS), 1);
    owned.segments.push(segmentBetween(from, goal, start, start + ticks, tickRate));
  }

  /** Whether the move would send its collider where it is going to stop anyway. */
  isRedundant(move: MoveIntent): boolean {
    const owned = this.#colliderOf(move);
    if (!owned) return false;
    const goal = goalOf(owned.control, move, this.#stateAt(owned, this.#lastMove));
    return isSamePose(goal, this.#stateAt(owned, this.#lastMove + LONG_AFTER_TICKS));
  }

  /** The seat's colliders. */
  sample(tick: number): MovingCollider[] {
    return this.#owned.map((owned) => this.#stateAt(owned, tick));
  }

  #colliderOf({ collider, position, rotation }: MoveIntent): ControlledCollider | undefined {
    if (!isVector(position) || !isVector(rotation)) return undefined;
    return this.#owned.find(({ control }) => control.name === (collider || this.#defaultName));
  }

  #stateAt({ segments, placed }: ControlledCollider, tick: number): MovingCollider {
    if (segments.length > 0 && segments[0].start <= tick)
      return sampleSegments(segments, tick, this.tracks.tickRate);
    return this.tracks.collider(placed.id, tick) ?? placed;
  }
}
