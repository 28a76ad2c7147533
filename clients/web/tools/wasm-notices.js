// The third-party code that is compiled into the WebAssembly modules of wasm/.
import { existsSync, readFileSync, realpathSync } from "node:fs";

// `debian` is the package whose copyright file has the terms. Boost's licence asks for no notice in compiled
// code, and its file has two megabytes.
const LIBRARIES = [
  {
    name: "LLVM's libc++, libc++abi and compiler-rt",
    licence: "Apache-2.0 WITH LLVM-exception",
    home: "https://llvm.org",
    debian: `libc++-${/llvm-(\d+)/.exec(realpathSync("/usr/lib/wasm32-wasi/libc++.a"))?.[1]}-dev-wasm32`,
  },
  {
    name: "wasi-libc, with parts of musl, cloudlibc and dlmalloc",
    licence: "MIT AND BSD-2-Clause AND CC0-1.0",
    home: "https://github.com/WebAssembly/wasi-libc",
    debian: "wasi-libc",
  },
  { name: "Boost", licence: "BSL-1.0", home: "https://www.boost.org" },
  { name: "{fmt}", licence: "MIT", home: "https://fmt.dev", debian: "libfmt-dev" },
  { name: "GLM", licence: "MIT", home: "https://github.com/g-truc/glm", debian: "libglm-dev" },
  { name: "Highway", licence: "Apache-2.0", home: "https://github.com/google/highway", debian: "libhwy-dev" },
  { name: "xxHash", licence: "BSD-2-Clause", home: "https://xxhash.com", debian: "libxxhash-dev" },
];

/** One text for each library. Where Debian's copyright file is missing, it has only the names. */
export function wasmNotices() {
  return LIBRARIES.map(({ name, licence, home, debian }) => {
    const heading = `${name} (${home}), in WebAssembly: ${licence}`;
    const terms = debian && `/usr/share/doc/${debian}/copyright`;
    return terms && existsSync(terms) ? `${heading}\n\n${readFileSync(terms, "utf8")}` : heading;
  });
}
