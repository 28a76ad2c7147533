// Runs a WebAssembly program: node tools/run-wasi.js FILE.
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const wasi = new WASI({ version: "preview1", returnOnExit: true });
const fail = () => {
  throw new Error("the program threw an exception");
};
const imports = { wasi_snapshot_preview1: wasi.wasiImport, carom: { fail } };
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), imports);
process.exitCode = wasi.start(instance);
