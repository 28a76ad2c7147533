// Three instants matter. The stream's display runs a little behind the latest frame. The seat's colliders are
// shown ahead of it, at the tick that a move made now will be in time for. With a round trip between the two,
// a puck would be hit long before or after it is seen to be, so a few particles are flown ahead too.
import { clone, create, type MessageInitShape } from "@bufbuild/protobuf";
import { type Intent, IntentSchema, MoveIntentSchema } from "../../gen/carom/v1/intent_pb.js";
import type { Ticket } from "../../gen/carom/v1/lobby_pb.js";
import type { Seat } from "../../gen/carom/v1/scene_pb.js";
import type { Frame, InputAck } from "../../gen/carom/v1/streams_pb.js";
import { EventEmitter } from "../follower/event-emitter.js";
import { Follower, type FollowOptions, type Instant } from "../follower/follower.js";
import type { Pace } from "../follower/playback-clock.js";
import { clamp } from "../math/vectors.js";
import type { MovingCollider } from "../replica/collider-tracks.js";
import type { ParticleState } from "../replica/path.js";
import type { Connection } from "../rpc/connection.js";
import { CorrectionSmoother } from "./correction-smoother.js";
import { Forecast } from "./forecast.js";
import { HeldInputs } from "./held-inputs.js";
import { InputScheduler } from "./input-scheduler.js";
import { type IntentKind, isSwitchedOn } from "./rights.js";

// Time constants of error smoothing. Shorter looks like a jump, and longer shows a wrong pose for longer. A
// particle's is shorter, since its error comes from an opponent's hit, which the player must react to.
const COLLIDER_FADE_MS = 100;
const PARTICLE_FADE_MS = 50;
// If frames stop, particles fly on for this long at most.
const LONGEST_FORECAST_MS = 500;
const MAX_FORECAST_TICKS = 120;
// The input clock is followed at up to this many times its speed. Any more is smoothed as a correction.
const MAX_CLOCK_RATE = 2;

type IntentInit = MessageInitShape<typeof IntentSchema>;

const copyOf = (intent: IntentInit): Intent => clone(IntentSchema, create(IntentSchema, intent));

export interface PlayerOptions extends Omit<FollowOptions, "key"> {
  /** The most times a second that moves are sent. Spawns and strikes go at once. Default: 60. */
  inputRate?: number;
  /** Whether to fly a few particles ahead, so that hits look right: see Instant.forecast. Default: true. */
  forecast?: boolean;
}

/** Plays a seat: sends intent, and shows its own colliders without waiting for the server. */
export class Player extends EventEmitter<{ ack: [ack: InputAck] }> {
  readonly follower: Follower;

  #ticket: Ticket;
  #inputs: InputScheduler;
  readonly #held = new HeldInputs((kind) => this.may(kind));
  // The epoch of the latest frame, while the stream is open.
  #epoch?: bigint;
  readonly #colliderSmoother = new CorrectionSmoother<MovingCollider>(COLLIDER_FADE_MS);
  readonly #particleSmoother = new CorrectionSmoother<ParticleState>(PARTICLE_FADE_MS);
  #forecast?: Forecast;
  #shownAt = 0;
  #shownTick = 0;

  /** Takes a ticket from Lobby.Join or JoinOrCreate. A ticket that was used before is fine. */
  constructor(
    connection: Connection,
    ticket: Ticket,
    private readonly options: PlayerOptions = {},
  ) {
    super();
    this.#ticket = ticket;
    this.#inputs = this.#newScheduler();
    this.follower = new Follower(
      connection,
      ticket.session,
      { ...options, key: ticket.key },
      {
        onFrame: (frame, pace, nowMs) => this.#onFrame(frame, pace, nowMs),
        onDisconnect: () => {
          this.#epoch = undefined;
          this.#inputs.onDisconnect();
        },
        nextSendMs: (lastPingMs) => Math.min(this.#inputs.nextSendMs(lastPingMs), this.#held.nextSendMs()),
        takeInputs: (nowMs) => {
          for (const intent of this.#held.takeDue(nowMs)) this.#inputs.send(intent, nowMs);
          return this.#inputs.takeInputs(nowMs);
        },
      },
    );
    this.follower.on("moved", (moved) => {
      this.#ticket = moved;
      this.#inputs = this.#newScheduler();
    });
  }

  /** Changes only with the option `movable`. */
  get ticket(): Ticket {
    return this.#ticket;
  }

  /** Undefined until the first frame, and for a spectator. */
  get seat(): Seat | undefined {
    return this.follower.setting.seats.find(({ name }) => name === this.ticket.member?.seat);
  }

  /** Totals of inputs. */
  get figures(): Readonly<InputScheduler["figures"]> {
    return this.#inputs.figures;
  }

  /** Moves a collider. Call it freely: only the latest for each collider is sent, if it changes anything. */
  move(move: MessageInitShape<typeof MoveIntentSchema>): void {
    this.#inputs.move(clone(MoveIntentSchema, create(MoveIntentSchema, move)));
    this.follower.wake();
  }

  /** Whether the session runs, and the seat's right to that kind of intent is not switched off. */
  may(kind: IntentKind): boolean {
    const { state, info, standing } = this.follower;
    const runs = state === "live" && !info.paused && !info.waiting;
    return runs && isSwitchedOn(standing, this.ticket.member?.seat, kind);
  }

  /** Sends an intent exactly once. Returns the sequence number that its ack will have. */
  send(intent: IntentInit): bigint {
    const sequence = this.#inputs.send(copyOf(intent), performance.now());
    this.follower.wake();
    return sequence;
  }

  /**
   * Holds an intent until `release`, under the name of its key, button or stick. Call it freely. The intent
   * is sent when the seat may, and again after a reset, a reconnection, or its right's return.
   */
  hold(name: string, intent: IntentInit): void {
    this.#held.hold(name, copyOf(intent));
    this.follower.wake();
  }

  /** Ends a hold, with the intent that undoes it. That is sent when the seat may, if the held one was. */
  release(name: string, intent?: IntentInit): void {
    this.#held.release(name, intent && copyOf(intent));
    this.follower.wake();
  }

  /** As Follower.display, with the seat's colliders where the moves so far will take them. */
  display(nowMs = performance.now()): Instant {
    const behind = this.follower.display(nowMs);
    const { prediction, pace } = this.#inputs;
    if (!prediction.hasColliders) return behind;
    const elapsed = Math.max(nowMs - this.#shownAt, 0);
    const tick = pace.paused ? behind.tick : this.#inputs.tickAhead(nowMs);
    const before = clamp(this.#shownTick, tick - MAX_CLOCK_RATE * elapsed * pace.ticksPerMs, tick);
    this.#shownAt += elapsed;
    this.#shownTick = tick;

    let forecast: ParticleState[] | undefined;
    if (this.#forecast?.covers(this.follower.replica.particleCount)) {
      forecast = this.#particleSmoother.apply(this.#particlesAt(before), this.#particlesAt(tick), elapsed);
    } else {
      this.#particleSmoother.reset();
    }
    const isAhead = ({ id }: MovingCollider) => (forecast ? !prediction.isRemote(id) : prediction.isOwn(id));
    const predicted = prediction.sample(tick).filter(isAhead);
    const colliders = [
      ...behind.colliders.filter((collider) => !isAhead(collider)),
      ...this.#colliderSmoother.apply(prediction.sample(before), predicted, elapsed),
    ];
    return { ...behind, colliders, forecast };
  }

  /** Disconnects. The seat is held for the grace period, unless Connection.leave frees it. */
  close(): void {
    this.follower.close();
  }

  #newScheduler(): InputScheduler {
    // Start from the clock: the server ignores sequence numbers that were used with the same ticket.
    const firstSequence = BigInt(Date.now()) * 1000n;
    // Listeners may send, so they wait until the scheduler is done with the frame.
    const onAck = (ack: InputAck) => queueMicrotask(() => this.emit("ack", ack));
    const seat = this.ticket.member?.seat ?? "";
    return new InputScheduler(seat, this.options.inputRate || 60, firstSequence, onAck);
  }

  #onFrame(frame: Frame, pace: Pace, nowMs: number): void {
    const {
      colliders,
      figures: { roundTripMs },
      standing,
    } = this.follower;
    const isOn = (kind: IntentKind) => isSwitchedOn(standing, this.ticket.member?.seat, kind);
    this.#inputs.onFrame(frame, { pace, colliders, roundTripMs, mayMove: isOn("move") }, nowMs);
    if (this.#epoch === undefined) this.#held.repeat();
    else if (this.#epoch !== frame.epoch) this.#held.onReset();
    if (frame.standing) this.#held.repeat((kind) => !isOn(kind));
    this.#epoch = frame.epoch;
    if (frame.keyframe) this.#particleSmoother.reset();
    if (frame.setting && this.options.forecast !== false) {
      this.#forecast = new Forecast(frame.setting, colliders.tickRate);
    }
  }

  #particlesAt(tick: number): ParticleState[] {
    const { replica, groups } = this.follower;
    const { prediction, pace } = this.#inputs;
    const from = replica.latestTick;
    const to = Math.min(tick, from + LONGEST_FORECAST_MS * pace.ticksPerMs, from + MAX_FORECAST_TICKS);
    const particles = replica.sample(tick);
    for (const particle of to > from ? particles : []) {
      this.#forecast?.fly(particle, groups[particle.group], from, to, (at) => prediction.sample(at));
    }
    return particles;
  }
}
