import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";

import {
  agreedMesh,
  areaOf,
  assertDamageIsHarmless,
  assertRefusedAlike,
  refusalInPage,
  seeded,
} from "./readers.js";
import { asGlb, glb, join, sampleGltf, shorts, SQUARE_BUFFER, squareGltf } from "./samples.js";

const withUri = (uri: string) => squareGltf({ buffers: [{ uri, byteLength: 76 }] });
const changed = (from: string, to: string) => ({ "a.glb": glb(squareGltf().replace(from, to)) });
const edited = (name: Parameters<typeof sampleGltf>[0], from: string, to: string) => ({
  "a.gltf": sampleGltf(name).replace(from, to),
});

test("a buffer may be in a GLB, in the JSON, or dropped with it, and textures need not be", async () => {
  for (const folder of [
    {
      "a.GLB": glb(
        squareGltf({ images: [{ uri: "absent.png" }], extensionsRequired: ["KHR_materials_unlit"] }),
      ),
    },
    { "a.gltf": withUri(`data:application/octet-stream;base64,${SQUARE_BUFFER.toString("base64")}`) },
    { "a.gltf": `\uFEFF${withUri("data/my%20square.bin")}`, "data/my square.bin": SQUARE_BUFFER },
  ]) {
    const { vertices, triangles } = await agreedMesh(folder);
    assert.deepEqual(vertices, [0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0]);
    assert.deepEqual(triangles, [0, 1, 2, 2, 1, 3]);
  }
});

test("a buffer is found however its name is written, and may be padded", async () => {
  for (const [uri, path] of [
    ["a+b.bin", "a+b.bin"],
    ["c%2Bd%20%c3%a9 100%.bin", "c+d é 100%.bin"],
    ["not%20escaped.bin", "not%20escaped.bin"],
    ["..e #1?.bin", "..e #1?.bin"],
    [".\\data\\f.bin", "data/f.bin"],
  ]) {
    assert.equal(areaOf(await agreedMesh({ "a.gltf": withUri(uri), [path]: join(SQUARE_BUFFER, "pad") })), 1);
  }
  assert.equal(areaOf(await agreedMesh({ "a.glb": glb(`${squareGltf()}\0\0\0`) })), 1);
});

test("a buffer outside the model's folder is refused, even if a file of its name is dropped", async () => {
  for (const folder of ["../", "data/../../", "%2e%2E%2f", "..\\", "/absent/", "file:///absent/", "C:\\"]) {
    const files = { "a.gltf": withUri(`${folder}a.bin`), "a.bin": SQUARE_BUFFER };
    assert.match(await refusalInPage(files), /is outside the model's folder/);
    await assertRefusedAlike(files);
  }
});

test("a mesh is morphed and skinned as it is drawn", async () => {
  const posed = sampleGltf("posed");
  const rounded = async (gltf: string) =>
    (await agreedMesh({ "a.gltf": gltf })).vertices.map((value) => Number(value.toFixed(9)));
  const drawn = [0, 0, 0, 4, 0, 0, 1.5, 1, 0, 4, 1, 1];
  assert.deepEqual(await rounded(posed), drawn);
  // The skeleton need not be in the scene.
  const apart = posed
    .replace('"children": [1, 2]', '"children": [2]')
    .replace('"nodes": [0]', '"nodes": [1]');
  assert.deepEqual(await rounded(apart), drawn);
  assert.equal((await rounded(posed.replace('"skin": 0', '"skin": 0, "weights": [-1, 0]')))[11], -2);
  assert.deepEqual((await rounded(posed.replace('"skin": 0,', ""))).slice(9), [0.08, 0.08, 0.08]);

  const bent = posed.replace('"name": "hip"', '"rotation": [0.1, 0.2, 0.3, 0.9], "scale": [-1.1, 0.7, 1.3]');
  assert.deepEqual((await agreedMesh({ "a.gltf": bent })).triangles, [0, 2, 1, 2, 3, 1]);
});

test("Draco, instances and mirrors are read, and a primitive without positions is skipped", async () => {
  assert.equal(areaOf(await agreedMesh({ "a.glb": asGlb(sampleGltf("draco_quantized")) })), 6);
  assert.equal(areaOf(await agreedMesh({ "a.gltf": sampleGltf("draco_skinned") })), 14);
  assert.equal(areaOf(await agreedMesh({ "a.gltf": sampleGltf("instanced") })), 7);
  const mirrored = await agreedMesh(changed('"mesh":0', '"mesh":0,"scale":[-1,1,1]'));
  assert.deepEqual(mirrored.triangles, [0, 2, 1, 2, 3, 1]);
  assert.equal(
    areaOf(await agreedMesh(changed('"primitives":[', '"primitives":[{"attributes":{"NORMAL":0}},'))),
    1,
  );
  // Where Draco is optional, the uncompressed triangles count.
  const optional = '"extensions":{"KHR_draco_mesh_compression":{"bufferView":0,"attributes":{"POSITION":0}}}';
  assert.equal(areaOf(await agreedMesh(changed('"indices":1', `"indices":1,${optional}`))), 1);
});

test("a buffer at a URL is asked of the user, not of the network", async (t) => {
  let requests = 0;
  const server = createServer((_, response) => response.end(SQUARE_BUFFER, () => requests++));
  t.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const uri = `http://127.0.0.1:${(server.address() as AddressInfo).port}/square.bin`;
  const refusal = await refusalInPage({ "a.gltf": withUri(uri) });
  assert.equal(refusal, 'a.gltf: "square.bin" is missing: drop it together with a.gltf');
  assert.equal(requests, 0);
});

test("nested transforms round as the command line's do", async () => {
  const random = seeded(3);
  const numbers = (length: number) => Array.from({ length }, () => 4 * random() - 2);
  const nodes = Array.from({ length: 31 }, (_, node) => ({
    mesh: 0,
    children: node < 15 ? [2 * node + 1, 2 * node + 2] : undefined,
    ...(node % 4 === 1
      ? { matrix: [0, 0, 0, 1].flatMap((last) => [...numbers(3), last]) }
      : { translation: numbers(3), rotation: numbers(4), scale: numbers(3) }),
  }));
  assert.equal((await agreedMesh({ "a.glb": glb(squareGltf({ nodes })) })).triangles.length, 31 * 6);
});

test("the default scene counts, or without scenes all nodes, or without nodes all meshes", async () => {
  const nodes = [1, 2, 4].map((size) => ({ mesh: 0, scale: [size, -size, 1] }));
  for (const [changes, area] of [
    [{ nodes, scenes: [{ nodes: [2] }, { nodes: [0, 1] }], scene: 1 }, 5],
    [{ nodes, scenes: undefined }, 21],
    [{ nodes: undefined, scenes: undefined }, 1],
  ] as const) {
    assert.equal(areaOf(await agreedMesh({ "a.glb": glb(squareGltf(changes)) })), area);
  }
});

test("strips, fans, bare triangles, and sparse and quantised positions are read", async () => {
  assert.deepEqual((await agreedMesh(changed('"indices":1', '"mode":5'))).triangles, [0, 1, 2, 1, 3, 2]);
  assert.deepEqual((await agreedMesh(changed('"indices":1', '"mode":6'))).triangles, [0, 1, 2, 0, 2, 3]);
  const unindexed = squareGltf().replace(',"indices":1', "").replace('"count":4', '"count":3');
  assert.deepEqual((await agreedMesh({ "a.glb": glb(unindexed) })).triangles, [0, 1, 2]);

  // Vertex 3 takes the three floats that start at the first 9.
  const indices = { bufferView: 1, byteOffset: 10, componentType: 5123 };
  const sparse = JSON.stringify({ count: 1, indices, values: { bufferView: 0, byteOffset: 12 } });
  const patched = await agreedMesh(changed('"VEC3"', `"VEC3","sparse":${sparse}`));
  assert.deepEqual(patched.vertices.slice(6), [0, 1, 0, 9, 1, 0]);

  const buffer = join(shorts(32767, -32768, 0), SQUARE_BUFFER.subarray(6));
  const json = squareGltf().replace("5126", '5122,"normalized":true');
  assert.deepEqual((await agreedMesh({ "a.glb": glb(json, buffer) })).vertices.slice(0, 3), [1, -1, 0]);
});

test("what is not supported, or passes a limit, is refused in the command line's words", async () => {
  const manyIndices = squareGltf({ scenes: undefined, nodes: Array(501).fill({ mesh: 0 }) })
    .replace('"count":6', '"count":30000')
    .replace(":12}", ":60000}")
    .replace(":76}", ":60064}");
  for (const folder of [
    changed('"asset"', '"extensionsRequired":["EXT_meshopt_compression"],"asset"'),
    changed('"asset"', '"extensionsRequired":["ACME_displace_by_texture_map"],"asset"'),
    changed('"version"', '"minVersion":"2.1","version"'),
    changed('"byteStride":16', '"byteStride":8'),
    changed("POSITION", "NORMAL"),
    edited("posed", '"joints": [2, 3]', '"joints": [2]'),
    edited("posed", '"joints": [2, 3]', '"joints": [2, 9]'),
    edited("posed", '"joints": [2, 3]', '"joints": [2, 3, 0]'),
    edited("posed", '"WEIGHTS_1"', '"WEIGHTS_2"'),
    edited("posed", '"count": 4, "type": "VEC4"', '"count": 3, "type": "VEC4"'),
    edited("posed", '"count": 4, "type": "VEC3", "sparse"', '"count": 3, "type": "VEC3", "sparse"'),
    edited("instanced", '"count": 2', '"count": 1'),
    edited("instanced", '"mesh": 0', '"mesh": 0, "skin": 0'),
    edited("draco_skinned", ": 259}", ": 100}"),
    edited("draco_skinned", '"POSITION": 1', '"POSITION": 0'),
    edited("draco_skinned", '"POSITION": 1', '"POSITION": 7'),
    changed('"asset"', `"extras":${"[".repeat(200_000)}${"]".repeat(200_000)},"asset"`),
    changed('"mesh":0', '"mesh":0,"extensions":{"EXT_mesh_gpu_instancing":{}}'),
    changed('"mesh":0', '"mesh":1'),
    changed('"mesh":0', '"children":[0]'),
    changed('"mesh":0', '"mesh":0,"scale":[1e300,1,1]'),
    changed('"indices":1', '"mode":1'),
    changed('"indices":1', '"mode":4'),
    changed('"count":4', '"count":3'),
    changed('"bufferView":0,', ""),
    changed("2.0", "1.0"),
    changed(":76}", ":4000000000}"),
    { "a.glb": glb(manyIndices, join(SQUARE_BUFFER, Buffer.alloc(60_000))) },
  ]) {
    await assertRefusedAlike(folder);
  }
});

test("a property of the wrong type or size is refused by its path", async () => {
  for (const [folder, expected] of [
    [changed('"mesh":0', '"mesh":null'), /nodes\[0\].mesh must be a whole number/],
    [changed('"mesh":0', '"mesh":0,"scale":[1,null,1]'), /nodes\[0\].scale must be a list of 3 numbers/],
    [changed('"POSITION":0', '"POSITION":"0"'), /meshes\[0\].primitives\[0\].attributes.POSITION must be/],
    [changed('"count":4', '"count":4000000000'), /accessors\[0\] needs 63999999996 bytes/],
    [changed('"byteOffset":64', '"byteOffset":65'), /bufferViews\[1\] needs 12 bytes at offset 65/],
    [{ "a.gltf": withUri("data:;base64,AAAA") }, /buffers\[0\] needs 76 bytes/],
    [{ "a.gltf": withUri("data:;base64,????") }, /buffers\[0\].uri is not base64/],
    [{ "a.gltf": withUri("a.bin"), "a.bin": "another model's" }, /needs 76 bytes in "a.bin", which has 15/],
    [{ "a.gltf": '{"asset": ,}' }, /^a.gltf: is not valid glTF: SyntaxError/],
  ] as const) {
    assert.match(await refusalInPage(folder), expected);
  }
});

test("a GLB is refused wherever it is cut off, and damage is harmless", async () => {
  const whole = glb(squareGltf());
  for (let length = 4; length < whole.length; length++) {
    assert.equal(await refusalInPage({ "a.glb": whole.subarray(0, length) }), "a.glb: is cut off");
  }
  await assertDamageIsHarmless("a.glb", whole);
});
