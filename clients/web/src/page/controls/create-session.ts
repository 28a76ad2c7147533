// Creates a session from a scene file with the files that it names, or from a model.
import { CaromError, Sessions } from "../../lib/index.js";
import type { Server } from "../access/server.js";

/** The title of any failure. */
export const NOT_STARTED = "No session was started";

async function freeName({ claims, connection }: Server, wanted: string): Promise<string> {
  const only = claims?.session ?? "*";
  if (only !== "*") return only; // The token is good for no other name.
  const taken = new Set((await connection.listSessions()).map(({ name }) => name));
  let name = wanted;
  for (let copy = 2; taken.has(name); copy++) name = `${wanted}-${copy}`;
  return name;
}

/** Returns the session's name. */
export async function createSession(server: Server, files: File[], { paused = false } = {}): Promise<string> {
  const { connection } = server;
  const { readDrop } = await import("../../files/index.js");
  const drop = await readDrop(files);
  const session = await freeName(server, drop.name);
  const upload = () => drop.scene(connection);
  try {
    await connection.call(
      Sessions.method.createSession,
      { session, paused, scene: await upload() },
      { beforeRepeat: upload },
    );
  } catch (error) {
    throw error instanceof CaromError ? new Error(drop.locate(error.message)) : error;
  }
  return session;
}
