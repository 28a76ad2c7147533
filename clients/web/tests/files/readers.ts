// Reads the same files as the page does and as the command line does, which is the reference.
import assert from "node:assert/strict";
import { File as NodeFile } from "node:buffer";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { create, fromBinary } from "@bufbuild/protobuf";

import { readDrop } from "../../src/files/index.js";
import { FileError } from "../../src/files/input/errors.js";
import { type Mesh, MeshSchema, type Scene, SceneSchema } from "../../src/gen/carom/v1/scene_pb.js";
import { assetHash, type MeshArrays } from "../../src/lib/index.js";
import { program } from "../support/folders.js";
import type { Content } from "./samples.js";

/** By path. The first is the one that the command line is given. */
export type Folder = Record<string, Content>;

export function dropped(folder: Folder): File[] {
  return Object.entries(folder).map(([path, content]) => new NodeFile([content], basename(path)) as File);
}

/** With its meshes inline, as `carom scene` writes it. */
export async function sceneInPage(folder: Folder): Promise<Scene> {
  const uploads: MeshArrays[] = [];
  const drop = await readDrop(dropped(folder));
  const scene = await drop.scene({
    uploadMesh: async (mesh) => String(uploads.push(mesh) - 1),
    uploadAsset: async (bytes) => assetHash(bytes),
  });
  for (const { shape } of scene.colliders) {
    if (shape.case !== "mesh") continue;
    const { hash, smooth } = shape.value;
    assert.deepEqual(shape.value, create(MeshSchema, { hash, smooth }), "a mesh is sent by its hash alone");
    const { vertices, triangles } = uploads[Number(hash)];
    shape.value = create(MeshSchema, { vertices: [...vertices], triangles: [...triangles], smooth });
  }
  return scene;
}

export async function refusalInPage(folder: Folder): Promise<string> {
  return await readDrop(dropped(folder)).then(
    () => assert.fail(`${Object.keys(folder)} was accepted`),
    (fault: Error) => fault.message,
  );
}

function caromScene(folder: Folder) {
  const cwd = mkdtempSync(join(tmpdir(), "carom-files-"));
  try {
    for (const [path, content] of Object.entries(folder)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), content);
    }
    const run = spawnSync(program("carom"), ["scene", Object.keys(folder)[0]], { cwd, maxBuffer: 2 ** 28 });
    const scene = fromBinary(SceneSchema, run.stdout);
    // The command line names an asset by its path, and the page by its hash.
    const { balls = [], models = [], sounds = [] } = scene.looks ?? {};
    for (const asset of [
      ...balls.map((ball) => ball.texture),
      ...[...models, ...sounds].map((each) => each.asset),
    ]) {
      if (asset?.file) Object.assign(asset, { file: "", hash: assetHash(readFileSync(asset.file)) });
    }
    return { ...run, scene };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** Gives the scene, which both must make alike, to the last bit. */
export async function agreedScene(folder: Folder): Promise<Scene> {
  const { status, scene: reference, stderr } = caromScene(folder);
  assert.equal(status, 0, String(stderr));
  const scene = await sceneInPage(folder);
  assert.deepEqual(scene, reference);
  return scene;
}

export async function agreedMesh(folder: Folder): Promise<Mesh> {
  const { shape } = (await agreedScene(folder)).colliders[0];
  assert.ok(shape.case === "mesh");
  return shape.value;
}

/** Both must refuse, in the same words. */
export async function assertRefusedAlike(folder: Folder): Promise<void> {
  assert.equal(`carom: ${await refusalInPage(folder)}\n`, String(caromScene(folder).stderr));
}

export function areaOf({ vertices, triangles }: Mesh): number {
  let area = 0;
  for (let at = 0; at < triangles.length; at += 3) {
    const [a, b, c] = triangles.slice(at, at + 3).map((vertex) => vertices.slice(3 * vertex, 3 * vertex + 3));
    const cross = (u: number, v: number) => (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u]);
    area += Math.hypot(cross(1, 2), cross(2, 0), cross(0, 1)) / 2;
  }
  return area;
}

/** Numbers in [0, 1), from Park and Miller's generator. */
export function seeded(seed: number): () => number {
  let state = seed;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/** A file with a few bytes changed is read, or refused by name. Nothing else may be thrown. */
export async function assertDamageIsHarmless(name: string, content: Content): Promise<void> {
  const random = seeded(7);
  const pick = (count: number) => Math.floor(random() * count);
  const signs = Buffer.from('0189-.e \n"[]{}:,&*\0');
  for (let round = 0; round < 300; round++) {
    const bytes = Buffer.from(content);
    for (let left = pick(3); left >= 0; left--) {
      bytes[pick(bytes.length)] = round % 3 === 0 ? pick(256) : signs[pick(signs.length)];
    }
    await readDrop(dropped({ [name]: bytes })).catch((fault: Error) => {
      assert.ok(fault instanceof FileError, `round ${round}: ${fault.stack}`);
    });
  }
}
