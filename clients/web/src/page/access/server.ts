// The server that served this page, and what this tab's token is good for there.
import { CaromError, Code, Connection } from "../../lib/index.js";
import { socketAddress } from "../browser/address.js";
import {
  type PageStatus,
  refused,
  socketRefused,
  TOKEN_NEEDED,
  tokenExpired,
  tokenRefused,
  unreachable,
} from "../text/status.js";
import { type Claims, claimsOf, hasRole, isSameHolder, type Role } from "./token.js";

const RETRY_MILLISECONDS = 3000; // A click that lands any later would only surprise.
const PROBE_MILLISECONDS = 3000;

const TRANSIENT = [Code.Unavailable, Code.DeadlineExceeded, Code.Internal, Code.Unknown];

/** Makes a call on a new socket, and throws if that fails. */
async function tryToken(token: string | undefined): Promise<void> {
  const connection = new Connection(socketAddress(), { token, deadlineMs: PROBE_MILLISECONDS });
  try {
    await connection.listSessions();
  } finally {
    connection.close();
  }
}

function probeWithoutToken(): Promise<Code> {
  return tryToken(undefined).then(
    () => Code.Ok,
    (error: unknown) => (error instanceof CaromError ? error.code : Code.Unknown),
  );
}

export class Server {
  readonly connection: Connection;
  claims: Claims | undefined;
  #tokenWasRefused = false;
  #rejectsSocket = false;
  #probeAt = 0;

  constructor(public token: string | undefined) {
    this.connection = new Connection(socketAddress(), { token, retryForMs: RETRY_MILLISECONDS });
    this.claims = claimsOf(token ?? "");
  }

  /** Why the token will not do for something that takes this role. Undefined if it will. */
  denialReason(role: Role): string | undefined {
    if (hasRole(this.claims, role)) return undefined;
    const allowed = this.claims?.role === "player" ? "watch and play" : "watch";
    const owner = role === "admin" ? "an admin" : "a player";
    return `That takes ${owner}’s token, and yours is only to ${allowed}.`;
  }

  /** Whether open streams could go on with this token. Otherwise the page must start over with it. */
  canRenew(token: string): boolean {
    return !this.#tokenWasRefused && isSameHolder(this.claims, claimsOf(token));
  }

  /** Goes on with a fresh token without a break. Throws if the server refuses it, and keeps the old one. */
  async renew(token: string): Promise<void> {
    // A stream that is sent a bad token ends, so a call tries it first.
    await tryToken(token);
    this.token = token;
    this.claims = claimsOf(token);
    this.connection.renewToken(token);
  }

  /** Whether the server has no secret. Such a server ignores tokens, so having one proves nothing. */
  async admitsEveryone(): Promise<boolean> {
    return this.token === undefined || (await probeWithoutToken()) === Code.Ok;
  }

  /**
   * Puts a failure into words. Ask again later: it may take a moment to find the cause. `seatHeldUntil` is in
   * milliseconds since 1970.
   */
  explain(error: CaromError, wasReached: boolean, seatHeldUntil?: number): PageStatus {
    if (error.code === Code.Unauthenticated || error.code === Code.PermissionDenied) {
      this.#tokenWasRefused = true;
      if (error.message.includes("has expired")) return tokenExpired(seatHeldUntil);
      if (this.token !== undefined) return tokenRefused(error.message);
      // A server without a secret turns other users of its machine away, and no token would help them.
      return error.code === Code.Unauthenticated ? TOKEN_NEEDED : refused(error.message);
    }
    if (!TRANSIENT.includes(error.code)) return refused(error.message);
    if (performance.now() >= this.#probeAt) void this.#probe();
    if (this.#rejectsSocket) return socketRefused(location.origin);
    // The library can only guess why its socket failed, and the probe knows better.
    const isSocketError = error.message.includes(this.connection.url);
    return unreachable(isSocketError ? "the server does not answer" : error.message, wasReached);
  }

  // A browser does not say why a WebSocket failed. If it fails while the server is healthy, it was refused.
  async #probe(): Promise<void> {
    this.#probeAt = Infinity;
    const health = await fetch("healthz", { signal: AbortSignal.timeout(PROBE_MILLISECONDS) }).catch(
      () => undefined,
    );
    this.#rejectsSocket = health?.ok === true && (await probeWithoutToken()) === Code.Unavailable;
    this.#probeAt = performance.now() + PROBE_MILLISECONDS;
  }
}
