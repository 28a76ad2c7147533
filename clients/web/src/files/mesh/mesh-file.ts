// Reads a mesh file of any format into the very arrays that the command line makes of it.
import { MeshBuilder, type TriangleMesh } from "../geometry/mesh-builder.js";
import { readGltf } from "../gltf/gltf.js";
import { type DroppedFiles, extensionOf, type FindFile, readBytes } from "../input/dropped-files.js";
import { BadLine, BadValue, FileError, SEEMS_CUT_OFF } from "../input/errors.js";
import { MAX_MESH_FILE_BYTES } from "../input/limits.js";
import { Scanner } from "../input/scanner.js";
import { readObj } from "./obj.js";
import { readPly } from "./ply.js";
import { readStl } from "./stl.js";

/** Throws BadValue, which is blamed on the line that `text` has come to. */
type Reader = (text: Scanner, mesh: MeshBuilder, findFile: FindFile) => void | Promise<void>;

const READERS = new Map<string, Reader>([
  [".obj", readObj],
  [".stl", readStl],
  [".ply", readPly],
  [".gltf", readGltf],
  [".glb", readGltf],
]);

// What people most often take for a model. Binary STL has no signature of its own to tell them by.
const OTHER_KINDS = [
  ["\x89PNG", "a PNG picture"],
  ["\xFF\xD8\xFF", "a JPEG picture"],
  ["%PDF-", "a PDF document"],
  ["PK\x03\x04", "a ZIP archive"],
];

function checkKind(bytes: Uint8Array): void {
  const startsWith = (start: string) => [...start].every((letter, at) => letter.charCodeAt(0) === bytes[at]);
  if (bytes.length === 0) throw new BadValue("is empty");
  if (startsWith("\xFF\xFE") || startsWith("\xFE\xFF")) {
    throw new BadValue("is UTF-16 text: save it as UTF-8 or ASCII");
  }
  for (const [start, kind] of OTHER_KINDS) {
    if (startsWith(start)) throw new BadValue(`is ${kind}, not a mesh`);
  }
}

function blame(fault: BadValue, { name }: File, text: Scanner | undefined): FileError {
  if (fault instanceof BadLine) return new FileError(name, fault.line, fault.message);
  const isCut = text && text.line > 0 && text.atEnd && text.endsInMidLine;
  const cause = isCut && !/cut off|the limit/.test(fault.message) ? SEEMS_CUT_OFF : "";
  return new FileError(name, text?.line ?? 0, fault.message + cause);
}

export function isMeshFile(file: File): boolean {
  return READERS.has(extensionOf(file));
}

/** Throws FileError. */
export async function readMeshFile(file: File, files: DroppedFiles): Promise<TriangleMesh> {
  let text: Scanner | undefined;
  try {
    const read = READERS.get(extensionOf(file));
    if (!read) throw new BadValue("is not a mesh file: the name must end in .obj, .stl, .ply, .gltf or .glb");
    const bytes = await readBytes(file, MAX_MESH_FILE_BYTES);
    checkKind(bytes);
    text = new Scanner(bytes);
    const mesh = new MeshBuilder();
    await read(text, mesh, (paths) => files.find(paths.find((path) => files.has(path)) ?? paths[0], file));
    text = undefined;
    return mesh.finish();
  } catch (fault) {
    throw fault instanceof BadValue ? blame(fault, file, text) : fault;
  }
}
