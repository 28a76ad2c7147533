// What a token says of its holder. The page reads it only to choose what to offer: the server checks it.
import { base64Decode } from "@bufbuild/protobuf/wire";

const ROLES = ["viewer", "player", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** See "Tokens" in docs/operations/security.md. */
export interface Claims {
  readonly role: Role;
  readonly session: string;
  readonly exp: number;
  readonly sub?: unknown;
  readonly name?: unknown;
}

/** Undefined for text that is no token of Carom's. */
export function claimsOf(token: string): Claims | undefined {
  const payload = /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token)?.[1];
  if (payload === undefined) return undefined;
  try {
    const claims = JSON.parse(new TextDecoder().decode(base64Decode(payload))) as Claims;
    const whole =
      ROLES.includes(claims.role) && typeof claims.session === "string" && Number.isFinite(claims.exp);
    return whole ? claims : undefined;
  } catch {
    return undefined;
  }
}

/** True without a token: either the server refuses the call, or it makes everyone an admin. */
export function hasRole(claims: Claims | undefined, least: Role): boolean {
  return claims === undefined || ROLES.indexOf(claims.role) >= ROLES.indexOf(least);
}

/** Whether two tokens differ in nothing that a stream depends on, but for their expiry. */
export function isSameHolder(a: Claims | undefined, b: Claims | undefined): boolean {
  return a !== undefined && a.role === b?.role && a.session === b.session && a.sub === b.sub;
}

/** A token for a game also covers its matches. */
export function covers(claims: Claims | undefined, session: string): boolean {
  if (claims === undefined || claims.session === "*") return true;
  return session === claims.session || session.startsWith(`${claims.session}~`);
}

/** What may be done with a token, to follow the word "can". */
export function describePermissions(claims: Claims): string {
  const scope = claims.session === "*" ? "every session on this server" : `the session “${claims.session}”`;
  const verb = { viewer: "watch", player: "watch and play in", admin: "change, reset and delete" }[
    claims.role
  ];
  return `${verb} ${scope}, until ${expiryOf(claims)}`;
}

export function expiryOf(claims: Claims): string {
  return new Date(claims.exp * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function tokenInFragment(fragment: string): string | undefined {
  return new URLSearchParams(fragment.replace(/^#/, "")).get("token") ?? undefined;
}

/** Takes a token, a share link or an authorization header, perhaps broken over lines. Throws at all else. */
export function readPasted(pasted: string): { token: string; claims: Claims } {
  const text = pasted.replace(/^\s*Bearer\s/i, "").replace(/\s/g, "");
  if (text === "") throw new Error("Paste a token, or a link that has one.");
  const token = tokenInFragment(text.slice(text.indexOf("#") + 1)) ?? text;
  const claims = claimsOf(token);
  if (claims === undefined) {
    throw new Error(
      "That is not a whole token. One starts with “eyJ” and has three parts, with dots between.",
    );
  }
  if (claims.exp * 1000 < Date.now()) throw new Error(`That token expired on ${expiryOf(claims)}.`);
  return { token, claims };
}
