// Generates src/gen, the TypeScript of the API's messages and services, from proto/carom/v1.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { packageFolder, repository } from "./folders.js";

const protos = join(repository, "proto");
const output = join(packageFolder, "src/gen");
mkdirSync(output, { recursive: true });
execFileSync(
  "protoc",
  [
    `--plugin=${join(packageFolder, "node_modules/.bin/protoc-gen-es")}`,
    `--es_out=${output}`,
    "--es_opt=target=ts,import_extension=js",
    ...readdirSync(join(protos, "carom/v1")).map((name) => `carom/v1/${name}`),
  ],
  { cwd: protos, stdio: "inherit" },
);
