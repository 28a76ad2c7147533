import { clone, create, type MessageInitShape } from "@bufbuild/protobuf";
import {
  type Intent,
  IntentSchema,
  MoveIntentSchema,
  StrikeIntentSchema,
} from "../../gen/carom/v1/intent_pb.js";
import type { Ticket } from "../../gen/carom/v1/lobby_pb.js";
import type { Seat } from "../../gen/carom/v1/scene_pb.js";
import type { Frame, InputAck } from "../../gen/carom/v1/streams_pb.js";
import { EventEmitter } from "../follower/event-emitter.js";
import { Follower, type FollowOptions, type Instant } from "../follower/follower.js";
import type { Pace } from "../follower/playback-clock.js";
import { clamp } from "../math/vectors.js";
import type { Connection } from "../rpc/connection.js";
import { CorrectionSmoother } from "./correction-smoother.js";
import { HeldInputs } from "./held-inputs.js";
import { InputScheduler } from "./input-scheduler.js";
import type { PredictionFigures, Predictor, Preview } from "./predictor.js";
import { type IntentKind, isSwitchedOn } from "./rights.js";
import { WorldPrediction } from "./world-prediction.js";

// The time constant of error smoothing. Shorter looks like a jump, and longer shows a wrong pose for longer.
const COLLIDER_FADE_MS = 100;
// A player has frames on their way for a whole round trip, and may have 120 a second.
const DEFAULT_WINDOW = 64;
// The input clock is followed at up to this many times its speed. Any more is smoothed as a correction.
const MAX_CLOCK_RATE = 2;

type IntentInit = MessageInitShape<typeof IntentSchema>;

const copyOf = (intent: IntentInit): Intent => clone(IntentSchema, create(IntentSchema, intent));

export interface PlayerOptions extends Omit<FollowOptions, "key"> {
  /** The most times a second that moves are sent. Spawns and strikes go at once. Default: 60. */
  inputRate?: number;
  /** Whether to predict the whole session with the server's physics: see Instant.forecast. Default: true. */
  forecast?: boolean;
}

/** Plays a seat: sends intent, and shows what it does without waiting for the server. */
export class Player extends EventEmitter<{ ack: [ack: InputAck] }> {
  readonly follower: Follower;

  #ticket: Ticket;
  #inputs: InputScheduler;
  readonly #held = new HeldInputs((kind) => this.may(kind));
  // The epoch of the latest frame, while the stream is open.
  #epoch?: bigint;
  readonly #smoother = new CorrectionSmoother(COLLIDER_FADE_MS);
  readonly #world: WorldPrediction;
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
    this.#world = new WorldPrediction(connection, () => this.follower.wake());
    this.follower = new Follower(
      connection,
      ticket.session,
      { ...options, window: options.window ?? DEFAULT_WINDOW, key: ticket.key },
      {
        onFrame: (frame, pace, nowMs) => this.#onFrame(frame, pace, nowMs),
        onDisconnect: () => {
          this.#epoch = undefined;
          this.#inputs.onDisconnect();
        },
        nextSendMs: (lastPingMs) =>
          this.#world.hasRequest
            ? -Infinity
            : Math.min(this.#inputs.nextSendMs(lastPingMs), this.#held.nextSendMs()),
        takeInputs: (nowMs) => {
          for (const intent of this.#held.takeDue(nowMs)) this.#inputs.send(intent, nowMs);
          return this.#inputs.takeInputs(nowMs);
        },
        takeExact: (isFirst) => (isFirst ? this.#world.openStream() : this.#world.takeRequest()),
      },
    );
    this.follower.on("moved", (moved) => {
      this.#ticket = moved;
      this.#inputs = this.#newScheduler();
    });
    this.follower.on("state", () => this.follower.finished && this.#world.close());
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

  /** Undefined until the physics has loaded, which the first `display` or `previewStrike` sets off. */
  get predictionFigures(): PredictionFigures | undefined {
    return this.#world.use((predictor) => predictor.figures());
  }

  /** Why the physics last failed to load or to run, if it has. It is tried again after a while. */
  get predictionError(): unknown {
    return this.#world.error;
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

  /**
   * What to draw. With a `forecast`, that is all of the session at one instant, late enough to show every
   * input so far. Without one, it is Follower.display with the seat's colliders where the moves so far will
   * take them.
   */
  display(nowMs = performance.now()): Instant {
    const behind = this.#withOwnColliders(this.follower.display(nowMs), nowMs);
    const { paused, ticksPerMs } = this.#inputs.pace;
    const picture = this.#predict(nowMs, (predictor, ahead) =>
      predictor.display(nowMs, behind.tick, ahead, paused ? 0 : 1000 * ticksPerMs),
    );
    if (!picture) return behind;
    const unmoved = behind.colliders.filter(({ id }) => !picture.colliders.some((moved) => moved.id === id));
    const colliders = [...picture.colliders, ...unmoved];
    return { ...behind, colliders, forecast: picture.particles, forecastTick: picture.tick };
  }

  /**
   * Plays out the strike as if it were sent now. Returns undefined while the physics is not predicted. It
   * works for about `limitMs` at most, and the next call with the same strike goes on from there.
   */
  previewStrike(
    strike: MessageInitShape<typeof StrikeIntentSchema>,
    limitMs = Infinity,
  ): Preview | undefined {
    return this.#predict(performance.now(), (predictor, ahead) =>
      predictor.previewStrike(create(StrikeIntentSchema, strike), ahead, limitMs),
    );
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
    this.#world.use((predictor) => predictor.receive(frame.exact));
  }

  #predict<Result>(nowMs: number, work: (predictor: Predictor, ahead: number) => Result): Result | undefined {
    if (this.options.forecast === false || this.options.view || !this.seat) return undefined;
    this.#world.start();
    return this.#world.use((predictor) => {
      predictor.expect(this.#inputs.outstanding(nowMs, this.#held.listDue()));
      return work(predictor, this.#inputs.tickAhead(nowMs));
    });
  }

  #withOwnColliders(behind: Instant, nowMs: number): Instant {
    const { prediction, pace } = this.#inputs;
    if (!prediction.hasColliders) return behind;
    const elapsed = Math.max(nowMs - this.#shownAt, 0);
    const tick = pace.paused ? behind.tick : this.#inputs.tickAhead(nowMs);
    const before = clamp(this.#shownTick, tick - MAX_CLOCK_RATE * elapsed * pace.ticksPerMs, tick);
    this.#shownAt += elapsed;
    this.#shownTick = tick;
    const own = this.#smoother.apply(prediction.sample(before), prediction.sample(tick), elapsed);
    return { ...behind, colliders: [...behind.colliders.filter(({ id }) => !prediction.isOwn(id)), ...own] };
  }
}
