// The server's own physics, as server/core/prediction/predictor.h has it. wasm/predictor.cpp is the other
// side.
import type { Intent, StrikeIntent } from "../../gen/carom/v1/intent_pb.js";
import type { Input } from "../../gen/carom/v1/streams_pb.js";
import type { Quaternion, Vec3 } from "../math/vectors.js";
import type { MovingCollider } from "../replica/collider-tracks.js";
import type { ParticleState } from "../replica/path.js";
import type { MeshArrays } from "../rpc/meshes.js";
import { Instance, lazyModule } from "../wasm/instance.js";

/** The way of one ball's centre. In periodic space it is not wrapped. */
export interface Course {
  particle: number;
  radius: number;
  /**
   * Zero for the ball that is struck, one for a ball that it hits, and more for those that move after them.
   */
  generation: number;
  points: Vec3[];
}

/** What a strike would do. */
export interface Preview {
  /**
   * The struck ball's comes first. Empty if the strike would be refused, or its right's `preview` is zero.
   */
  courses: Course[];
  /** Its balls have stopped or gone, or it has reached the time that the right allows. */
  complete: boolean;
}

export interface Picture {
  tick: number;
  /** By rising id. `row` is the place in this list. */
  particles: ParticleState[];
  colliders: MovingCollider[];
}

export interface PredictionFigures {
  /** How often the physics has run again from the server's state. */
  rollbacks: number;
  /** How often it has failed to give the server's bits. It then pauses for a while. */
  mismatches: number;
  /** How often it has been too much for this device. It then pauses likewise. */
  overloads: number;
  /** The longest jump that the latest picture had to hide, in metres. */
  correction: number;
}

const ABSENT = [NaN, NaN, NaN];
const vector = (numbers: number[]) => (numbers.length === 3 ? numbers : ABSENT);

// The number of the intent's field, its particle, the name of its right, and its numbers.
function flatten({ kind }: Intent): [number, bigint, string, number[]] | undefined {
  switch (kind.case) {
    case "move": {
      const { collider, position, rotation, seconds } = kind.value;
      return [1, 0n, collider, [...vector(position), ...vector(rotation), seconds]];
    }
    case "spawn":
      return [2, 0n, kind.value.group, [...vector(kind.value.position), ...vector(kind.value.velocity)]];
    case "strike":
      return [3, kind.value.particle, "", [...vector(kind.value.impulse), ...vector(kind.value.offset)]];
    case "place":
      return [4, kind.value.particle, "", vector(kind.value.position)];
    case "steer":
      return [5, 0n, kind.value.group, [...vector(kind.value.force), ...vector(kind.value.torque)]];
    case "drive":
      return [6, 0n, kind.value.collider, [kind.value.to ?? NaN, kind.value.speed]];
    default:
      return undefined;
  }
}

class Reply {
  readonly #numbers: Float64Array;
  #next = 1;

  constructor(instance: Instance, first: number) {
    this.#numbers = instance.doubles(first, 1 + instance.doubles(first, 1)[0]);
  }

  number(): number {
    return this.#numbers[this.#next++];
  }

  vector(): Vec3 {
    return [this.number(), this.number(), this.number()];
  }

  list<Item>(read: (index: number) => Item): Item[] {
    return Array.from({ length: this.number() }, (_, index) => read(index));
  }
}

const getModule = lazyModule(() => import("../../gen/predictor-wasm.js"));

export class Predictor {
  private constructor(private readonly instance: Instance) {}

  /** The first call fetches the module. */
  static async load(): Promise<Predictor> {
    return new Predictor(await Instance.of(await getModule(), { now: () => performance.now() / 1000 }));
  }

  openStream(): bigint {
    return BigInt.asUintN(64, this.instance.call<bigint>("openStream"));
  }

  takeRequest(): bigint | undefined {
    return this.instance.call("takeRequest") ? this.openStream() : undefined;
  }

  receive(exact: Uint8Array): void {
    this.instance.call("receive", exact);
  }

  missingMeshes(): string[] {
    return this.instance.text(this.instance.call("missingMeshes")).split(" ").filter(Boolean);
  }

  /** Leave the mesh out if it could not be had. */
  addMesh(hash: string, mesh?: MeshArrays): void {
    this.instance.call(
      "addMesh",
      hash,
      mesh?.vertices ?? new Float64Array(),
      mesh?.triangles ?? new Uint32Array(),
    );
  }

  expect(inputs: readonly Input[]): void {
    for (const { sequence, tick = 0n, intent } of inputs) {
      const flat = intent && flatten(intent);
      if (flat)
        this.instance.call("addInput", sequence, tick, flat[0], flat[1], flat[2], Float64Array.from(flat[3]));
    }
    this.instance.call("expect");
  }

  display(nowMs: number, behind: number, ahead: number, ticksPerSecond: number): Picture | undefined {
    const first = this.instance.call("display", nowMs / 1000, behind, ahead, ticksPerSecond);
    if (first === 0) return undefined;
    const reply = new Reply(this.instance, first);
    return {
      tick: reply.number(),
      particles: reply.list((row) => ({
        row,
        id: reply.number(),
        radius: reply.number(),
        color: reply.number(),
        group: reply.number(),
        position: reply.vector(),
        velocity: reply.vector(),
        spin: reply.vector(),
      })),
      colliders: reply.list(() => ({
        id: reply.number(),
        position: reply.vector(),
        orientation: [...reply.vector(), reply.number()] as Quaternion,
        velocity: reply.vector(),
        angularVelocity: reply.vector(),
      })),
    };
  }

  previewStrike(
    { particle, impulse, offset }: StrikeIntent,
    ahead: number,
    limitMs: number,
  ): Preview | undefined {
    const numbers = Float64Array.of(...vector(impulse), ...vector(offset));
    const first = this.instance.call("previewStrike", ahead, limitMs / 1000, particle, numbers);
    if (first === 0) return undefined;
    const reply = new Reply(this.instance, first);
    return {
      complete: reply.number() !== 0,
      courses: reply.list(() => ({
        particle: reply.number(),
        radius: reply.number(),
        generation: reply.number(),
        points: reply.list(() => reply.vector()),
      })),
    };
  }

  figures(): PredictionFigures {
    const reply = new Reply(this.instance, this.instance.call("figures"));
    const next = () => reply.number();
    return { rollbacks: next(), mismatches: next(), overloads: next(), correction: next() };
  }
}
