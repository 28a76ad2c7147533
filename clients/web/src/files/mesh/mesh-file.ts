// Reads a mesh file of any format into the very arrays that the command line makes of it.
import type { MeshArrays } from "../../lib/index.js";
import { readGltf } from "../gltf/gltf-mesh.js";
import { type DroppedFiles, extensionOf, type FindFile } from "../input/dropped-files.js";
import { BadValue, FileError } from "../input/errors.js";
import { readInModule } from "./mesh-module.js";

const READERS = new Map<string, (file: File, findFile: FindFile) => Promise<MeshArrays>>([
  [".obj", (file) => readInModule("readObj", file)],
  [".stl", (file) => readInModule("readStl", file)],
  [".ply", (file) => readInModule("readPly", file)],
  [".gltf", readGltf],
  [".glb", readGltf],
]);

export function isMeshFile(file: File): boolean {
  return READERS.has(extensionOf(file));
}

/** Throws FileError. */
export async function readMeshFile(file: File, files: DroppedFiles): Promise<MeshArrays> {
  try {
    const read = READERS.get(extensionOf(file));
    if (!read) throw new BadValue("is not a mesh file: the name must end in .obj, .stl, .ply, .gltf or .glb");
    return await read(file, (paths) => files.find(paths.find((path) => files.has(path)) ?? paths[0], file));
  } catch (fault) {
    throw fault instanceof BadValue ? new FileError(file.name, 0, fault.message) : fault;
  }
}
