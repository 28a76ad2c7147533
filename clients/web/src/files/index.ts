// Turns dropped files into a scene, its meshes and its art. The server runs no importer, so the page does it.
import { create } from "@bufbuild/protobuf";

import { MeshSchema } from "../gen/carom/v1/scene_pb.js";
import type { Drop, Uploader } from "./drop.js";
import { DroppedFiles, extensionOf, readBytes } from "./input/dropped-files.js";
import { BadValue, FileError } from "./input/errors.js";
import { MAX_DOCUMENT_BYTES } from "./input/limits.js";
import { isMeshFile, readMeshFile } from "./mesh/mesh-file.js";
import { NamedFiles } from "./named-files.js";
import { Document } from "./scene/document.js";
import { nodeAt, readScene } from "./scene/reader.js";
import { showerScene } from "./scene/shower.js";

export type { Drop, Uploader };

// The server allows 64. The rest is room for a suffix, should the name be taken.
const MAX_NAME_LENGTH = 56;
const WHAT_TO_DROP = "a scene (YAML or JSON) or a model (OBJ, STL, PLY, glTF or GLB)";

function isSceneFile(file: File): boolean {
  return [".yaml", ".yml", ".json"].includes(extensionOf(file));
}

function sessionName(file: File): string {
  const stem = file.name.slice(0, file.name.length - extensionOf(file).length);
  const unaccented = stem.normalize("NFKD").replace(/\p{Mark}/gu, "");
  const name = unaccented.replace(/[^\w.-]+/g, "-").replace(/^[.-]+/, "");
  return name.slice(0, MAX_NAME_LENGTH).replace(/[.-]+$/, "") || "scene";
}

/** The scene, or else the model. A file without an extension is a scene if it comes alone. */
function chooseMain(files: readonly File[]): File {
  const bare = files.length === 1 ? files.filter((file) => extensionOf(file) === "") : [];
  const kinds = [files.filter(isSceneFile), files.filter(isMeshFile), bare];
  const [main, rival] = kinds.find((kind) => kind.length > 0) ?? [];
  if (!main) {
    throw files[0]
      ? new FileError(files[0].name, 0, `is not ${WHAT_TO_DROP}`)
      : new Error(`drop ${WHAT_TO_DROP}`);
  }
  if (rival) {
    const advice = isSceneFile(main) ? "one scene at a time" : "one model, or a scene that names them all";
    throw new Error(`${main.name} and ${rival.name}: drop ${advice}`);
  }
  return main;
}

async function readModel(file: File, files: DroppedFiles): Promise<Drop> {
  const data = await readMeshFile(file, files);
  const mesh = create(MeshSchema);
  const scene = showerScene(mesh, data.vertices);
  return {
    name: sessionName(file),
    async scene(uploader) {
      mesh.hash = await uploader.uploadMesh(data);
      return scene;
    },
    locate: (refusal) => refusal,
  };
}

async function readDocument(file: File): Promise<Document> {
  try {
    return new Document(file.name, await readBytes(file, MAX_DOCUMENT_BYTES));
  } catch (fault) {
    throw fault instanceof BadValue ? new FileError(file.name, 0, fault.message) : fault;
  }
}

async function readSceneFile(file: File, files: DroppedFiles): Promise<Drop> {
  const document = await readDocument(file);
  const { scene, references } = readScene(document);
  const named = new NamedFiles(files, file);
  for (const reference of references) await named.read(reference);
  for (const { shape } of scene.colliders) if (shape.case === "mesh") named.addIfInline(shape.value);
  return {
    name: sessionName(file),
    scene: (uploader) => named.upload(uploader).then(() => scene),
    locate(refusal) {
      const node = nodeAt(document, refusal.split(":", 1).join());
      return node ? document.errorAt(node, refusal).message : refusal;
    },
  };
}

/**
 * Reads a scene file with the files that it names, or a model with its buffers. Any other files are passed
 * over. Throws an Error whose message names the file, the place and the cause.
 */
export async function readDrop(files: readonly File[]): Promise<Drop> {
  const main = chooseMain(files);
  return await (isMeshFile(main) ? readModel : readSceneFile)(main, new DroppedFiles(files));
}
