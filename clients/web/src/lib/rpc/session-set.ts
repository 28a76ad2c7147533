import type { SessionInfo } from "../../gen/carom/v1/state_pb.js";

/** Apply `removed` before `added`. */
export interface SessionChanges {
  removed: string[];
  added: SessionInfo[];
}

/** The names that a watcher has been told of, so that a new stream's full list becomes a difference. */
export class SessionSet {
  readonly #names = new Set<string>();

  /** Returns what is news in a reply. A stream's first reply lists every session. */
  apply(reply: SessionChanges, isFirst: boolean): SessionChanges {
    const listed = new Set(reply.added.map(({ name }) => name));
    const removed = isFirst ? [...this.#names].filter((name) => !listed.has(name)) : reply.removed;
    for (const name of removed) this.#names.delete(name);
    const added = reply.added.filter(({ name }) => !this.#names.has(name));
    for (const { name } of added) this.#names.add(name);
    return { removed, added };
  }
}
