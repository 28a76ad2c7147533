// What the page's controls ask of one session. Each returns at once, and a refusal becomes a toast.
import type { MessageInitShape } from "@bufbuild/protobuf";
import {
  type CommandSchema,
  type Connection,
  Sessions,
  type SetParametersSchema,
  type Spawn,
} from "../../lib/index.js";
import { sleep } from "../browser/sleep.js";
import { reasonOf } from "../text/errors.js";
import type { Toasts } from "../widgets/toasts.js";

type Kind = MessageInitShape<typeof CommandSchema>["kind"];

// Keeps a dragged slider well within the server's quota of calls.
const EDIT_INTERVAL_MILLISECONDS = 50;

export class Commands {
  readonly #edits = new Map<string, Kind>();
  #sendingEdits = false;

  constructor(
    private readonly connection: Connection,
    private readonly session: string,
    private readonly toasts: Toasts,
  ) {}

  setPaused(paused: boolean): void {
    void this.#attempt(() => this.#apply({ case: "setClock", value: { paused } }));
  }

  /** Pauses the session, and advances it by one tick. */
  step(): void {
    void this.#attempt(async () => {
      await this.#apply({ case: "setClock", value: { paused: true } });
      await this.connection.read(Sessions.method.step, { session: this.session, ticks: 1n }, () => {});
    });
  }

  reset(): void {
    void this.#attempt(() => this.#apply({ case: "reset", value: {} }));
  }

  spawn(value: Spawn): void {
    void this.#attempt(() => this.#apply({ case: "spawn", value }));
  }

  set(value: MessageInitShape<typeof SetParametersSchema>): void {
    void this.#edit(Object.keys(value).join(), { case: "setParameters", value });
  }

  setTimeScale(timeScale: number): void {
    void this.#edit("timeScale", { case: "setClock", value: { timeScale } });
  }

  // One edit is on its way at a time, and of those that wait only the latest of each topic is kept.
  async #edit(topic: string, kind: Kind): Promise<void> {
    this.#edits.set(topic, kind);
    if (this.#sendingEdits) return;
    this.#sendingEdits = true;
    for (const [next, edit] of this.#edits) {
      this.#edits.delete(next);
      await this.#attempt(() => this.#apply(edit));
      await sleep(EDIT_INTERVAL_MILLISECONDS);
    }
    this.#sendingEdits = false;
  }

  #apply(kind: Kind): Promise<unknown> {
    return this.connection.apply(this.session, { kind });
  }

  async #attempt(action: () => Promise<unknown>): Promise<void> {
    this.toasts.clearError();
    await action().catch((error: unknown) => this.toasts.showError(reasonOf(error)));
  }
}
