// The JSON of a glTF file, checked as it is read: a property of the wrong type is never taken for absent.
import { BadValue } from "../input/errors.js";
import { checkValueCount, MAX_DOCUMENT_DEPTH } from "../input/limits.js";

export function invalid(problem: string): BadValue {
  return new BadValue(`is not valid glTF: ${problem}`);
}

function isWhole(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

function checkDepth(value: unknown, depth: number): void {
  if (typeof value !== "object" || value === null) return;
  if (depth > MAX_DOCUMENT_DEPTH)
    throw new BadValue(`passes the limit of ${MAX_DOCUMENT_DEPTH} levels of nesting`);
  for (const child of Object.values(value)) checkDepth(child, depth + 1);
}

export class JsonObject {
  readonly #values: Record<string, unknown>;

  /** `path` names it in errors, as in "nodes[2]". */
  constructor(
    value: unknown,
    readonly path: string,
  ) {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      throw invalid(`${path || "the file"} must be an object`);
    }
    this.#values = value as Record<string, unknown>;
  }

  static parse(bytes: Uint8Array): JsonObject {
    let root: unknown;
    let text = "";
    try {
      // Some exporters pad a GLB's JSON with zeros in place of spaces.
      const end = bytes.indexOf(0);
      text = new TextDecoder().decode(end < 0 ? bytes : bytes.subarray(0, end));
      checkValueCount(text);
      root = JSON.parse(text);
    } catch (fault) {
      if (fault instanceof BadValue) throw fault;
      const isCut = text.startsWith("{") && !text.trimEnd().endsWith("}");
      throw invalid(isCut ? "its JSON seems to be cut off" : String(fault));
    }
    checkDepth(root, 1);
    return new JsonObject(root, "");
  }

  has(key: string): boolean {
    return key in this.#values;
  }

  isTrue(key: string): boolean {
    return this.#get(key, "true or false", (value) => typeof value === "boolean", false);
  }

  /** Without a `fallback`, the key must be there. */
  whole(key: string, fallback?: number): number {
    return this.#get(key, "a whole number that is not negative", isWhole, fallback);
  }

  number(key: string, fallback: number): number {
    return this.#get(key, "a number", (value) => typeof value === "number", fallback);
  }

  text(key: string): string {
    return this.#get(key, "text", (value) => typeof value === "string");
  }

  object(key: string): JsonObject {
    return new JsonObject(this.#values[key], this.#pathOf(key));
  }

  extension(name: string): JsonObject | undefined {
    const extensions = this.has("extensions") ? this.object("extensions") : undefined;
    return extensions?.has(name) ? extensions.object(name) : undefined;
  }

  /** Empty if the key is absent. */
  list(key: string): readonly unknown[] {
    return this.#get<unknown[]>(key, "a list", Array.isArray, []);
  }

  texts(key: string): readonly string[] {
    const list = this.list(key);
    if (list.every((value) => typeof value === "string")) return list;
    throw invalid(`${this.#pathOf(key)} must be a list of texts`);
  }

  wholes(key: string): readonly number[] {
    const list = this.list(key);
    if (list.every(isWhole)) return list;
    throw invalid(`${this.#pathOf(key)} must be a list of whole numbers that are not negative`);
  }

  /** With a `fallback`, there must be as many as it has. */
  numbers(key: string, fallback: readonly number[] = []): readonly number[] {
    const list = this.list(key);
    if (list.length === 0) return fallback;
    const fits = fallback.length === 0 || list.length === fallback.length;
    if (fits && list.every((value) => typeof value === "number")) return list;
    const count = fallback.length === 0 ? "" : `${fallback.length} `;
    throw invalid(`${this.#pathOf(key)} must be a list of ${count}numbers`);
  }

  /** The object at `index` in a list. */
  entry(key: string, index: number): JsonObject {
    const list = this.list(key);
    if (index >= list.length) throw new BadValue(`refers to ${key}[${index}], which is not there`);
    return new JsonObject(list[index], `${this.#pathOf(key)}[${index}]`);
  }

  entries(key: string): JsonObject[] {
    return this.list(key).map((_, index) => this.entry(key, index));
  }

  #pathOf(key: string): string {
    return this.path === "" ? key : `${this.path}.${key}`;
  }

  #get<Value>(key: string, kind: string, fits: (value: unknown) => value is Value, fallback?: Value): Value {
    const value = this.has(key) ? this.#values[key] : fallback;
    if (fits(value)) return value;
    throw invalid(`${this.#pathOf(key)} must be ${kind}`);
  }
}
