// Walks a document and the Scene's descriptor side by side, so a new field in the protocol needs no work
// here. It checks keys, types and the lengths of vectors, and leaves ranges to the server.
import { type DescField, type DescMessage, isMessage, type Message } from "@bufbuild/protobuf";
import { reflect, type ReflectList, type ReflectMap, type ReflectMessage } from "@bufbuild/protobuf/reflect";

import {
  type Asset,
  AssetSchema,
  type Mesh,
  MeshSchema,
  type Scene,
  SceneSchema,
  type Script,
  ScriptSchema,
} from "../../gen/carom/v1/scene_pb.js";
import { BadValue, type FileError, quote } from "../input/errors.js";
import { MAX_MESH_COORDINATE } from "../input/limits.js";
import { describe, type Document, isBlank, isNull, type Node } from "./document.js";
import { adviceOnUnknownKey, checkedText, findField, parseValue, shapeOf } from "./fields.js";

/** A part of the scene that names a file. */
export interface FileReference {
  readonly holder: Mesh | Asset | Script;
  /** Makes an error that points at the name. */
  readonly blame: (problem: string) => FileError;
}

// A `path` names a value in errors as the server would: "colliders[2].box".
class SceneReader {
  readonly references: FileReference[] = [];

  constructor(private readonly document: Document) {}

  readMessage(node: Node, type: DescMessage, path: string): ReflectMessage {
    if (node.kind !== "mapping") {
      throw this.#expected(
        `keys and values such as {${(type.field.file ?? type.fields[0])?.name ?? "key"}: ...}`,
        node,
        path,
      );
    }
    const message = reflect(type);
    const given = new Map<DescField, { key: Node; value: Node }>();
    for (const { key, value, merged } of this.document.entries(node)) {
      if (key.kind !== "scalar") throw this.#expected("a key", key, path);
      const field = findField(type, key.text);
      if (!field) {
        throw this.#error(key, path, `unknown key ${quote(key.text)}: ${adviceOnUnknownKey(type, key.text)}`);
      }
      const fieldPath = path === "" ? field.name : `${path}.${field.name}`;
      const first = given.get(field);
      if (first && merged) continue;
      if (first) throw this.#duplicate(key, first.key, fieldPath);
      given.set(field, { key, value });
      const rival = field.oneof && message.oneofCase(field.oneof);
      if (rival) throw this.#error(key, path, `give "${rival.name}" or "${field.name}", not both`);
      if (isNull(value)) this.#readNull(key, value, message, field, fieldPath);
      else this.#readField(value, message, field, fieldPath);
    }
    this.#finish(message.message, node, path, (field) => given.get(field)?.value ?? node);
    return message;
  }

  #error(node: Node, path: string, problem: string): FileError {
    return this.document.errorAt(node, path === "" ? problem : `${path}: ${problem}`);
  }

  #expected(what: string, node: Node, path: string, hint = ""): FileError {
    return this.#error(node, path, `expected ${what}, found ${describe(node)}${hint}`);
  }

  #duplicate(key: Node, first: Node, path: string): FileError {
    return this.#error(key, path, `duplicate key, first given on line ${this.document.lineOf(first)}`);
  }

  // Null leaves the default, as in protobuf's JSON. A blank where a value belongs is an error.
  #readNull(key: Node, value: Node, message: ReflectMessage, field: DescField, path: string): void {
    if (field.message && field.oneof) {
      // A bare "plane:" still chooses the shape.
      this.#readField({ kind: "mapping", offset: key.offset, children: [] }, message, field, path);
    } else if (!field.message && field.fieldKind !== "map" && isBlank(value)) {
      const hint = field.name === "color" ? ': write "#rrggbb" in quotes, as a bare # starts a comment' : "";
      throw this.#error(key, path, `has no value${hint}`);
    }
  }

  #readField(node: Node, message: ReflectMessage, field: DescField, path: string): void {
    if (field.fieldKind === "map") {
      this.#readMap(node, message.get(field), path);
    } else if (field.fieldKind !== "list") {
      message.set(field, this.#readValue(node, field, path));
    } else if (shapeOf(field) !== "vector") {
      this.#readList(node, message.get(field), path);
    } else if (node.kind !== "list" || node.children.length > 0) {
      // An empty list is the protocol's way to ask for the default.
      this.#readTriple(node, message.get(field), path);
    }
  }

  #readMap(node: Node, map: ReflectMap, path: string): void {
    if (node.kind !== "mapping") throw this.#expected("keys and values such as {key: value}", node, path);
    const keys = new Map<string, Node>();
    for (const { key, value, merged } of this.document.entries(node)) {
      if (key.kind !== "scalar" || isBlank(key)) throw this.#expected("a key", key, path);
      const entryPath = `${path}[${quote(key.text)}]`;
      const first = keys.get(key.text);
      if (first && merged) continue;
      if (first) throw this.#duplicate(key, first, entryPath);
      keys.set(key.text, key);
      if (isNull(value)) {
        throw this.#error(key, entryPath, 'has no value: write it in quotes, or "" for an empty one');
      }
      // The library keeps a map in a plain object, which would swallow this key.
      if (key.text === "__proto__") throw this.#error(key, entryPath, "a browser cannot send this key");
      const name = this.#parse({ ...key, quoted: true }, entryPath, checkedText);
      map.set(name, this.#parse(value, entryPath, checkedText));
    }
  }

  #readList(node: Node, list: ReflectList, path: string): void {
    if (node.kind !== "list") {
      throw this.#expected("a list", node, path, ' (start each entry with "- ", or use [ ])');
    }
    const inRows = shapeOf(list.field()) === "rows";
    // Rows may also be run together, as the protocol has them.
    const nested = inRows && node.children[0]?.kind !== "scalar";
    if (inRows && !nested && node.children.length % 3 !== 0) {
      throw this.#expected("rows of 3 numbers", node, path);
    }
    for (const [index, item] of node.children.entries()) {
      if (nested) this.#readTriple(item, list, `${path}[${index}]`);
      else list.add(this.#readValue(item, list.field(), `${path}[${index}]`));
    }
  }

  #readTriple(node: Node, list: ReflectList, path: string): void {
    if (node.kind !== "list" || node.children.length !== 3) {
      throw this.#expected("3 numbers in brackets with commas between, as in [1, 2, 3]", node, path);
    }
    for (const item of node.children) list.add(this.#readValue(item, list.field(), path));
  }

  #readValue(node: Node, field: DescField, path: string): unknown {
    if (field.message) return this.readMessage(node, field.message, path);
    return this.#parse(node, path, (text) => parseValue(field, text));
  }

  #parse<Value>(node: Node, path: string, parse: (text: string) => Value): Value {
    if (node.kind !== "scalar" || isNull(node)) throw this.#expected("a single value", node, path);
    try {
      return parse(node.text);
    } catch (fault) {
      throw fault instanceof BadValue ? this.#error(node, path, fault.message) : fault;
    }
  }

  #finish(holder: Message, node: Node, path: string, valueOf: (field: DescField) => Node): void {
    const refer = (holder: FileReference["holder"], field: DescField) => {
      const blame = (problem: string) => this.#error(valueOf(field), `${path}.file`, problem);
      // As in "parts\ramp.obj", where YAML has read \r as an escape.
      if (/[^ -\uFFFF]/.test(holder.file)) throw blame("has a control character: write / in place of \\");
      if (holder.file !== "") this.references.push({ holder, blame });
    };
    if (isMessage(holder, MeshSchema)) {
      this.#checkMesh(holder, node, path, valueOf);
      refer(holder, MeshSchema.field.file);
    } else if (isMessage(holder, AssetSchema)) {
      if (!holder.file === !holder.hash) throw this.#error(node, path, "give one of: file or hash");
      refer(holder, AssetSchema.field.file);
    } else if (isMessage(holder, ScriptSchema)) {
      if (holder.file && holder.source) throw this.#error(node, path, "give one of: file or source");
      refer(holder, ScriptSchema.field.file);
    }
  }

  // Arrays reach the server as an upload, apart from the scene, so its refusal could not name their line.
  #checkMesh(mesh: Mesh, node: Node, path: string, valueOf: (field: DescField) => Node): void {
    const errorIn = (field: DescField, problem: string, number?: number) => {
      const value = valueOf(field);
      const items = value.kind === "list" && number !== undefined ? value.children : [];
      const index = Math.floor((number ?? 0) / (items[0]?.kind === "list" ? 3 : 1));
      const item = items[index];
      return this.#error(item ?? value, `${path}.${field.name}${item ? `[${index}]` : ""}`, problem);
    };
    const { triangles, vertices } = MeshSchema.field;
    const hasArrays = mesh.vertices.length > 0 || mesh.triangles.length > 0;
    if ([hasArrays, mesh.file, mesh.hash].filter(Boolean).length !== 1) {
      throw this.#error(node, path, "give one of: file, hash, or vertices and triangles");
    }
    if (hasArrays && mesh.triangles.length === 0) throw errorIn(triangles, "needs at least one triangle");
    const count = mesh.vertices.length / 3;
    mesh.triangles.forEach((vertex, at) => {
      if (vertex < count) return;
      throw errorIn(triangles, `uses vertex ${vertex}, but there are ${count}, counted from 0`, at);
    });
    const far = mesh.vertices.findIndex((coordinate) => Math.abs(coordinate) > MAX_MESH_COORDINATE);
    if (far >= 0) throw errorIn(vertices, `a coordinate must be within ±${MAX_MESH_COORDINATE}`, far);
  }
}

export function readScene(document: Document): { scene: Scene; references: FileReference[] } {
  const reader = new SceneReader(document);
  const { message } = reader.readMessage(document.root, SceneSchema, "");
  return { scene: message as Scene, references: reader.references };
}

/** Follows a path such as "particles[0].radius" as far as the document goes. Nothing if it fits no field. */
export function nodeAt(document: Document, path: string): Node | undefined {
  let type: DescMessage | undefined = SceneSchema;
  let node = document.root;
  let reached: Node | undefined;
  for (const step of path.split(".")) {
    const [name, index] = step.split(/[[\]]/);
    const field: DescField | undefined = type && findField(type, name);
    if (!field) break;
    const entry = [...document.entries(node)].find(
      ({ key }) => key.kind === "scalar" && findField(field.parent, key.text) === field,
    );
    if (!entry) return reached ?? node;
    const item = entry.value.kind === "list" ? entry.value.children[Number(index)] : undefined;
    reached = item ?? entry.key;
    node = item ?? entry.value;
    type = field.message;
  }
  return reached;
}
