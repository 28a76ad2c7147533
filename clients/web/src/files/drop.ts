// What the files dropped on the page amount to. See "Dropping files on the page" in docs/reference/scenes.md.
import type { Scene } from "../gen/carom/v1/scene_pb.js";
import type { MeshArrays } from "../lib/index.js";

/** Sends a file to the server, and gives the hash that the server knows it by. A Connection is one. */
export interface Uploader {
  uploadMesh(mesh: MeshArrays): Promise<string>;
  uploadAsset(bytes: Uint8Array): Promise<string>;
}

export interface Drop {
  /** A valid session name made from the file's. A session may have it already. */
  readonly name: string;
  /** Uploads each mesh and asset once, and gives the scene with their hashes. Call it again to retry. */
  scene(uploader: Uploader): Promise<Scene>;
  /** Puts the file's name and line before a server's refusal, such as "particles[0].radius: ...". */
  locate(refusal: string): string;
}
