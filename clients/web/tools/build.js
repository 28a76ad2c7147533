// Bundles the viewer: node tools/build.js FOLDER. Whatever FOLDER held of an earlier bundle is replaced.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { DRACO_FOLDER, DRACO_SCRIPT, dracoPlugin } from "./draco-plugin.js";
import { packageFolder } from "./folders.js";
import { galleryFiles } from "./gallery.js";
import { wasmNotices } from "./wasm-notices.js";

// After gzip: the viewer with its lazy chunks, and the parts that only some pages ever load.
// The gallery's files are not counted: a session's page loads none of them.
const BUDGET_BYTES = 300_000;
const EXTRAS = [
  { name: "physics, for a player,", script: "src/gen/predictor-wasm.ts", budget: 420_000 },
  { name: "reader of OBJ, STL and PLY", script: "src/gen/meshes-wasm.ts", budget: 80_000 },
  { name: "decoder for Draco", script: DRACO_SCRIPT, budget: 120_000 },
];

const page = join(packageFolder, "src/page");

function bundle() {
  return build({
    absWorkingDir: packageFolder,
    entryPoints: [
      join(page, "main.ts"),
      ...readdirSync(page)
        .filter((name) => /\.(html|svg|png)$|^style\.css$/.test(name))
        .map((name) => join(page, name)),
    ],
    loader: { ".html": "copy", ".svg": "copy", ".png": "copy" },
    plugins: [dracoPlugin],
    assetNames: "[name]",
    outdir: "bundle",
    bundle: true,
    splitting: true,
    format: "esm",
    target: ["es2022", "safari16"],
    minify: true,
    legalComments: "none",
    metafile: true,
    write: false,
  });
}

const read = (...path) => readFileSync(join(packageFolder, ...path), "utf8");
const packageOf = (source) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(source)?.[0];

// protobuf-es ships no licence file, and has its terms at the head of each source file.
function noticeOf(folder, sources) {
  const { name, version, license } = JSON.parse(read(folder, "package.json"));
  const files = readdirSync(join(packageFolder, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts =
    files.length > 0
      ? files.map((file) => read(folder, file))
      : sources.flatMap((source) => /^\/\/ Copyright.*\n(\/\/.*\n)*/.exec(read(source))?.[0] ?? []);
  return [`${name} ${version}: ${license}`, ...new Set(texts)].join("\n\n");
}

// The licence of every package that has code in the bundle.
function notices(metafile) {
  const sources = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  const sourcesIn = (folder) => sources.filter((source) => packageOf(source) === folder);
  const folders = [...new Set(sources.map(packageOf))].filter(Boolean).sort();
  const texts = folders.map((folder) => noticeOf(folder, sourcesIn(folder)));
  // Draco comes in three.js's package, under a licence of its own.
  return [...texts, read(DRACO_FOLDER, "README.md"), ...wasmNotices()].join(`\n\n${"=".repeat(80)}\n\n`);
}

// Chunks are named by their content, so old ones would pile up. Only files that we wrote are removed.
function clear(folder) {
  if (!existsSync(folder)) return;
  for (const name of readdirSync(folder).filter((name) => name.endsWith(".gz"))) {
    rmSync(join(folder, name));
    rmSync(join(folder, basename(name, ".gz")), { force: true });
  }
}

function write(folder, name, contents) {
  const zipped = gzipSync(contents, { level: 9 });
  writeFileSync(join(folder, name), contents);
  writeFileSync(join(folder, `${name}.gz`), zipped);
  return zipped.length;
}

if (process.argv.length !== 3) {
  console.error("Usage: node tools/build.js FOLDER");
  process.exit(2);
}
const folder = resolve(process.argv[2]);
const { outputFiles, metafile } = await bundle();
clear(folder);
mkdirSync(folder, { recursive: true });
write(folder, "licences.txt", notices(metafile));
for (const [name, contents] of galleryFiles()) write(folder, name, contents);
const sizes = outputFiles.map((file) => write(folder, basename(file.path), file.contents));
const scripts = outputFiles.map((file) => metafile.outputs[`bundle/${basename(file.path)}`].entryPoint);
const extras = EXTRAS.map((extra) => ({ ...extra, size: sizes[scripts.indexOf(extra.script)] }));
const total = sizes.reduce((sum, size) => sum + size) - extras.reduce((sum, { size }) => sum + size, 0);
console.log(`The web viewer has ${total} bytes after gzip, of at most ${BUDGET_BYTES}`);
for (const { name, size, budget } of extras)
  console.log(`Its ${name} has ${size} more, of at most ${budget}`);
if (!(total <= BUDGET_BYTES && extras.every(({ size, budget }) => size <= budget))) {
  outputFiles.forEach((file, i) => console.error(`${basename(file.path)}: ${sizes[i]}`));
  // Sizes vary with the compiler, so they bind only in CI.
  if (process.env.CAROM_REQUIRE_TOOLS) process.exit(1);
}
