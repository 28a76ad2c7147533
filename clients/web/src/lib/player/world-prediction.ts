// Keeps a Predictor going: loads it when it is first needed, fetches its meshes, and does without it
// meanwhile.
import type { Connection } from "../rpc/connection.js";
import { Predictor } from "./predictor.js";

// The wait before another attempt, after the module has failed to load or to run. It doubles each time.
const FIRST_RETRY_MS = 2000;

export class WorldPrediction {
  /** Why the module last failed, if it has. */
  error?: unknown;

  #predictor?: Predictor;
  #loadAtMs = 0;
  #retryMs = FIRST_RETRY_MS;
  #request?: bigint;
  readonly #fetching = new Set<string>();
  readonly #closing = new AbortController();

  /** `wake` is called when `takeRequest` has something to send. */
  constructor(
    private readonly connection: Connection,
    private readonly wake: () => void,
  ) {}

  get hasRequest(): boolean {
    return this.#request !== undefined;
  }

  /** The `exact` for the stream's next message. */
  takeRequest(): bigint | undefined {
    const request = this.#request;
    this.#request = undefined;
    return request;
  }

  /** The `exact` for a stream's first message. */
  openStream(): bigint | undefined {
    this.#request = undefined;
    return this.#predictor?.openStream();
  }

  /** Begins to load the module, unless that is done. */
  start(): void {
    if (performance.now() < this.#loadAtMs) return;
    this.#loadAtMs = Infinity;
    Predictor.load().then(
      (predictor) => {
        if (this.#closing.signal.aborted) return;
        this.#predictor = predictor;
        this.use(() => {});
      },
      (error: unknown) => this.#fail(error),
    );
  }

  /** Returns undefined while there is no predictor. */
  use<Result>(work: (predictor: Predictor) => Result): Result | undefined {
    const predictor = this.#predictor;
    if (!predictor) return undefined;
    try {
      const result = work(predictor);
      for (const hash of predictor.missingMeshes()) this.#fetch(hash);
      this.#send(predictor.takeRequest());
      return result;
    } catch (error) {
      // As when it runs out of memory. The game can go on without it.
      this.#fail(error);
      this.#send(0n);
      return undefined;
    }
  }

  close(): void {
    this.#closing.abort();
    this.#predictor = undefined;
    this.#loadAtMs = Infinity;
  }

  #send(request: bigint | undefined): void {
    if (request === undefined) return;
    this.#request = request;
    queueMicrotask(this.wake);
  }

  #fetch(hash: string): void {
    if (this.#fetching.has(hash)) return;
    this.#fetching.add(hash);
    void this.connection
      .getMesh(hash, { signal: this.#closing.signal })
      .catch(() => undefined)
      .then((mesh) => {
        this.#fetching.delete(hash);
        this.use((predictor) => predictor.addMesh(hash, mesh));
      });
  }

  #fail(error: unknown): void {
    this.error = error;
    this.#predictor = undefined;
    if (!this.#closing.signal.aborted) this.#loadAtMs = performance.now() + this.#retryMs;
    this.#retryMs *= 2;
  }
}
