import type { TestContext } from "node:test";
import type { JsonObject } from "@bufbuild/protobuf";
import { CommandSchema, fromJson, type Particle, SceneSchema, Sessions } from "../../src/lib/index.js";
import { Server, type ServerOptions } from "../support/server.js";

export const SESSION = "test";
/** So that a test which waits in vain fails. */
export const LIMIT = { timeout: 120_000 };

export const ROOM = { box: { half_extents: [2, 2, 2] }, hollow: true };

/** A real server with one paused session, and an admin's connection to it. */
export async function serve(t: TestContext, scene: JsonObject = {}, options: ServerOptions = {}) {
  const server = await Server.start(options);
  t.after(() => server.stop());
  const connection = server.connect({ token: options.secret ? await server.token("admin") : "" });
  const session = SESSION;
  await connection.call(Sessions.method.createSession, {
    session,
    scene: fromJson(SceneSchema, scene),
    paused: true,
  });
  const apply = (command: JsonObject) => connection.apply(session, fromJson(CommandSchema, command));
  return {
    server,
    connection,
    apply,
    resume: () => apply({ set_clock: { paused: false } }),
    pause: () => apply({ set_clock: { paused: true } }),
    step: (ticks: number) =>
      connection.read(Sessions.method.step, { session, ticks: BigInt(ticks) }, () => {}),
    async state() {
      const state = { tick: 0n, particles: [] as Particle[] };
      await connection.read(Sessions.method.getState, { session }, ({ tick, particles }) => {
        state.tick = tick;
        state.particles = state.particles.concat(particles);
      });
      return state;
    },
  };
}
