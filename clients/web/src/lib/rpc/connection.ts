import type { DescMessage, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { Assets } from "../../gen/carom/v1/assets_pb.js";
import type { CommandSchema } from "../../gen/carom/v1/command_pb.js";
import { type LeaveRequest, Lobby, type Ticket } from "../../gen/carom/v1/lobby_pb.js";
import { Meshes } from "../../gen/carom/v1/meshes_pb.js";
import {
  type ApplyResponse,
  type ListSessionsRequest,
  Sessions,
  type WatchSessionsRequest,
} from "../../gen/carom/v1/sessions_pb.js";
import type { SessionInfo } from "../../gen/carom/v1/state_pb.js";
import { assetChunks, AssetDownload, assetHash } from "./assets.js";
import { Call, type Method, type ReplyHandler } from "./call.js";
import type { Download } from "./content.js";
import { CaromError, Code } from "./error.js";
import { chunksOf, type MeshArrays, MeshDownload, meshHash } from "./meshes.js";
import { type Effect, Retries } from "./retries.js";
import { type SessionChanges, SessionSet } from "./session-set.js";
import { MAX_SMALL_REQUEST_BYTES, Socket, type WebSocketConstructor } from "./socket.js";

const RETRY_DELAY_MS = 250;
const DRAIN_POLL_MS = 4;

// Bulky calls have a socket to themselves. On a slow link, one of their messages would hold the live stream
// up for seconds; and the server closes the socket on which a guest sends a large request.
type Lane = "main" | "bulk";
const BULK_METHODS = [
  "UploadMesh",
  "GetMesh",
  "UploadAsset",
  "GetAsset",
  "GetState",
  "SaveSession",
  "RestoreSession",
];

export interface ConnectionOptions {
  token?: string;
  /** Default: the global one. Node.js before 22 has none: give it that of the `ws` package. */
  WebSocket?: WebSocketConstructor;
  /** How long a call waits for a server that this connection has reached before. Default: 30 s. */
  retryForMs?: number;
  /** How long a unary call waits for its reply. Default: 2 minutes. */
  deadlineMs?: number;
}

export interface CallOptions {
  /** Ends the call with Code.Cancelled. */
  signal?: AbortSignal;
  /** Runs before the call is made again. A restart loses the meshes that no session uses yet. */
  beforeRepeat?: () => Promise<unknown>;
}

interface CallPolicy extends CallOptions {
  effect: Effect;
  requestId?: string;
  deadlineMs?: number;
  mayRepeat?: () => boolean;
}

type AnyCall = Pick<Call<DescMessage, DescMessage>, "done" | "sent" | "cancel">;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

function policyOf(method: Method<DescMessage, DescMessage>, request: object): CallPolicy {
  if ("requestId" in method.input.field) {
    const given = (request as { requestId?: string }).requestId;
    const requestId = given || bytesToHex(randomBytes(16));
    return { effect: "at most once", requestId };
  }
  if (method.name === "Leave") {
    // Leaving by key is idempotent. A kick by member id is not: its repetition gets NotFound.
    return { effect: (request as Partial<LeaveRequest>).who?.case === "key" ? "at most once" : "each time" };
  }
  // A second DeleteSession could delete a new session.
  return { effect: method.name === "DeleteSession" ? "each time" : "none" };
}

function onlyReply<Reply>(replies: Reply[]): Reply {
  if (replies.length === 0) throw new CaromError(Code.DataLoss, "the server ended the call with no reply");
  return replies[replies.length - 1];
}

/**
 * Calls to one server, over sockets that are opened whenever they are needed. A call that loses the server is
 * repeated where that is harmless. A change that fails has done nothing, unless its code is Unknown or
 * Cancelled.
 */
export class Connection {
  /** The token that calls send from now on. */
  token: string;

  readonly #WebSocket: WebSocketConstructor;
  readonly #retryForMs: number;
  readonly #deadlineMs: number;
  readonly #sockets = new Map<Lane, Socket>();
  readonly #renewalListeners = new Set<() => void>();
  #hasConnected = false;
  #closedError?: CaromError;

  /** Takes the address of the socket, such as "ws://localhost:7451/socket". */
  constructor(
    readonly url: string,
    options: ConnectionOptions = {},
  ) {
    if (!/^wss?:\/\//.test(url)) {
      throw new CaromError(Code.InvalidArgument, `"${url}" does not start with ws:// or wss://`);
    }
    this.token = options.token ?? "";
    this.#WebSocket = options.WebSocket ?? WebSocket;
    this.#retryForMs = options.retryForMs ?? 30_000;
    this.#deadlineMs = options.deadlineMs ?? 120_000;
  }

  /** Ends every call and follower, present and future, with Code.Cancelled. */
  close(): void {
    this.#closedError = new CaromError(Code.Cancelled, "the connection is closed");
    this.#closeSockets(this.#closedError);
  }

  /**
   * Sets the token, and hands it to the streams of followers, which go on without a break. It must have the
   * role, session and subject of the one before: a stream ends if its new token is refused.
   */
  renewToken(token: string): void {
    this.token = token;
    for (const listener of this.#renewalListeners) listener();
  }

  /** Calls the listener after each `renewToken`. Returns a function that takes it off again. */
  onRenewal(listener: () => void): () => void {
    this.#renewalListeners.add(listener);
    return () => this.#renewalListeners.delete(listener);
  }

  /** Treats the link as lost, which a browser takes minutes to notice. Calls go on over new sockets. */
  abandon(): void {
    this.#closeSockets(new CaromError(Code.Unavailable, `the server at ${this.url} has gone silent`));
  }

  /** Makes a unary call. A request that can have an id gets a random one, so that it takes effect once. */
  async call<Request extends DescMessage, Reply extends DescMessage>(
    method: Method<Request, Reply, "unary">,
    request: NoInfer<MessageInitShape<Request>>,
    options: CallOptions = {},
  ): Promise<MessageShape<Reply>> {
    const policy = { ...policyOf(method, request), deadlineMs: this.#deadlineMs, ...options };
    const identified = { ...request, requestId: policy.requestId };
    const replies: MessageShape<Reply>[] = [];
    await this.#callWithRetries(() => this.open(method, identified, (reply) => replies.push(reply)), policy);
    return onlyReply(replies);
  }

  /** Makes a call whose replies stream. It is repeated only until the first has come. */
  async read<Request extends DescMessage, Reply extends DescMessage>(
    method: Method<Request, Reply, "server_streaming">,
    request: NoInfer<MessageInitShape<Request>>,
    onReply: NoInfer<ReplyHandler<Reply>>,
    options: CallOptions = {},
  ): Promise<void> {
    let answered = false;
    const policy = { ...policyOf(method, request), mayRepeat: () => !answered, ...options };
    const attempt = () =>
      this.open(method, { ...request, requestId: policy.requestId }, (reply, bytes) => {
        answered = true;
        onReply(reply, bytes);
      });
    await this.#callWithRetries(attempt, policy);
  }

  /** Makes a call whose requests stream. `requests` is asked again for each attempt. */
  async write<Request extends DescMessage, Reply extends DescMessage>(
    method: Method<Request, Reply, "client_streaming">,
    requests: () => Iterable<NoInfer<MessageInitShape<Request>>>,
    options: CallOptions = {},
  ): Promise<MessageShape<Reply>> {
    const [first = {} as MessageInitShape<Request>] = requests();
    const policy = { ...policyOf(method, first), ...options };
    const replies: MessageShape<Reply>[] = [];
    const attempt = () => {
      const call = this.open(method, { ...first, requestId: policy.requestId }, (reply) =>
        replies.push(reply),
      );
      sendRest(call, requests()).catch((error: Error) => call.cancel(error));
      return call;
    };
    await this.#callWithRetries(attempt, policy);
    return onlyReply(replies);
  }

  /** Begins a call of any kind with its first request, and never repeats it. */
  open<Request extends DescMessage, Reply extends DescMessage>(
    method: Method<Request, Reply>,
    request: NoInfer<MessageInitShape<Request>>,
    onReply: NoInfer<ReplyHandler<Reply>>,
  ): Call<Request, Reply> {
    if (this.#closedError) throw this.#closedError;
    const socketFor = (bytes: number) =>
      this.#socketOf(bytes > MAX_SMALL_REQUEST_BYTES || BULK_METHODS.includes(method.name) ? "bulk" : "main");
    return new Call(socketFor, method, this.token, request, onReply);
  }

  /** Applies the commands in order, whole or not at all. */
  apply(session: string, ...commands: MessageInitShape<typeof CommandSchema>[]): Promise<ApplyResponse> {
    return this.call(Sessions.method.apply, { session, commands });
  }

  /** Reads every page of the list. */
  async listSessions(
    filter: Partial<Pick<ListSessionsRequest, "labels" | "freeSeat">> = {},
    options: CallOptions = {},
  ): Promise<SessionInfo[]> {
    const pages = [];
    let pageToken = "";
    do {
      const page = await this.call(Sessions.method.listSessions, { ...filter, pageToken }, options);
      pages.push(page.sessions);
      pageToken = page.nextPageToken;
    } while (pageToken);
    return pages.flat();
  }

  /**
   * Reports the sessions that there are, and then each that comes or goes, until the signal aborts. After a
   * broken connection it reports only what has changed meanwhile.
   */
  async watchSessions(
    filter: Partial<Pick<WatchSessionsRequest, "labels" | "game">>,
    onChange: (changes: SessionChanges) => void,
    options: CallOptions = {},
  ): Promise<never> {
    const known = new SessionSet();
    for (;;) {
      let replies = 0;
      const onReply = (reply: SessionChanges) => onChange(known.apply(reply, replies++ === 0));
      try {
        await this.read(Sessions.method.watchSessions, filter, onReply, options);
      } catch (error) {
        // A stream ends with its token, and the connection may have a fresh one by now.
        const mayGoOn =
          error instanceof CaromError && [Code.Unavailable, Code.Unauthenticated].includes(error.code);
        if (!mayGoOn || replies === 0) throw error;
      }
      await sleep(RETRY_DELAY_MS);
    }
  }

  /** Agrees to start the ticket's match without more players, or to play again. */
  async ready({ session, key }: Pick<Ticket, "session" | "key">): Promise<void> {
    await this.call(Lobby.method.ready, { session, key });
  }

  /** Leaves the session, which frees the ticket's seat. */
  async leave({ session, key }: Pick<Ticket, "session" | "key">): Promise<void> {
    await this.call(Lobby.method.leave, { session, who: { case: "key", value: key } });
  }

  /** Sends the mesh, unless the server holds it already. Returns its hash, for use as Mesh.hash. */
  async uploadMesh(mesh: MeshArrays, options: CallOptions = {}): Promise<string> {
    const held = await unlessNotFound(this.call(Meshes.method.findMesh, { hash: meshHash(mesh) }, options));
    return (held ?? (await this.write(Meshes.method.uploadMesh, () => chunksOf(mesh), options))).hash;
  }

  /** Downloads a mesh, and checks it against its hash and for indices out of range. */
  getMesh(hash: string, options: CallOptions = {}): Promise<MeshArrays> {
    return this.#download(Meshes.method.getMesh, { hash }, MeshDownload, options);
  }

  /** Sends a file of art, unless the server holds it already. Returns its hash, for use as Asset.hash. */
  async uploadAsset(file: Uint8Array, options: CallOptions = {}): Promise<string> {
    const held = await unlessNotFound(this.call(Assets.method.findAsset, { hash: assetHash(file) }, options));
    return (held ?? (await this.write(Assets.method.uploadAsset, () => assetChunks(file), options))).hash;
  }

  /** Downloads a file of art, and checks it against its hash. */
  getAsset(hash: string, options: CallOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    return this.#download(Assets.method.getAsset, { hash }, AssetDownload, options);
  }

  async #download<Request extends DescMessage, Chunk extends DescMessage, Content>(
    method: Method<Request, Chunk, "server_streaming">,
    request: NoInfer<MessageInitShape<Request>> & { hash: string },
    Gatherer: new () => Download<MessageShape<Chunk>, Content>,
    options: CallOptions,
  ): Promise<Content> {
    let download = new Gatherer();
    const attempt = () => {
      download = new Gatherer();
      return this.open(method, request, (chunk) => download.add(chunk));
    };
    await this.#callWithRetries(attempt, { effect: "none", ...options });
    return download.finish(request.hash);
  }

  #socketOf(lane: Lane): Socket {
    let socket = this.#sockets.get(lane);
    if (!socket || socket.closed) {
      socket = new Socket(this.url, this.#WebSocket, () => (this.#hasConnected = true));
      this.#sockets.set(lane, socket);
    }
    return socket;
  }

  #closeSockets(error: CaromError): void {
    for (const socket of [...this.#sockets.values()]) socket.close(error);
  }

  async #callWithRetries(attempt: () => AnyCall, policy: CallPolicy): Promise<void> {
    // A wrong address should be reported at once.
    const retries = new Retries(
      policy.effect,
      policy.requestId ?? "",
      this.#hasConnected ? this.#retryForMs : 0,
    );
    for (;;) {
      if (policy.signal?.aborted) throw new CaromError(Code.Cancelled, "the call was cancelled");
      retries.onAttempt(performance.now());
      const call = attempt();
      try {
        return await awaitCall(call, policy);
      } catch (error) {
        if (!(error instanceof CaromError) || policy.mayRepeat?.() === false) throw error;
        retries.onFailure(error, call.sent, performance.now());
      }
      await sleep(RETRY_DELAY_MS);
      // A failure of `beforeRepeat` is ignored: the next attempt fails too, and reports the call's outcome.
      await policy.beforeRepeat?.().catch(() => {});
    }
  }
}

async function unlessNotFound<Reply>(reply: Promise<Reply>): Promise<Reply | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (error instanceof CaromError && error.code === Code.NotFound) return undefined;
    throw error;
  }
}

async function awaitCall(call: AnyCall, { signal, deadlineMs }: CallPolicy): Promise<void> {
  const cancel = () => call.cancel();
  const expire = () =>
    call.cancel(new CaromError(Code.DeadlineExceeded, "the server did not answer in time"));
  const timer = deadlineMs === undefined ? undefined : setTimeout(expire, deadlineMs);
  signal?.addEventListener("abort", cancel);
  try {
    await call.done;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
  }
}

// Sends all but the first request, no faster than the network takes them, so that they do not pile up.
async function sendRest<Request extends DescMessage>(
  call: Pick<Call<Request, DescMessage>, "send" | "end" | "ended" | "drained">,
  requests: Iterable<MessageInitShape<Request>>,
): Promise<void> {
  let index = 0;
  for (const request of requests) {
    if (index++ === 0) continue;
    do await sleep(DRAIN_POLL_MS);
    while (!call.ended && !call.drained);
    if (call.ended) return;
    call.send(request);
  }
  call.end();
}
