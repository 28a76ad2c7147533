// Which of the dropped files is read, how they find each other, and what is uploaded.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { type Drop, readDrop } from "../../src/files/index.js";
import { Sessions } from "../../src/lib/index.js";
import { repository } from "../support/folders.js";
import { Server } from "../support/server.js";
import { agreedScene, assertRefusedAlike, dropped, refusalInPage, sceneInPage } from "./readers.js";
import { CUBE_OBJ, SQUARE_BUFFER, squareGltf, TRIANGLE_OBJ } from "./samples.js";

const naming = (...paths: string[]) =>
  `colliders:\n${paths.map((path) => `- mesh: {file: ${path}}\n`).join("")}`;
const SQUARE = squareGltf({ buffers: [{ uri: "data.bin", byteLength: 76 }] });

test("a scene finds its meshes, and they their buffers, among the dropped files", async () => {
  const scene = await agreedScene({
    "a.yaml": naming("parts/ramp.obj", "parts/square.gltf", "./parts/../parts/ramp.obj"),
    "parts/ramp.obj": TRIANGLE_OBJ,
    "parts/square.gltf": SQUARE,
    "parts/data.bin": SQUARE_BUFFER,
    "unused.obj": "not read",
  });
  assert.equal(scene.colliders.length, 3);
});

test("paths may be written for Windows, and accents stored as macOS does", async () => {
  assert.deepEqual(
    await sceneInPage({ "a.yaml": naming("Parts\\Café.OBJ"), "cafe\u0301.obj": TRIANGLE_OBJ }),
    await agreedScene({ "a.yaml": naming("a.obj"), "a.obj": TRIANGLE_OBJ }),
  );
  await agreedScene({ "a.yaml": naming("A.obj", "a.obj"), "a.obj": TRIANGLE_OBJ, "A.obj": CUBE_OBJ });
});

test("each mesh is uploaded once, a given hash stays, and a failed upload can be tried again", async () => {
  const inline = "- mesh: {vertices: [0, 0, 0, 1, 1, 1], triangles: [0, 1, 1]}\n- mesh: {hash: given}";
  const drop = await readDrop(
    dropped({ "cube.obj": CUBE_OBJ, "a.yaml": naming("cube.obj", "cube.obj") + inline }),
  );
  const failLast = async ({ triangles }) => (triangles.length > 3 ? "stale" : assert.fail("no server"));
  await assert.rejects(drop.scene({ uploadMesh: failLast, uploadAsset: assert.fail }), /no server/);
  let uploads = 0;
  const uploadMesh = async ({ vertices }) => `${++uploads}: ${vertices.length / 3} vertices`;
  const scene = await drop.scene({ uploadMesh, uploadAsset: assert.fail });
  assert.deepEqual(
    scene.colliders.map(({ shape }) => shape.case === "mesh" && shape.value.hash),
    ["1: 8 vertices", "1: 8 vertices", "2: 2 vertices", "given"],
  );
});

test("a bad mesh is blamed on both files", async () => {
  await assertRefusedAlike({ "a.yaml": naming("bad.obj"), "bad.obj": "v 0 0 0\nf 1 1 2\n" });
  await assertRefusedAlike({ "a.yaml": naming("a.fbx"), "a.fbx": CUBE_OBJ });
});

test("a missing file is asked for, and nothing is guessed", async () => {
  const squares = { "a.yaml": naming("a/a.gltf", "b/b.gltf"), "a.gltf": SQUARE, "b.gltf": SQUARE };
  for (const [folder, expected] of [
    [
      { "a.yaml": naming("parts/ramp.obj") },
      /^a.yaml:2: colliders\[0\].mesh.file: "ramp.obj" is missing: drop it together with a.yaml$/,
    ],
    [
      { "a.yaml": naming("a/x.obj", "b/x.obj"), "x.obj": CUBE_OBJ },
      /:3: .*"b\/x.obj" cannot be told from "a\/x/,
    ],
    [{ ...squares, "data.bin": SQUARE_BUFFER }, /b.gltf: "b\/data.bin" cannot be told from "a\/data.bin"/],
    [{ "a.yaml": naming("x.obj"), "a/x.obj": "", "b/x.obj": "" }, /more than one of the dropped files/],
    [{ "a.yaml": "{}", "b.json": "{}" }, /^a.yaml and b.json: drop one scene at a time$/],
    [{ "a.obj": CUBE_OBJ, "b.stl": "" }, /^a.obj and b.stl: drop one model/],
    [{ "a.fbx": "" }, /^a.fbx: is not a scene \(YAML or JSON\) or a model/],
    [{}, /^drop a scene/],
  ] as const) {
    assert.match(await refusalInPage(folder), expected);
  }
});

test("a mesh file past the limit is refused unread", async () => {
  const [mebibyte] = dropped({ part: Buffer.alloc(2 ** 20) });
  const huge = new (mebibyte.constructor as typeof File)(Array(2049).fill(mebibyte), "a.stl");
  await assert.rejects(readDrop([huge]), { message: "a.stl: is larger than the limit of 2048 MiB" });
});

test("a mesh is read even where files have no streams, and an unreadable one says why", async (t) => {
  const folder = { "a.obj": `${"# padding\n".repeat(300_000)}${CUBE_OBJ}` };
  const streamed = await sceneInPage(folder);
  t.mock.method(Blob.prototype, "stream", () => assert.fail("no streams"));
  assert.deepEqual(await sceneInPage(folder), streamed);
  t.mock.method(Blob.prototype, "arrayBuffer", () => Promise.reject(new Error("it has changed")));
  for (const content of [CUBE_OBJ, ""]) {
    assert.equal(await refusalInPage({ "a.obj": content }), "a.obj: cannot be read: Error: it has changed");
  }
});

test("the session's name is the file's, made valid", async () => {
  for (const [file, name] of [
    ["pool.v2.YAML", "pool.v2"],
    ["Crème brûlée (1).yaml", "Creme-brulee-1"],
    [".-<b>.json", "b"],
    ["球.yaml", "scene"],
    ["bare", "bare"],
    [`${"x".repeat(200)}.yml`, "x".repeat(56)],
  ]) {
    assert.equal((await readDrop(dropped({ [file]: "{}" }))).name, name);
  }
});

test("a server runs a drop as it runs the command line's session, and its refusal gets a line", async (t) => {
  const server = await Server.start();
  t.after(() => server.stop());
  const connection = server.connect();
  const start = async (drop: Drop) => {
    const scene = await drop.scene(connection);
    await connection.call(Sessions.method.createSession, { session: drop.name, scene, paused: true });
  };
  const stateAfterBounces = async (session: string) => {
    await server.carom("step", session, "120");
    return JSON.parse(await server.carom("state", session, "--json")).particles;
  };

  await start(await readDrop(dropped({ "knot.obj": readFileSync(`${repository}/examples/knot.obj`) })));
  await server.carom("create", "reference", "examples/knot.obj", "--paused");
  const particles = await stateAfterBounces("knot");
  assert.equal(particles.length, 1500);
  assert.deepEqual(particles, await stateAfterBounces("reference"));

  const wrong = await readDrop(dropped({ "a.yaml": "particles:\n- mass: 1\n  radius: -1" }));
  await assert.rejects(start(wrong), ({ message }) =>
    wrong.locate(message).startsWith("a.yaml:3: particles[0].radius"),
  );
});

test("a mesh keeps `smooth` beside its hash, and a part has two limits", async () => {
  const text = `colliders:
- mesh: {file: a.obj, smooth: 30}
  hinge: {axis: [0, 0, 1], inertia: 1, limits: [-30, 45]}
- mesh: {file: a.obj}
- mesh: {vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0], triangles: [0, 1, 2], smooth: 12}`;
  const drop = await readDrop(dropped({ "a.yaml": text, "a.obj": TRIANGLE_OBJ }));
  const { colliders } = await drop.scene({ uploadMesh: async () => "hash", uploadAsset: assert.fail });
  assert.deepEqual(
    colliders.map(({ shape }) => shape.case === "mesh" && [shape.value.hash, shape.value.smooth]),
    [30, 0, 12].map((smooth) => ["hash", smooth]),
  );
  assert.deepEqual(colliders[0].hinge?.limits, [-30, 45]);
});
