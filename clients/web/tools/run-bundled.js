import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { dracoPlugin } from "./draco-plugin.js";
import { packageFolder } from "./folders.js";

/** Runs Node.js with the options on TypeScript files, which version 18 can read only as bundles. */
export async function runBundled(options, entryPoints, words = []) {
  // Under node_modules, from where the bundles find the packages that they import.
  const cache = join(packageFolder, "node_modules/.cache");
  mkdirSync(cache, { recursive: true });
  const outdir = mkdtempSync(join(cache, "bundles-"));
  try {
    const { metafile } = await build({
      entryPoints,
      outdir,
      outExtension: { ".js": ".mjs" },
      bundle: true,
      packages: "external",
      plugins: [dracoPlugin],
      platform: "node",
      format: "esm",
      target: "node18",
      sourcemap: "inline",
      metafile: true,
    });
    const bundles = Object.keys(metafile.outputs).filter((name) => name.endsWith(".mjs"));
    const args = ["--enable-source-maps", ...options, ...bundles.sort(), ...words];
    const env = { ...process.env, CAROM_WEB_PACKAGE: packageFolder };
    process.exitCode = spawnSync(process.execPath, args, { stdio: "inherit", env }).status ?? 1;
  } finally {
    rmSync(outdir, { recursive: true });
  }
}
