// Runs the tests: node tools/test.js [FILE | FOLDER | --OPTION]... Options go to Node's test runner.
// Node.js 18 cannot read TypeScript, so each test file is bundled first.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { packageFolder } from "./folders.js";

function testFiles(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path, { recursive: true })
    .filter((name) => name.endsWith(".test.ts"))
    .map((name) => join(path, name));
}

const args = process.argv.slice(2);
const options = args.filter((arg) => arg.startsWith("--"));
const paths = args.filter((arg) => !arg.startsWith("--")).map((path) => resolve(path));

// Under node_modules, from where the bundles find the packages that they import.
const cache = join(packageFolder, "node_modules/.cache");
mkdirSync(cache, { recursive: true });
const outdir = mkdtempSync(join(cache, "tests-"));
try {
  const { metafile } = await build({
    entryPoints: (paths.length > 0 ? paths : [join(packageFolder, "tests")]).flatMap(testFiles),
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node18",
    sourcemap: "inline",
    metafile: true,
  });
  const bundles = Object.keys(metafile.outputs).filter((name) => name.endsWith(".mjs"));
  const runner = ["--enable-source-maps", "--test", "--test-reporter=spec", ...options, ...bundles.sort()];
  const env = { ...process.env, CAROM_WEB_PACKAGE: packageFolder };
  process.exitCode = spawnSync(process.execPath, runner, { stdio: "inherit", env }).status ?? 1;
} finally {
  rmSync(outdir, { recursive: true });
}
