// The meshes, assets and script that a scene names, from the drop to their places in the scene.
import { create, isMessage } from "@bufbuild/protobuf";

import { type Asset, type Mesh, MeshSchema, ScriptSchema } from "../gen/carom/v1/scene_pb.js";
import { MAX_ASSET_BYTES, type MeshArrays } from "../lib/index.js";
import type { Uploader } from "./drop.js";
import { type DroppedFiles, readBytes } from "./input/dropped-files.js";
import { BadValue, FileError } from "./input/errors.js";
import { readMeshFile } from "./mesh/mesh-file.js";
import type { FileReference } from "./scene/reader.js";
import { readScript } from "./scene/script.js";

/** Something to upload, and the messages of the scene that wait for its hash. */
interface Pending<Data, Use> {
  readonly data: Data;
  readonly uses: Use[];
}

async function readAsset(file: File): Promise<Uint8Array> {
  if (file.size === 0) throw new BadValue("is empty");
  return await readBytes(file, MAX_ASSET_BYTES);
}

export class NamedFiles {
  readonly #meshes = new Map<File | Mesh, Pending<MeshArrays, Mesh>>();
  readonly #assets = new Map<File, Pending<Uint8Array, Asset>>();

  constructor(
    private readonly files: DroppedFiles,
    private readonly sceneFile: File,
  ) {}

  /** Reads each file once, however often it is named. Throws FileError. */
  async read({ holder, blame }: FileReference): Promise<void> {
    let file: File | undefined;
    try {
      file = this.files.find(holder.file, this.sceneFile);
      await this.#load(file, holder);
      holder.file = "";
    } catch (fault) {
      if (fault instanceof BadValue) throw blame(file ? `${file.name}: ${fault.message}` : fault.message);
      throw fault instanceof FileError ? blame(fault.message) : fault;
    }
  }

  /** A mesh that is written out in the scene is uploaded too. */
  addIfInline(mesh: Mesh): void {
    if (mesh.triangles.length === 0) return;
    const data = { vertices: new Float64Array(mesh.vertices), triangles: new Uint32Array(mesh.triangles) };
    this.#meshes.set(mesh, { data, uses: [mesh] });
  }

  /** Writes the hashes into the scene. */
  async upload(uploader: Uploader): Promise<void> {
    for (const { data, uses } of this.#meshes.values()) {
      const hash = await uploader.uploadMesh(data);
      for (const mesh of uses) Object.assign(mesh, create(MeshSchema, { hash, smooth: mesh.smooth }));
    }
    for (const { data, uses } of this.#assets.values()) {
      const hash = await uploader.uploadAsset(data);
      for (const asset of uses) asset.hash = hash;
    }
  }

  async #load(file: File, holder: FileReference["holder"]): Promise<void> {
    if (isMessage(holder, ScriptSchema)) {
      holder.source = await readScript(file);
    } else if (isMessage(holder, MeshSchema)) {
      const pending = this.#meshes.get(file) ?? { data: await readMeshFile(file, this.files), uses: [] };
      pending.uses.push(holder);
      this.#meshes.set(file, pending);
    } else {
      const pending = this.#assets.get(file) ?? { data: await readAsset(file), uses: [] };
      pending.uses.push(holder);
      this.#assets.set(file, pending);
    }
  }
}
