// The paths that are in force at the tick on show, in the 32-bit words that the GPU takes, and which of them
// it has yet to be sent. Neither large coordinates nor large ticks become floats: positions are relative to
// an origin near the camera, and anchors are integers.
import { Quaternion, Vector3 } from "three";
import { NO_COLOR, type ParticleState, Path, type Replica } from "../../lib/index.js";
import { type BallLooks, TEXTURE_SHIFT } from "../looks/ball-looks.js";

export const TEXELS_PER_PATH = 6;
export const WORDS_PER_PATH = 4 * TEXELS_PER_PATH;

// The offset of each field in a packed path. render/path-texture.ts reads the same layout.
const POSITION = 0;
const RADIUS = 3; // Zero for an empty row.
const VELOCITY = 4;
const ANCHOR = 7;
const ACCELERATION = 8;
const DRAG = 11;
const SPIN = 12;
const COLOR = 15;
const SPIN_RATE = 16;
const LOOK = 19; // As in looks/ball-looks.ts.
const ORIENTATION = 20; // At the anchor.

// In distances from the eye to its target. Floats this far from the origin still resolve 1/20 of a pixel.
const MAX_ORIGIN_DISTANCE = 300;
// For particles without a colour. Their number is odd, so that the power-of-two stride of trails meets each.
const PALETTE = [0x4cc9f0, 0xff6b6b, 0xffd166, 0x06d6a0, 0xb892ff, 0xff9f43, 0xf77fbe];

export function colorOf({ id, color }: { id: number; color: number }): number {
  return color === NO_COLOR ? PALETTE[(id - 1) % PALETTE.length] : color;
}

const isZero = (vector: readonly number[]) => vector[0] === 0 && vector[1] === 0 && vector[2] === 0;

function grown<Numbers extends Uint8Array | Uint32Array | Float64Array>(
  old: Numbers,
  larger: Numbers,
): Numbers {
  larger.set(old);
  return larger;
}

export class PackedPaths {
  words = new Uint32Array();
  readonly origin = new Vector3();
  /** The size of periodic space along each axis, or zero for an axis that does not wrap. */
  readonly period = new Vector3();
  rowCount = 0;
  tick = 0;
  tickSeconds = 0;
  /** Whether any ball has spun since the last keyframe. */
  hasSpin = false;
  /** Whether any ball moves, or has just been given a path. */
  isAnimating = false;

  #floats = new Float32Array();
  #ids = new Float64Array();
  #revisions = new Uint32Array();
  // The tick at which a row must be read again, whatever its revision.
  #ends = new Float64Array();
  #moving = new Uint8Array();
  #dirty = new Uint8Array();
  #replica?: Replica;
  #looks?: BallLooks;
  #groups: readonly string[] = [];
  #generation = 0;
  #packedAt = 0;
  readonly #path = new Path();
  readonly #orientation = new Quaternion();
  readonly #rotation = new Quaternion();
  readonly #vectors = [new Vector3(), new Vector3()];

  /** Call it before `update`. The paths are packed again if the camera has gone far from their origin. */
  rebaseOrigin(target: Vector3, distance: number): void {
    if (target.distanceTo(this.origin) <= MAX_ORIGIN_DISTANCE * distance) return;
    this.origin.copy(target);
    this.#ends.fill(-Infinity);
  }

  /** Call it before `update`. `groups` has the names of the particles' groups. */
  setLooks(looks: BallLooks | undefined, groups: readonly string[]): void {
    if (looks !== this.#looks) this.#ends.fill(-Infinity);
    this.#looks = looks;
    this.#groups = groups;
  }

  /** Returns whether any row changed. A forecast takes the place of all the replica's particles. */
  update(replica: Replica, tick: number, forecast?: readonly ParticleState[]): boolean {
    const restarted = replica !== this.#replica || replica.generation !== this.#generation;
    if (restarted) this.#restart(replica);
    this.rowCount = forecast ? Math.max(restarted ? 0 : this.rowCount, forecast.length) : replica.rowCount;
    this.#reserve(this.rowCount);
    this.period.fromArray(replica.period);
    this.tick = tick;
    this.tickSeconds = 1 / replica.tickRate;
    const changed = forecast ? this.#packForecast(forecast) : this.#packPaths(replica);
    this.isAnimating = changed || this.#moving.includes(1);
    return changed || restarted;
  }

  markAllDirty(): void {
    this.#dirty.fill(1, 0, this.rowCount);
  }

  /** The rows that have changed since the last call. */
  takeDirtyRows(): number[] {
    const rows: number[] = [];
    for (let row = 0; row < this.rowCount; row++) if (this.#dirty[row]) rows.push(row);
    this.#dirty.fill(0);
    return rows;
  }

  #restart(replica: Replica): void {
    this.#replica = replica;
    this.#generation = replica.generation;
    this.hasSpin = false;
    this.#ends.fill(-Infinity);
    this.#ids.fill(0);
    this.#moving.fill(0);
  }

  #reserve(rows: number): void {
    if (rows <= this.#ids.length) return;
    const capacity = Math.max(rows, 2 * this.#ids.length);
    this.words = grown(this.words, new Uint32Array(capacity * WORDS_PER_PATH));
    this.#floats = new Float32Array(this.words.buffer);
    this.#ids = grown(this.#ids, new Float64Array(capacity));
    this.#revisions = grown(this.#revisions, new Uint32Array(capacity));
    this.#ends = grown(this.#ends, new Float64Array(capacity));
    this.#moving = grown(this.#moving, new Uint8Array(capacity));
    this.#dirty = grown(this.#dirty, new Uint8Array(capacity));
  }

  #packPaths(replica: Replica): boolean {
    const { tick, rowCount } = this;
    const { revisions } = replica;
    const [path, ends, known] = [this.#path, this.#ends, this.#revisions];
    let changed = false;
    for (let row = 0; row < rowCount; row++) {
      const ended = tick >= ends[row];
      // A path that has an end already is not touched by later ones.
      if (!ended && (ends[row] < Infinity || known[row] === revisions[row])) continue;
      const filled = replica.readPath(row, tick, path);
      known[row] = revisions[row];
      ends[row] = path.end;
      // Updates arrive before the display reaches them. Until it does, the row keeps its old path.
      if (!ended && path.start < this.#packedAt) continue;
      this.#pack(row, filled ? path : undefined);
      changed = true;
    }
    this.#packedAt = tick;
    return changed;
  }

  // Each particle gets a straight path that is good for this instant alone.
  #packForecast(forecast: readonly ParticleState[]): boolean {
    const anchor = Math.floor(this.tick);
    const seconds = (this.tick - anchor) * this.tickSeconds;
    // A ball keeps its row, which holds how it is turned.
    const unplaced = new Map(forecast.map((particle) => [particle.id, particle]));
    const kept = Array.from(this.#ids.subarray(0, this.rowCount), (id) => {
      const particle = unplaced.get(id);
      unplaced.delete(id);
      return particle;
    });
    const others = [...unplaced.values()];
    kept.forEach((known, row) => {
      const particle = known ?? others.pop();
      const position = particle?.position.map((x, axis) => x - particle.velocity[axis] * seconds);
      this.#pack(row, particle && Object.assign(new Path(), particle, { anchor, position }));
    });
    this.#ends.fill(-Infinity);
    return false;
  }

  #pack(row: number, path: Path | undefined): void {
    const [floats, at] = [this.#floats, row * WORDS_PER_PATH];
    this.#dirty[row] = 1;
    if (!path) {
      floats[at + RADIUS] = this.#moving[row] = this.#ids[row] = 0;
      return;
    }
    const spins = !isZero(path.spin) || !isZero(path.spinRate);
    this.hasSpin ||= spins;
    // The server keeps no orientation, so a ball goes on from how it is turned on the screen.
    const orientation = this.#orientation.identity();
    if (this.hasSpin && this.#ids[row] === path.id) {
      orientation.fromArray(floats, at + ORIENTATION).premultiply(this.#rotationSinceAnchor(at));
    }
    for (let axis = 0; axis < 3; axis++) {
      floats[at + POSITION + axis] = path.position[axis] - this.origin.getComponent(axis);
      floats[at + VELOCITY + axis] = path.velocity[axis];
      floats[at + ACCELERATION + axis] = path.acceleration[axis];
      floats[at + SPIN + axis] = path.spin[axis];
      floats[at + SPIN_RATE + axis] = path.spinRate[axis];
    }
    floats[at + RADIUS] = path.radius;
    floats[at + DRAG] = path.drag;
    this.words[at + ANCHOR] = path.anchor;
    const look = this.#looks?.wordOf(path.id, this.#groups[path.group]) ?? 0;
    this.words[at + LOOK] = look;
    // Only a colour that the scene gives tints a texture.
    this.words[at + COLOR] = look >> TEXTURE_SHIFT && path.color === NO_COLOR ? 0xffffff : colorOf(path);
    if (spins) orientation.premultiply(this.#rotationSinceAnchor(at).invert()).normalize();
    orientation.toArray(floats, at + ORIENTATION);
    this.#ids[row] = path.id;
    this.#moving[row] = Number(spins || !isZero(path.velocity) || !isZero(path.acceleration));
  }

  // Exact while the axis of spin holds still.
  #rotationSinceAnchor(at: number): Quaternion {
    const whole = Math.floor(this.tick);
    const seconds = (((whole - this.words[at + ANCHOR]) | 0) + (this.tick - whole)) * this.tickSeconds;
    const [spin, rate] = this.#vectors;
    spin
      .fromArray(this.#floats, at + SPIN)
      .addScaledVector(rate.fromArray(this.#floats, at + SPIN_RATE), seconds / 2);
    const angle = spin.length() * seconds;
    return this.#rotation.setFromAxisAngle(spin.normalize(), angle);
  }
}
