// Small scenes, and what the server says of them over gRPC, which the page has no part in.
import type { Server } from "../support/server.js";
import { tempFile } from "./browser.js";

/** A blue ball at rest, left of the middle. */
export const STILL = `
camera: {position: [0, 0, 10]}
particles: [{position: [-2, 0, 0], radius: 0.5, color: "#0000ff"}]`;

/** A blue ball that flies left and right between two walls. More colliders may be appended. */
export const RALLY = `
camera: {position: [0, 0, 10]}
particles: [{velocity: [3, 0, 0], radius: 0.5, color: "#0000ff"}]
colliders:
  - {box: {half_extents: [0.1, 1, 1]}, position: [-3, 0, 0], color: "#808080"}
  - {box: {half_extents: [0.1, 1, 1]}, position: [3, 0, 0], color: "#808080"}`;

/** Balls are thrown across a slot that is just as wide as they are, and each of them jams. */
export const JAMMING = `
colliders: [{plane: {normal: [1, 0, 0]}}, {plane: {normal: [1, 0, 0]}, position: [0.1, 0, 0]}]
emitters: [{particle: {position: [0.05, 0, 0], velocity: [1, 0, 2], lifetime: 1}}]`;

export async function create(server: Server, name: string, scene: string, ...flags: string[]): Promise<void> {
  await server.carom("create", name, tempFile("scene.yaml", scene), ...flags);
}

export async function createHockey(server: Server, ...flags: string[]): Promise<void> {
  await server.carom("create", "hockey", "examples/hockey.yaml", ...flags);
}

export async function infoOf(server: Server, session: string) {
  return JSON.parse(await server.carom("info", session, "--json"));
}

export async function stateOf(server: Server, session: string) {
  return JSON.parse(await server.carom("state", session, "--json"));
}

/** Who holds which seat, such as "red: Ann", leaving out those who are away. */
export async function playersOf(server: Server, session: string): Promise<string[]> {
  const members: { seat: string; name: string; connected: boolean }[] =
    (await infoOf(server, session)).members ?? [];
  return members.filter(({ connected }) => connected).map(({ seat, name }) => `${seat}: ${name}`);
}

/** Where a collider has been driven to, once it has been. */
export async function positionOf(
  server: Server,
  session: string,
  collider: string,
): Promise<number[] | undefined> {
  const { setting, motions = [] } = await infoOf(server, session);
  const { id } = setting.colliders.find(
    (placed: { collider: { name?: string } }) => placed.collider.name === collider,
  );
  return motions.find((motion: { id: number }) => motion.id === id)?.position;
}
