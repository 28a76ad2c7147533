// Intents that last while a key or a button is down. The server forgets them at a reset, when their right is
// switched off and when the player drops out, so they are sent again. The caller supplies the time.
import { equals } from "@bufbuild/protobuf";
import { type Intent, IntentSchema } from "../../gen/carom/v1/intent_pb.js";
import type { IntentKind } from "./rights.js";

// The least time between two values of one control that stays down, such as a stick.
const CHANGE_INTERVAL_MS = 30;

interface HeldInput {
  intent: Intent;
  /** Otherwise the intent is that of the release. */
  isDown: boolean;
  /** When to send it. Infinity once the server has it. */
  dueMs: number;
  /** When the control's latest intent went out. */
  sentMs?: number;
}

/** What the intent sets, if it is one that a later intent overrides. */
function targetOf({ kind }: Intent): string | undefined {
  if (kind.case === "steer") return `group ${kind.value.group}`;
  return kind.case === "drive" || kind.case === "move" ? `collider ${kind.value.collider}` : undefined;
}

export const isIdempotent = (intent: Intent): boolean => targetOf(intent) !== undefined;

export class HeldInputs {
  // By the name of the control, in the order of their latest changes.
  readonly #inputs = new Map<string, HeldInput>();

  constructor(private readonly maySend: (kind: IntentKind) => boolean) {}

  hold(name: string, intent: Intent): void {
    const before = this.#inputs.get(name);
    if (before?.isDown && equals(IntentSchema, before.intent, intent)) return;
    const dueMs = (before?.isDown ? (before.sentMs ?? -Infinity) : -Infinity) + CHANGE_INTERVAL_MS;
    this.#put(name, { intent, isDown: true, dueMs, sentMs: before?.sentMs });
  }

  release(name: string, intent: Intent | undefined): void {
    const before = this.#inputs.get(name);
    if (!before?.isDown) return;
    this.#inputs.delete(name);
    // A press that never went out has nothing to undo.
    if (intent === undefined || before.sentMs === undefined) return;
    this.#put(name, { intent, isDown: false, dueMs: -Infinity, sentMs: before.sentMs });
    // Of two keys for one motor, the one that is still down takes over.
    const target = targetOf(intent);
    for (const [other, input] of [...this.#inputs]) {
      if (target !== undefined && input.isDown && targetOf(input.intent) === target)
        this.#put(other, { ...input, dueMs: -Infinity });
    }
  }

  /** After a reset, which has undone every press. */
  onReset(): void {
    for (const [name, { isDown }] of this.#inputs) if (!isDown) this.#inputs.delete(name);
    this.repeat();
  }

  /** Makes the inputs of those kinds due again, where a repetition does no harm. */
  repeat(isLost: (kind: IntentKind) => boolean = () => true): void {
    for (const input of this.#inputs.values()) {
      const kind = input.intent.kind.case;
      const repeats = isIdempotent(input.intent) || (input.isDown && kind === "message");
      if (kind && repeats && isLost(kind)) input.dueMs = -Infinity;
    }
  }

  nextSendMs(): number {
    return Math.min(...this.#sendable().map(({ dueMs }) => dueMs));
  }

  /** Those that wait to be sent, the soonest first. */
  listDue(): { intent: Intent; dueMs: number }[] {
    return this.#sendable()
      .filter(({ dueMs }) => dueMs < Infinity)
      .sort((a, b) => Number(a.dueMs > b.dueMs) - Number(a.dueMs < b.dueMs));
  }

  takeDue(nowMs: number): Intent[] {
    const due = this.#sendable().filter(({ dueMs }) => dueMs <= nowMs);
    for (const input of due) Object.assign(input, { dueMs: Infinity, sentMs: nowMs });
    return due.map(({ intent }) => intent);
  }

  #sendable(): HeldInput[] {
    return [...this.#inputs.values()].filter(({ intent: { kind } }) => kind.case && this.maySend(kind.case));
  }

  #put(name: string, input: HeldInput): void {
    this.#inputs.delete(name);
    this.#inputs.set(name, input);
  }
}
