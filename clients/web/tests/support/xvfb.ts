import { spawn } from "node:child_process";
import { once } from "node:events";
import { atExit } from "./folders.js";

/** Starts a virtual X display of a size such as "640x480". `flags` are Xvfb's. */
export async function startXvfb(size: string, ...flags: string[]) {
  const words = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", ...flags, "-screen", "0", `${size}x24`];
  const xvfb = spawn("Xvfb", words, { stdio: ["ignore", "pipe", "ignore"] });
  await once(xvfb, "spawn");
  atExit(() => xvfb.kill("SIGTERM"));
  const [number] = await once(xvfb.stdout, "data");
  return { display: `:${parseInt(number)}`, stop: () => xvfb.kill("SIGTERM") && once(xvfb, "exit") };
}
