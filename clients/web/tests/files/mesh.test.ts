// OBJ, STL and PLY, and the cutting of their polygons.
import assert from "node:assert/strict";
import { test } from "node:test";

import {
  agreedMesh,
  areaOf,
  assertDamageIsHarmless,
  assertRefusedAlike,
  refusalInPage,
  seeded,
} from "./readers.js";
import {
  CUBE_BINARY_STL,
  CUBE_OBJ,
  CUBE_PLY,
  CUBE_STL,
  cubeBinaryPly,
  join,
  longs,
  TRIANGLE_OBJ,
} from "./samples.js";

const TEXT_CUBES = Object.entries({ "a.obj": CUBE_OBJ, "a.stl": CUBE_STL, "a.ply": CUBE_PLY });
const BINARY_CUBES = Object.entries({
  "b.stl": CUBE_BINARY_STL,
  "little.ply": cubeBinaryPly("little"),
  "big.ply": cubeBinaryPly("big"),
});

test("a cube in each format gives the command line's mesh and shower", async () => {
  for (const [name, content] of [...TEXT_CUBES, ...BINARY_CUBES]) {
    assert.equal(areaOf(await agreedMesh({ [name]: content })), 6, name);
  }
});

test("a text mesh is the same however it was saved", async () => {
  for (const [name, text] of TEXT_CUBES) {
    const clean = await agreedMesh({ [name]: text });
    for (const variant of [
      ...["\r\n", "\r", " \n\n  "].map((end) => text.replaceAll("\n", end)),
      ...[`\uFEFF${text}`, text.replaceAll(" ", " \t"), text.toUpperCase(), text.trimEnd()],
      text.replaceAll(" 1 1 1\n", " +1.0e0 1. .1E+1\n"),
    ]) {
      assert.deepEqual(await agreedMesh({ [name.toUpperCase()]: variant }), clean);
    }
    await assertRefusedAlike({ [name]: Buffer.from(`\uFEFF${text}`, "utf16le") });
  }
});

test("OBJ keeps doubles, continues lines, and drops unused vertices", async () => {
  const text = "f 2 3 \\\r\n4\\\n # é\nv 9 9 9\nv 1000000.123456789 0.1 1e-300 1\nv 1 0 0#\nv 0 1 0\nv 7 7 7";
  const { vertices, triangles } = await agreedMesh({ "a.obj": text });
  assert.deepEqual(vertices, [1000000.123456789, 0.1, 1e-300, 1, 0, 0, 0, 1, 0]);
  assert.deepEqual(triangles, [0, 1, 2]);
});

// The module and the command line have different C++ libraries, each with its own parser of numbers.
test("numbers that are hard to round give the nearest double, as on the command line", async () => {
  const random = seeded(3);
  const digits = (count: number) => Array.from({ length: count }, () => Math.floor(10 * random())).join("");
  const halfway = "1.00000000000000011102230246251565404236316680908203125";
  const words = [
    ...["9007199254740993", "9007199254740995", halfway, `${halfway}${"0".repeat(900)}1`, "1e23", "-0"],
    ...["5e-324", "2.4703282292062328e-324", "1e-310", "2.2250738585072011e-308", "0e999999999999", "1e30"],
    ...Array.from({ length: 9000 }, (_, at) => `${digits(1)}.${digits(at % 40)}1e${28 - (at % 311)}`),
  ];
  const lines = words.map((word) => `v ${word} 0 0\nf -1 -1 -1\n`);
  const { vertices } = await agreedMesh({ "a.obj": lines.join("") });
  assert.deepEqual(
    vertices,
    words.flatMap((word) => [Number(word), 0, 0]),
  );
  for (const word of [
    "1e-999",
    "2e-324",
    "1.8e308",
    "1e4294967296",
    "1e-4294967296",
    "1e",
    "0x10",
    ".",
    "inf",
  ]) {
    await assertRefusedAlike({ "a.obj": `${TRIANGLE_OBJ}v 0 0 ${word}\n` });
  }
});

test("counts do not wrap round in the module's 32 bits", async () => {
  // At 50 bytes each, so many triangles would take 2^32 bytes more than the cube's twelve.
  const stl = join(CUBE_BINARY_STL.slice(0, 80), longs(2 ** 31 + 12), CUBE_BINARY_STL.slice(84));
  for (const folder of [
    { "a.stl": stl },
    { "a.obj": `${TRIANGLE_OBJ}f 1 2 -4294967297\n` },
    { "a.ply": CUBE_PLY.replace("vertex 8", "vertex 4294967304") },
    { "a.ply": CUBE_PLY.replace("4 0 3 2 1", "4294967300 0 3 2 1") },
    { "a.ply": CUBE_PLY.replace("4 0 3 2 1", "4 0 3 2 4294967297") },
    { "a.ply": CUBE_PLY.replace("end_header", "element more 4294967295\nproperty int a\nend_header") },
  ]) {
    await assertRefusedAlike(folder);
  }
});

test("a mesh of several megabytes loses no word", async () => {
  const random = seeded(1);
  const vertex = () => `v ${random()} ${random()} ${random()}\n`;
  const text = Array.from(
    { length: 12_000 },
    () => `${vertex()}${vertex()}${vertex()}${vertex()}f -4 -3 -2 -1\n`,
  );
  assert.equal((await agreedMesh({ "a.obj": text.join("") })).triangles.length, 6 * 12_000);
});

test("concave polygons are covered exactly, by the command line's triangles", async () => {
  const random = seeded(2);
  const upTo = (most: number) => 1 + Math.floor(random() * most);
  const star = (corners: number) =>
    Array.from({ length: corners }, (_, corner) => {
      const [radius, angle] = [0.1 + random(), (2 * Math.PI * corner) / corners];
      return [radius * Math.cos(angle), radius * Math.sin(angle)];
    });
  // Many of its corners are in line, and some are repeated.
  const skyline = (columns: number) =>
    [-1, 1].flatMap((side) =>
      Array.from({ length: columns }, (_, column) => {
        const y = side * upTo(4);
        return [column, column + 1].map((x) => [side < 0 ? x : columns - x, y]);
      }).flat(),
    );
  const windowBehindSlit = "00 10 11 12 32 31 11 10 40 45 05"
    .split(" ")
    .map((point) => [...point].map(Number));

  let text = "";
  let area = 0;
  for (let count = 0; count < 600; count++) {
    const shape = [star(3 + upTo(40)), skyline(1 + upTo(10)), windowBehindSlit][count % 3];
    const first = upTo(shape.length);
    const outline = [...shape.slice(first), ...shape.slice(0, first)];
    if (random() < 0.5) outline.reverse();
    area += Math.abs(
      outline.reduce((sum, [x, y], at) => sum + x * outline.at(at - 1)![1] - y * outline.at(at - 1)![0], 0) /
        2,
    );
    const [tilt, turn] = count % 2 === 0 ? [0, 0] : [7 * random(), 7 * random()];
    for (const [x, y] of outline) {
      const [u, v] = [x * Math.cos(turn) - y * Math.sin(turn), x * Math.sin(turn) + y * Math.cos(turn)];
      text += `v ${100 + u * Math.cos(tilt)} ${v - 50} ${7 + u * Math.sin(tilt)}\n`;
    }
    text += `f ${outline.map((_, at) => at - outline.length).join(" ")}\n`;
  }
  assert.ok(Math.abs(areaOf(await agreedMesh({ "a.obj": text })) / area - 1) < 1e-9);
});

test("faults are refused in the command line's words", async () => {
  const objLines = [
    ...["f 1 2 4\nf 1 2 3", "f 1 2 4294967297", "f 1 2 -4", "f 0 1 2", "f 1 2 3x", "f 1 2", "f 1/1 2/2 3"],
    ...["f 1 2 3 \\\n", "f 1 2 \\ 3", "v 1 2", "v 1 nan 3", "v 1 1e999 3", "v 1 1e200 3", "v 1,5 2 3"],
    ...["v 1 −2 3", "v1 2 3", "surf 0 1", "\0\0", `f${" 1".repeat(20_001)}`, `v 1 2 ${"x".repeat(2e6)}`],
  ];
  const plyChanges = [
    ["ply", "yes"],
    ["ascii", "text"],
    ["float x", "real x"],
    ["float x", "float w"],
    ["vertex_indices", "corners"],
    ["element face", "element tristrips"],
    ["element vertex 8\n", ""],
    ["face 6", "face 5"],
    ["face 6", "face 7"],
    ["4 0 3 2 1", "4 0 3 2 8"],
    ["4 0 3 2 1", "4 0 3 2"],
    ["4 0 3 2 1", "3 0 3 2 1"],
    ["vertex 8", "vertex 4000000000"],
    ["face 6", "face 5000001"],
    ["comment a cube\n", "comment\n".repeat(10_000)],
  ];
  const stls = [
    ...[CUBE_STL.replace("endloop", "end"), CUBE_STL.replace("vertex 0", "vertex 0,5"), `${CUBE_STL}more`],
    ...[
      "<html>".padEnd(200),
      join(CUBE_BINARY_STL, "x".repeat(50)),
      join(" ".repeat(80), longs(2 ** 32 - 1), "\0"),
    ],
  ];
  for (const folder of [
    ...["", "v 0 0 0\n", ...objLines.map((line) => TRIANGLE_OBJ + line)].map((text) => ({ "a.obj": text })),
    ...plyChanges.map(([from, to]) => ({ "a.ply": CUBE_PLY.replace(from, to) })),
    ...stls.map((content) => ({ "a.stl": content })),
  ]) {
    await assertRefusedAlike(folder);
  }
});

test("STL and PLY are refused wherever they are cut off", async () => {
  const stl = CUBE_STL.slice(0, CUBE_STL.indexOf("endsolid") + "endsolid".length);
  for (const [name, whole] of [...BINARY_CUBES, ["a.stl", stl], ["a.ply", CUBE_PLY.trimEnd()]] as const) {
    for (let length = 0; length < whole.length; length++) {
      assert.ok((await refusalInPage({ [name]: whole.slice(0, length) })).startsWith(`${name}:`));
    }
  }
});

test("a file of another kind, or one that ends in mid-line, is called that", async () => {
  const noise = Buffer.from(Array.from({ length: 400 }, (_, at) => (at * 37) % 251));
  const cut = /; the file ends in mid-line, so it seems to be cut off$/;
  for (const [folder, expected] of [
    [{ "a.stl": join(Buffer.of(0x89), "PNG\r\n", noise) }, /^a.stl: is a PNG picture, not a mesh$/],
    [{ "a.obj": join("PK\x03\x04", noise) }, /^a.obj: is a ZIP archive, not a mesh$/],
    [{ "a.glb": join("%PDF-", noise) }, /^a.glb: is a PDF document, not a mesh$/],
    [{ "a.stl": noise }, /^a.stl: is not STL: /],
    [{ "a.obj": `${TRIANGLE_OBJ}v 1 2` }, cut],
    [{ "a.obj": `${TRIANGLE_OBJ}f 1 2 ` }, cut],
    [{ "a.obj": "v 0 0 0\nv 1 0 0.2" }, cut],
    [{ "a.stl": `${CUBE_STL.slice(0, CUBE_STL.indexOf("vertex"))}vertex 0 -` }, cut],
    [{ "a.ply": "ply\nformat asc" }, cut],
    [{ "a.obj": `${TRIANGLE_OBJ}v 1 2\n` }, /this one has 2$/],
    [{ "a.obj": `${TRIANGLE_OBJ}f 1 2 4` }, /the file has 3$/],
  ] as const) {
    assert.match(await refusalInPage(folder), expected);
    await assertRefusedAlike(folder);
  }
  assert.match(await refusalInPage({ "a.gltf": '{"asset": {"vers' }), /its JSON seems to be cut off$/);
});

test("a damaged mesh is read or refused by name", async () => {
  for (const [name, content] of [...TEXT_CUBES, ...BINARY_CUBES]) await assertDamageIsHarmless(name, content);
});
