// Runs one of the WebAssembly modules of clients/web/wasm.

interface Runtime {
  memory: WebAssembly.Memory;
  _initialize(): void;
  allocate(bytes: number): number;
  release(first: number): void;
}

/** A text or an array stands for two parameters: its address and its length. */
export type Argument = number | bigint | string | Uint8Array | Uint32Array | Float64Array;

/** The message of an exception in C++. The instance that threw it is of no more use. */
export class ModuleError extends Error {}

const WASI_NOT_SUPPORTED = 52;

async function compile(packed: string): Promise<WebAssembly.Module> {
  const text = atob(packed);
  const zipped = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) zipped[i] = text.charCodeAt(i);
  const bytes = new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(bytes).arrayBuffer());
}

/**
 * Takes the import of what tools/embed-wasm.js made. The result compiles that at its first call that works.
 */
export function lazyModule(load: () => Promise<{ default: string }>): () => Promise<WebAssembly.Module> {
  let compiled: Promise<WebAssembly.Module> | undefined;
  return () =>
    (compiled ??= load()
      .then((module) => compile(module.default))
      .catch((error: unknown) => {
        compiled = undefined;
        throw error;
      }));
}

export class Instance {
  private constructor(private readonly exports: Runtime & Record<string, unknown>) {}

  /** `functions` are those that the module imports, beside `fail`. */
  static async of(module: WebAssembly.Module, functions: WebAssembly.ModuleImports = {}): Promise<Instance> {
    const fail = (first: number, size: number) => {
      throw new ModuleError(instance.text(first, size));
    };
    // The C library would use these only to print before it aborts.
    const wasi = new Proxy({}, { get: () => () => WASI_NOT_SUPPORTED });
    const imports = { carom: { ...functions, fail }, wasi_snapshot_preview1: wasi };
    const { exports } = await WebAssembly.instantiate(module, imports);
    const instance: Instance = new Instance(exports as unknown as Instance["exports"]);
    instance.exports._initialize();
    return instance;
  }

  /** An address comes back as a signed number. The methods below take it as it is. */
  call<Result = number>(name: string, ...args: Argument[]): Result {
    const copies: number[] = [];
    const parameters = args.flatMap((arg): (number | bigint)[] => {
      if (typeof arg === "number" || typeof arg === "bigint") return [arg];
      const array = typeof arg === "string" ? new TextEncoder().encode(arg) : arg;
      const first = this.exports.allocate(array.byteLength);
      this.bytes(first, array.byteLength).set(
        new Uint8Array(array.buffer, array.byteOffset, array.byteLength),
      );
      copies.push(first);
      return [first, array.length];
    });
    const result = (this.exports[name] as (...parameters: (number | bigint)[]) => Result)(...parameters);
    for (const first of copies) this.exports.release(first);
    return result;
  }

  /** A view of the module's memory, as is `doubles`. It lasts until the next call. */
  bytes(first: number, size?: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.exports.memory.buffer, first >>> 0, size);
  }

  doubles(first: number, count: number): Float64Array<ArrayBuffer> {
    return new Float64Array(this.exports.memory.buffer, first >>> 0, count);
  }

  /** Without a size, it ends at a zero byte. */
  text(first: number, size = this.bytes(first).indexOf(0)): string {
    return new TextDecoder().decode(this.bytes(first, size));
  }
}
