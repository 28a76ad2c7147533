// The states that the page can be in, in words.
import type { SessionInfo } from "../../gen/carom/v1/state_pb.js";
import { reasonOf, sentence } from "./errors.js";

export type Tone = "good" | "quiet" | "warning" | "bad";

/** What the user can do about a status. */
export type RecoveryAction = "token" | "list" | "reload" | "join" | "seat" | "match";

export interface PageStatus {
  readonly title: string;
  readonly tone: Tone;
  /** A status with a detail gets a notice across the scene. */
  readonly detail?: string;
  /** Whether the status is expected to end by itself. */
  readonly busy?: boolean;
  readonly actions?: readonly RecoveryAction[];
}

export const CONNECTING: PageStatus = {
  title: "Connecting",
  tone: "quiet",
  detail: "Calling the server.",
  busy: true,
};

export const LOADING: PageStatus = {
  title: "Loading",
  tone: "quiet",
  detail: "Fetching the scene.",
  busy: true,
};

export function unreachable(reason: string, wasReached: boolean): PageStatus {
  const detail = `${sentence(reason)} This page keeps trying, and goes on by itself.`;
  return { title: wasReached ? "Reconnecting" : "Connecting", tone: "warning", detail, busy: true };
}

export const TOKEN_NEEDED: PageStatus = {
  title: "Token needed",
  tone: "warning",
  detail: "This server admits only those with a token. Ask whoever runs it for one, or for a link with one.",
  actions: ["token"],
};

export function socketRefused(origin: string): PageStatus {
  return {
    title: "Refused",
    tone: "bad",
    detail:
      "The server gave out this page, but turns its WebSocket away. A proxy in between must pass " +
      "WebSockets on, and either keep the Host header or have caromd started with " +
      `--allow-origin ${origin}`,
  };
}

export function tokenRefused(reason: string): PageStatus {
  return { title: "Token refused", tone: "bad", detail: reasonOf(reason), actions: ["token"] };
}

/** `heldUntil` is when the server gives up the seat that this tab had, in milliseconds since 1970. */
export function tokenExpired(heldUntil: number | undefined): PageStatus {
  const advice = "Your token has expired. Ask whoever gave it to you for a fresh one, and paste it here.";
  const seat =
    heldUntil === undefined
      ? ""
      : heldUntil > Date.now()
        ? ` Your seat is held until ${new Date(heldUntil).toLocaleTimeString()}.`
        : " Your seat is no longer held.";
  return { title: "Token expired", tone: "bad", detail: advice + seat, actions: ["token"] };
}

export function refused(reason: string): PageStatus {
  return { title: "Refused", tone: "bad", detail: reasonOf(reason), actions: ["reload", "list"] };
}

export function seatLost(reason: string): PageStatus {
  return {
    title: "Seat lost",
    tone: "bad",
    detail: `${reason} You are watching now.`,
    actions: ["join", "match"],
  };
}

export const NO_ROOM: PageStatus = {
  title: "No room to watch",
  tone: "warning",
  detail: "This session takes no more spectators.",
  actions: ["seat", "match", "list"],
};

export const MATCH_GONE: PageStatus = {
  title: "Match over",
  tone: "quiet",
  detail: "This match has ended, and is gone from the server.",
  actions: ["match", "list"],
};

export function missing(session: string, wasSeen: boolean): PageStatus {
  const [title, cause] = wasSeen
    ? ["Session ended", `“${session}” was deleted, or the server restarted without it.`]
    : ["No such session", `The server has no session named “${session}”.`];
  return {
    title,
    tone: "warning",
    detail: `${cause} It opens here as soon as it exists.`,
    actions: ["list"],
  };
}

/** The status of a session whose info the server has sent. */
export function statusOf(info: SessionInfo): PageStatus {
  if (info.setAside !== "") return { title: "Set aside", tone: "bad", detail: sentence(info.setAside) };
  if (info.stalled) {
    const detail =
      "The server cannot write to its store, so the session stands still and takes no changes. " +
      "It goes on by itself once the store works.";
    return { title: "Stalled", tone: "bad", detail };
  }
  if (info.stopReason !== "") {
    const detail = sentence(`the server has stopped this session: ${info.stopReason}`);
    return { title: "Stopped", tone: "bad", detail, actions: ["match"] };
  }
  const clock = clockStatusOf(info);
  if (info.shortfalls.length === 0) return clock;
  const kinds = `In the last second, ${info.shortfalls.map(({ what }) => what).join("; ")}.`;
  return {
    title: clock.tone === "good" ? "Work cut short" : `${clock.title}, cut short`,
    tone: "warning",
    detail: clock.detail === undefined ? kinds : `${kinds}\n${clock.detail}`,
  };
}

function clockStatusOf(info: SessionInfo): PageStatus {
  if (info.isGame) return { title: "Game", tone: "good" };
  if (info.paused) return { title: "Paused", tone: "quiet" };
  if (info.waiting) return { title: "Waiting", tone: "quiet" };
  if (!info.overloaded) return { title: "Live", tone: "good" };
  const wanted = Math.round(info.tickRate * info.timeScale);
  const detail = `The server cannot compute ${wanted} ticks a second, so time runs slow.`;
  return { title: "Overloaded", tone: "warning", detail };
}
