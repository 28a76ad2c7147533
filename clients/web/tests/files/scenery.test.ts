import assert from "node:assert/strict";
import { test } from "node:test";
import { readScenery } from "../../src/files/gltf/scenery.js";
import { pixelCountOf } from "../../src/view/looks/image.js";
import { squareGlb } from "../page/art.js";
import { assertNear } from "../view/scenes.js";
import { asGlb, sampleGltf } from "./samples.js";

test("the copies of a material are one part, with their normals turned and their texture moved", async () => {
  const extensions = { KHR_texture_transform: { offset: [0.5, 0], scale: [2, 3] } };
  const material = { pbrMetallicRoughness: { baseColorTexture: { index: 0, extensions } } };
  const primitives = [{ attributes: { POSITION: 0, NORMAL: 1, TEXCOORD_0: 2 }, indices: 3, material: 0 }];
  const nodes = [{ mesh: 0 }, { mesh: 0, rotation: [0, 1, 0, 1], translation: [5, 0, 0] }];
  const file = squareGlb({ material, tint: [0, 0, 1], changes: { nodes, meshes: [{ primitives }] } });
  const [{ positions, normals, uvs, triangles }, ...rest] = (await readScenery(file)).parts;
  assert.deepEqual([rest, [...triangles]], [[], [0, 1, 2, 2, 1, 3, 4, 5, 6, 6, 5, 7]]);
  assertNear([...positions.slice(12, 15), ...normals.slice(9, 15)], [5, -1, 1, 0, 0, 1, 1, 0, 0]);
  assertNear(uvs.slice(0, 4), [0.5, 3, 2.5, 3]);
});

test("a model that is compressed with Draco is read", async () => {
  const { parts } = await readScenery(asGlb(sampleGltf("draco_quantized")));
  assert.ok(parts[0].triangles.length > 0);
});

test("a model that is too large or not whole is refused", async () => {
  const extensions = { EXT_mesh_gpu_instancing: { attributes: { TRANSLATION: 0 } } };
  const accessors = [{ componentType: 5126, count: 600_000, type: "VEC3" }];
  const positions = { bufferView: 0, componentType: 5126, count: 4, type: "VEC3" };
  const meshes = [{ primitives: [{ attributes: { POSITION: 1 }, mode: 5 }] }];
  const cases: [object, RegExp][] = [
    [{ nodes: [{ mesh: 0, extensions }], accessors: [...accessors, positions], meshes }, /limit of 1000000/],
    [{ buffers: [{ uri: "other.bin", byteLength: 4 }] }, /needs another file/],
    [{ materials: [] }, /refers to materials\[0\]/],
    [{ nodes: [{ mesh: 0, scale: [1e60, 1, 1] }] }, /not finite/],
  ];
  for (const [changes, message] of cases) await assert.rejects(readScenery(squareGlb({ changes })), message);
});

test("a JPEG's size is read from its frame's header, past its tables", () => {
  const jpeg = (size: string) => Buffer.from(`ffd8ffc400040000ffffc2001108${size}03`, "hex");
  assert.equal(pixelCountOf(jpeg("00200010")), 512);
  assert.throws(() => pixelCountOf(jpeg("00201001")), /has 4097 × 32 pixels/);
  assert.throws(() => pixelCountOf(jpeg("00")), /is damaged/);
});
