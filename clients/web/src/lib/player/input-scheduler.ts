// Queues a player's inputs, assigns their ticks, resends them and matches acks. The caller supplies the time.
import { create } from "@bufbuild/protobuf";
import { type Intent, IntentSchema, type MoveIntent } from "../../gen/carom/v1/intent_pb.js";
import { SettingSchema } from "../../gen/carom/v1/state_pb.js";
import {
  type Frame,
  type Input,
  type InputAck,
  InputAckSchema,
  InputSchema,
} from "../../gen/carom/v1/streams_pb.js";
import { type Pace, PAUSED_PACE } from "../follower/playback-clock.js";
import { PING_INTERVAL_MS, timeOfPing } from "../follower/uplink.js";
import { ColliderTracks } from "../replica/collider-tracks.js";
import { isIdempotent } from "./held-inputs.js";
import { InputClock } from "./input-clock.js";
import { Prediction } from "./prediction.js";

// The size of the server's input queue. Moves may fill half, which leaves room for spawns and strikes.
const MAX_UNACKED_INPUTS = 256;
const MAX_UNACKED_MOVES = MAX_UNACKED_INPUTS / 2;
const MAX_INPUTS_PER_MESSAGE = 32;
// The least time between two messages with inputs. With credits and pings, that stays under the server's 200
// a second.
const INPUT_INTERVAL_MS = 8;
const LONGEST_PING_INTERVAL_MS = 500;
// A steady run of moves is sent this many ticks before it must be, as timers fire a little late.
const SPARE_TICKS = 0.5;

const wholeTick = (tick: number) => BigInt(Math.max(Math.ceil(tick), 0));
const moveOf = ({ intent }: Input) => (intent?.kind.case === "move" ? intent.kind.value : undefined);

/** What the follower knows, once it has applied a frame. */
export interface StreamState {
  pace: Pace;
  colliders: ColliderTracks;
  roundTripMs: number;
  /** The seat's right to move is switched on. */
  mayMove: boolean;
}

export class InputScheduler {
  readonly figures = { sent: 0, acknowledged: 0, late: 0, refused: 0 };
  pace = PAUSED_PACE;
  prediction = new Prediction("", create(SettingSchema), new ColliderTracks(60));

  #nextSequence: bigint;
  // The highest sequence that has an ack, and the highest that has gone out.
  #ackedUpTo: bigint;
  #sentUpTo = 0n;
  #unacked: Input[] = [];
  // How many inputs at the end of #unacked have not been sent on the current stream.
  #unsent = 0;
  // The latest move per collider: those not yet queued, and all of them, for resending after a restart.
  #pendingMoves = new Map<string, MoveIntent>();
  #lastMoves = new Map<string, MoveIntent>();

  #live = false;
  #epoch = 0n;
  #mayMove = true;
  #latest = 0n;
  #tickRate = 60;
  #timeScale = 1;
  #clock = new InputClock(0, 0, 0, 0);
  #nextMoveMs = -Infinity;
  #lastInputsMs = -Infinity;

  constructor(
    private readonly seat: string,
    private readonly inputRate: number,
    firstSequence: bigint,
    private readonly onAck: (ack: InputAck) => void,
  ) {
    this.#nextSequence = firstSequence;
    this.#ackedUpTo = firstSequence - 1n;
  }

  move(move: MoveIntent): void {
    this.#pendingMoves.set(move.collider, move);
    this.#lastMoves.set(move.collider, move);
  }

  send(intent: Intent, nowMs: number): bigint {
    const sequence = this.#nextSequence++;
    if (this.#unacked.length >= MAX_UNACKED_INPUTS) {
      const error = `${MAX_UNACKED_INPUTS} inputs are already waiting for the server`;
      this.#reject(sequence, error, "the server is not keeping up");
      return sequence;
    }
    // An input gets a tick even while disconnected, so that the server can tell how stale it is.
    const tick = this.pace.paused ? undefined : wholeTick(this.tickAhead(nowMs));
    const input = create(InputSchema, { sequence, tick, intent });
    this.#unacked.push(input);
    this.#unsent++;
    this.#predict(input);
    return sequence;
  }

  /** The tick, with its fraction, from which an input made now can take effect. */
  tickAhead(nowMs: number): number {
    return this.pace.paused ? Number(this.#latest) : this.#clock.at(nowMs);
  }

  /**
   * The inputs that have no ack, then the `held` ones and the moves that wait, with the ticks they will get.
   */
  outstanding(nowMs: number, held: readonly { intent: Intent; dueMs: number }[]): Input[] {
    const dueMs = Math.max(this.#nextMoveMs, this.#lastInputsMs + INPUT_INTERVAL_MS);
    const moves = this.#live && this.#canMove() ? this.#dueMoves().map((intent) => ({ intent, dueMs })) : [];
    const waiting = [...held, ...moves].map(({ intent, dueMs }, index) => {
      const tick = wholeTick(this.tickAhead(Math.max(nowMs, dueMs)));
      return create(InputSchema, { sequence: this.#nextSequence + BigInt(index), tick, intent });
    });
    return [...this.#unacked, ...waiting];
  }

  onFrame(frame: Frame, stream: StreamState, nowMs: number): void {
    const clockBefore = this.tickAhead(nowMs);
    this.#latest = frame.tick;
    this.#tickRate = stream.colliders.tickRate;
    for (const ack of frame.acks) this.#acknowledge(ack);
    this.#synchronise(frame, stream, nowMs);
    if (frame.epoch !== this.#epoch) {
      if (this.#live) this.#lastMoves = new Map(this.#pendingMoves);
      else this.#recover(this.tickAhead(nowMs) - clockBefore);
    }
    this.#epoch = frame.epoch;
    this.#live = true;
    this.#mayMove = stream.mayMove;

    if (frame.keyframe) {
      // The session's clock may have paused or restarted. Inputs with future ticks would block later ones.
      const soonest = wholeTick(this.tickAhead(nowMs));
      for (const input of this.#unacked) {
        if (input.intent && isIdempotent(input.intent) && (input.tick ?? 0n) > soonest) input.tick = soonest;
      }
    }
    if (frame.setting) this.prediction = new Prediction(this.seat, frame.setting, stream.colliders);
    this.prediction.rebase(Number(frame.tick));
    for (const input of this.#unacked) this.#predict(input);
  }

  onDisconnect(): void {
    this.#live = false;
    this.#unsent = this.#unacked.length;
  }

  nextSendMs(lastPingMs: number): number {
    if (!this.#live) return Infinity;
    const ready = this.#unsent > 0 ? -Infinity : this.#canMove() ? this.#nextMoveMs : Infinity;
    const inputs = Math.max(ready, this.#lastInputsMs + INPUT_INTERVAL_MS);
    const ping = lastPingMs + (this.#clock.isGuessing ? PING_INTERVAL_MS : LONGEST_PING_INTERVAL_MS);
    return this.pace.paused || this.pace.resting ? inputs : Math.min(inputs, ping);
  }

  takeInputs(nowMs: number): Input[] {
    if (!this.#live || nowMs < this.#lastInputsMs + INPUT_INTERVAL_MS) return [];
    if (this.#canMove() && nowMs >= this.#nextMoveMs) this.#queueMoves(nowMs);
    const first = this.#unacked.length - this.#unsent;
    const inputs = this.#unacked.slice(first, first + MAX_INPUTS_PER_MESSAGE);
    this.#unsent -= inputs.length;
    for (const { sequence } of inputs) {
      this.#lastInputsMs = nowMs;
      if (sequence <= this.#sentUpTo) continue;
      this.#sentUpTo = sequence;
      this.figures.sent++;
    }
    return inputs;
  }

  #predict(input: Input): void {
    const move = moveOf(input);
    if (move && this.#mayMove) this.prediction.addMove(Number(input.tick ?? 0n), move);
  }

  #canMove(): boolean {
    const hasRoom = this.#unacked.length < MAX_UNACKED_MOVES;
    return this.#mayMove && !this.pace.paused && this.#pendingMoves.size > 0 && hasRoom;
  }

  // Moves are a whole number of ticks apart and each lasts until the next, so steady input gives a steady
  // speed.
  get #stride(): number {
    return Math.max(Math.ceil((1000 * this.pace.ticksPerMs) / this.inputRate - 1e-9), 1);
  }

  #dueMoves(): Intent[] {
    const seconds = this.#stride / this.#tickRate;
    return [...this.#pendingMoves.values()]
      .filter((move) => !this.prediction.isRedundant(move))
      .map((move) => create(IntentSchema, { kind: { case: "move", value: { ...move, seconds } } }));
  }

  #queueMoves(nowMs: number): void {
    const moves = this.#dueMoves();
    this.#pendingMoves.clear();
    if (moves.length === 0) return;
    for (const move of moves) this.send(move, nowMs);
    const ahead = this.tickAhead(nowMs);
    this.#nextMoveMs = nowMs + (Math.ceil(ahead) + this.#stride - SPARE_TICKS - ahead) / this.pace.ticksPerMs;
  }

  // The server may have restarted. Its clock then stopped while the client's ran, and it may have lost inputs
  // that it had acknowledged.
  #recover(shift: number): void {
    // Each input keeps its age, so that a stale shot is refused just as after any other break.
    for (const input of this.#unacked) {
      if (input.tick !== undefined) input.tick = wholeTick(Number(input.tick) + shift);
    }
    // Moves are idempotent, unlike spawns and strikes, so the latest are sent again.
    this.#pendingMoves = new Map(this.#lastMoves);
  }

  #synchronise({ keyframe, tick, info, pong }: Frame, stream: StreamState, nowMs: number): void {
    const { pace } = stream;
    const timeScale = info?.timeScale ?? this.#timeScale;
    // Few pongs correct the clock in a rest, and a device that has slept may have stopped it.
    const hasFallenBehind = this.pace.resting && this.#clock.at(nowMs) < Number(tick);
    if (keyframe || pace.paused !== this.pace.paused || timeScale !== this.#timeScale || hasFallenBehind) {
      this.#clock = new InputClock(Number(tick), pace.ticksPerMs, stream.roundTripMs, nowMs);
      this.#nextMoveMs = -Infinity;
    }
    this.#clock.setSpeed(pace.ticksPerMs, nowMs);
    this.pace = pace;
    this.#timeScale = timeScale;
    if (pong) this.#clock.observe({ sentMs: timeOfPing(pong.ping), arrivedAt: pong.arrivedAt }, nowMs);
  }

  #acknowledge(ack: InputAck): void {
    // A stream's first frame repeats acks, which may even be those of an earlier player with this ticket.
    if (ack.sequence <= this.#ackedUpTo) return;
    this.#ackedUpTo = ack.sequence;
    if (ack.sequence >= this.#nextSequence) this.#nextSequence = ack.sequence + 1n;
    const acked = this.#unacked.filter(({ sequence }) => sequence <= ack.sequence);
    this.#unacked = this.#unacked.slice(acked.length);
    this.#unsent = Math.min(this.#unsent, this.#unacked.length);
    if (ack.sequence <= this.#sentUpTo) {
      this.figures.acknowledged += acked.length;
      return this.#report(ack);
    }
    for (const { sequence } of acked) {
      this.#reject(
        sequence,
        "an earlier player with this ticket has used that sequence number",
        "that did not get through",
      );
    }
  }

  #reject(sequence: bigint, error: string, reason: string): void {
    this.#report(create(InputAckSchema, { sequence, tick: this.#latest, error, reason }));
  }

  #report(ack: InputAck): void {
    if (ack.ticksLate > 0n) this.figures.late++;
    if (ack.error) this.figures.refused++;
    this.onAck(ack);
  }
}
