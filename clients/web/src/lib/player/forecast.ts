// A particle goes in steps that end where it would touch a surface if that were flat, which for a convex one
// is never too late. Any overlap that is left over is mended as the bounce would have.
import { type Collider, type Material, Pair_Response } from "../../gen/carom/v1/scene_pb.js";
import type { Setting } from "../../gen/carom/v1/state_pb.js";
import { distanceFrom } from "../math/distance.js";
import {
  add,
  clamp,
  cross,
  dot,
  inverse,
  length,
  rotate,
  scale,
  subtract,
  normalize,
  type Vec3,
  vectorOr,
} from "../math/vectors.js";
import { asPlaced, type MovingCollider, movesPlainly } from "../replica/collider-tracks.js";
import type { ParticleState } from "../replica/path.js";

// Each particle is tried against each collider, several times a tick, for every picture.
const MAX_PARTICLES = 16;
const MAX_COLLIDERS = 64;
// Ticks. The longest step follows curves and changes of course; the shortest bounds the work.
const LONGEST_STEP = 0.5;
const SHORTEST_STEP = 1 / 256;
// A particle that is pressed to a surface bounces at every step.
const STEP_AFTER_BOUNCE = 1 / 16;
// Metres. Nearer than this is touching.
const TOUCHING = 1e-6;

interface Obstacle {
  collider: Collider;
  placed: MovingCollider;
  restitution: number;
  /** It sticks or absorbs. */
  holds: boolean;
  /** 1 if the particle belongs outside, and -1 if inside. */
  side?: number;
}

function bouncesPlainly(material: Material | undefined): boolean {
  return !material || !((material.diffuse ?? material.temperature) > 0 || material.kick > 0);
}

function isModelled(collider: Collider | undefined): boolean {
  if (!collider || collider.sensor) return true;
  const isBelt = collider.surfaceVelocity.some(Boolean);
  return (
    collider.shape.case !== "mesh" &&
    !collider.oneSided &&
    !isBelt &&
    movesPlainly(collider) &&
    bouncesPlainly(collider.material)
  );
}

// The stream has no particle's material, but the setting has those of the particles still to come.
function otherMaterials({ pairs, emitters, seats }: Setting): (Material | undefined)[] {
  return [
    ...pairs.map(({ material }) => material),
    ...emitters.map(({ emitter }) => emitter?.particle?.material),
    ...seats.flatMap(({ spawns }) => spawns.map(({ particle }) => particle?.material)),
  ];
}

/**
 * A sketch of the server's physics, good for a fraction of a second. It knows gravity, wind, drag, the speed
 * cap, the plane lock, pairs, and bounces off every shape but a mesh. It knows no friction, no other forces
 * and no other particles, nor a particle's own material, which the stream does not have.
 */
export class Forecast {
  readonly #lock: Vec3;
  readonly #isSimple: boolean;

  constructor(
    private readonly setting: Setting,
    private readonly tickRate: number,
  ) {
    this.#lock = normalize(vectorOr(setting.planeLock));
    this.#isSimple =
      setting.colliders.length <= MAX_COLLIDERS &&
      !setting.periodic.some(Boolean) &&
      setting.seats.every(({ steers }) => steers.length === 0) &&
      setting.colliders.every(({ collider }) => isModelled(collider)) &&
      otherMaterials(setting).every(bouncesPlainly);
  }

  /** Whether the session is small enough, and has nothing that would turn a particle in an unknown way. */
  covers(particleCount: number): boolean {
    return this.#isSimple && particleCount <= MAX_PARTICLES;
  }

  /** Moves a particle of the named group on. `moving` gives the colliders that have left their places. */
  fly(
    particle: ParticleState,
    group: string,
    from: number,
    to: number,
    moving: (tick: number) => MovingCollider[],
  ): void {
    const obstacles = this.#obstaclesFor(group);
    for (let tick = from; ;) {
      const states = moving(tick);
      let clear = Infinity;
      for (const obstacle of obstacles) {
        const state = states.find(({ id }) => id === obstacle.placed.id);
        clear = Math.min(clear, this.#meet(particle, obstacle, state ?? obstacle.placed));
      }
      // Colliders change course only at whole ticks.
      const next = Math.min(tick + clamp(clear, SHORTEST_STEP, LONGEST_STEP), Math.floor(tick) + 1, to);
      if (!(next > tick)) return;
      this.#drift(particle, (next - tick) / this.tickRate);
      tick = next;
    }
  }

  #obstaclesFor(group: string): Obstacle[] {
    return this.setting.colliders.flatMap((placed) => {
      const { collider } = placed;
      if (!collider || collider.sensor) return [];
      const pair = this.setting.pairs.find(
        ({ groups: [a, b] }) =>
          (a === group && b === collider.group) || (b === group && a === collider.group),
      );
      const areDefault = group === "default" && collider.group === "default";
      if (pair?.response === Pair_Response.PASS && !areDefault) return [];
      const restitution = (pair?.material ?? collider.material)?.restitution ?? 1;
      const holds = pair?.response === Pair_Response.STICK || pair?.response === Pair_Response.ABSORB;
      return { collider, placed: asPlaced(placed), restitution, holds };
    });
  }

  #unlocked(vector: Vec3): Vec3 {
    return add(vector, this.#lock, -dot(vector, this.#lock));
  }

  // Returns the ticks for which the particle is clear of the obstacle.
  #meet(particle: ParticleState, obstacle: Obstacle, state: MovingCollider): number {
    const { collider } = obstacle;
    const offset = subtract(particle.position, state.position);
    const distance = distanceFrom(collider, rotate(inverse(state.orientation), offset));
    const isTwoSided = collider.hollow || collider.shape.case === "plane";
    const side = (obstacle.side ??= isTwoSided && distance.length < 0 ? -1 : 1);

    const normal = this.#unlocked(rotate(state.orientation, scale(distance.normal, side)));
    const surfaceVelocity = add(state.velocity, cross(state.angularVelocity, offset));
    const closing = dot(subtract(surfaceVelocity, particle.velocity), normal);
    const gap = distance.length * side - particle.radius;
    const leverage = dot(normal, normal);
    if (closing <= 0 || leverage < TOUCHING) return Infinity;
    if (gap > TOUCHING) return (gap / closing) * this.tickRate;

    // A deeper overlap than one step makes is a pinch, in which the server lets the collider pass.
    const depth = Math.max(-gap, 0);
    const hasMoved = state !== obstacle.placed;
    if (hasMoved && depth > (closing * LONGEST_STEP) / this.tickRate + TOUCHING) return Infinity;
    const rebound = scale(normal, (1 + obstacle.restitution) / leverage);
    particle.position = add(particle.position, rebound, depth);
    particle.velocity = obstacle.holds
      ? this.#unlocked(surfaceVelocity)
      : add(particle.velocity, rebound, closing);
    // The obstacles that were met before this one do not know of the new course.
    return STEP_AFTER_BOUNCE;
  }

  #drift(particle: ParticleState, seconds: number): void {
    let before = particle.velocity;
    // It may lie on another particle, or be stuck.
    if (length(before) === 0) return;
    const { gravity, wind, drag, maxSpeed } = this.setting;
    const acceleration = this.#unlocked(add(vectorOr(gravity), subtract(vectorOr(wind), before), drag));
    let after = add(before, acceleration, drag > 0 ? -Math.expm1(-drag * seconds) / drag : seconds);
    if (maxSpeed > 0 && length(after) > maxSpeed) before = after = scale(normalize(after), maxSpeed);
    particle.position = add(particle.position, add(before, after), seconds / 2);
    particle.velocity = after;
  }
}
