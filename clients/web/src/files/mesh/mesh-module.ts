// Reads OBJ, STL and PLY with the command line's own readers, in the module of wasm/meshes.cpp.
import type { MeshArrays } from "../../lib/index.js";
import { Instance, lazyModule, ModuleError } from "../../lib/wasm/instance.js";
import { checkFileSize, readInto } from "../input/dropped-files.js";
import { FileError } from "../input/errors.js";
import { MAX_MESH_FILE_BYTES } from "../input/limits.js";

const getModule = lazyModule(() => import("../../gen/meshes-wasm.js"));

/** Copies the arrays, since a view would keep the whole instance alive, with the file's bytes. */
function meshIn(instance: Instance): MeshArrays {
  const vertices = instance.doubles(instance.call("vertices"), 3 * instance.call("vertexCount"));
  const cornerBytes = 3 * instance.call("triangleCount") * Uint32Array.BYTES_PER_ELEMENT;
  const corners = instance.bytes(instance.call("triangles"), cornerBytes);
  return { vertices: vertices.slice(), triangles: new Uint32Array(corners.slice().buffer) };
}

/** The first call fetches the module. Throws FileError, or BadValue if the bytes are not to be had. */
export async function readInModule(
  reader: "readObj" | "readStl" | "readPly",
  file: File,
): Promise<MeshArrays> {
  checkFileSize(file, MAX_MESH_FILE_BYTES);
  // An instance's memory never shrinks, and a fault spoils the instance, so each file gets its own.
  const instance = await Instance.of(await getModule());
  try {
    await readInto(instance.bytes(instance.call("open", file.size), file.size), file);
    instance.call(reader);
    return meshIn(instance);
  } catch (fault) {
    if (!(fault instanceof ModuleError)) throw fault;
    const problem = instance.text(instance.call("explainFault", fault.message));
    throw new FileError(file.name, instance.call("faultLine"), problem);
  }
}
