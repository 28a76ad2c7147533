// Makes a TypeScript module of a WebAssembly one: node tools/embed-wasm.js IN.wasm OUT.ts.
// As text, it works with every bundler and in Node.js, and nobody has to serve another kind of file.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";

const [input, output] = process.argv.slice(2);
const packed = gzipSync(readFileSync(input), { level: 9 }).toString("base64");
mkdirSync(dirname(output), { recursive: true });
writeFileSync(output, `const packed: string = "${packed}";\nexport default packed;\n`);
