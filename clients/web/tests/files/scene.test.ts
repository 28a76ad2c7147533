import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { type DescField, type DescMessage, ScalarType, toJsonString } from "@bufbuild/protobuf";

import { readDrop } from "../../src/files/index.js";
import { SceneSchema } from "../../src/gen/carom/v1/scene_pb.js";
import { repository } from "../support/folders.js";
import {
  agreedScene,
  assertDamageIsHarmless,
  assertRefusedAlike,
  dropped,
  refusalInPage,
} from "./readers.js";

const SCENE = `tick_rate: 120
gravity: [0, -9.81, 0]
colliders:
  - name: room
    box: {half_extents: [6, 5, 4]}
    hollow: true
  - plane:
    material: {restitution: 0}
  - mesh:
      vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
      triangles: [[0, 1, 2]]
particles:
  - {position: [0.1, 2, 3], color: "#0000ff"}
  - count: 1000
    group: sparks
pairs:
  - {groups: [sparks, default], response: absorb}
`;

test("every example gives the command line's scene", async () => {
  const names = readdirSync(`${repository}/examples`, { recursive: true, encoding: "utf8" });
  const read = (name: string) => [name, readFileSync(`${repository}/examples/${name}`)];
  const scenes = names.filter((name) => /^[^/]+\.yaml$/.test(name));
  assert.ok(scenes.length >= 10);
  for (const scene of scenes) {
    const isBeside = (name: string) =>
      /^[^/]+\.obj$/.test(name) || (name.startsWith(scene.replace(".yaml", "/")) && /\.\w+$/.test(name));
    await agreedScene(Object.fromEntries([scene, ...names.filter(isBeside)].map(read)));
  }
});

test("every field of the protocol's Scene can be written", async () => {
  const valueOf = (field: DescField): unknown => {
    if (field.fieldKind === "map") return { key: "value" };
    const one = field.message
      ? filled(field.message)
      : (field.enum?.values.at(-1)?.name ?? (field.scalar === ScalarType.BOOL ? true : 2));
    return field.fieldKind === "list" ? [one, one, one] : one;
  };
  const filled = (type: DescMessage) =>
    Object.fromEntries(
      type.fields
        .filter((field) => field.name !== "file")
        .filter((field) => !field.oneof || field === field.oneof.fields[0])
        .map((field) => [field.name, valueOf(field)]),
    );
  const scene = await agreedScene({ "all.json": JSON.stringify(filled(SceneSchema)) });
  assert.equal(scene.rules[2].when?.reaches, 2n);
});

test("a scene is the same however it was saved or spelled", async () => {
  const clean = await agreedScene({ "a.yaml": SCENE });
  const utf16 = () => Buffer.from(`\uFEFF${SCENE.replaceAll("\n", "\r\n")}`, "utf16le");
  const json = toJsonString(SceneSchema, clean, { prettySpaces: 1 });
  const counts = ["1e3", "1_000", "1000.0", "+1000", "01000", "0x3e8", '"1000"'];
  for (const variant of [
    ...[`\uFEFF${SCENE}`, utf16(), utf16().swap16(), `---\n${SCENE}---\n`],
    ...["\r\n", "\r", " \n\t\n\t# note\n", "\r\t\r"].map((end) => SCENE.replaceAll("\n", end)),
    ...[json, json.replaceAll(" ", "\t"), toJsonString(SceneSchema, clean)],
    ...counts.map((count) => SCENE.replace("1000", count)),
    ...["plane: {}", "plane: null"].map((plane) => SCENE.replace("plane:", plane)),
    SCENE.replace("absorb", "Absorb").replace("true", "Yes").replace("120", "+1.2E2").replace("0.1", ".1"),
    SCENE.replace("[[0, 1, 2]]", "[\n        [0, 1, 2],\n      ]").replace("-9.81, 0]", "-9.81, 0\n]"),
    SCENE.replaceAll(", ", ",\t"),
    ...["\u2212", "\u2013"].map((minus) => SCENE.replace("-9.81", `${minus}9.81`)),
    `${SCENE}drag: null\nwind: []\ncamera:\nlabels:\n`,
  ]) {
    assert.deepEqual(await agreedScene({ "A.YML": variant }), clean);
  }
});

test("text stays as written, 64-bit numbers stay exact, and merges give way", async () => {
  const scene = await agreedScene({
    "a.yaml": String.raw`
seed: 18446744073709551615
counters: [{value: -9223372036854775808}, {value: -1e3}]
labels: &base {game: pool,${"\t"}level: 010, tab: "a${"\t"}b"}
metadata:
  <<: *base
  game: true
  constructor: "\u00e9\/\ud83c\uDFB1"
  help: |
    [
    ]
particles:
- &ball {radius: 2, mass: 3}
- {<<: [*ball, {speed: 1, mass: 9}], radius: 4}`,
  });
  assert.equal(scene.seed, 2n ** 64n - 1n);
  assert.equal(scene.counters[0].value, -(2n ** 63n));
  assert.deepEqual(scene.metadata, {
    game: "true",
    level: "010",
    tab: "a\tb",
    constructor: "é/🎱",
    help: "[\n]\n",
  });
  const { radius, mass, speed } = scene.particles[1];
  assert.deepEqual([radius, mass, speed], [4, 3, 1]);
});

test("a wrong key or value is refused in the command line's words", async () => {
  const mesh = "colliders:\n- mesh:\n    vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]]\n";
  for (const text of [
    ...["", "# only a comment\n", "[1, 2]", "seed: 1\n---\nseed: 2", "camera: !include a.yaml"],
    ...["camera: *absent", "camera: &self {target: *self}", "camera: {<<: 1}"],
    ...["seed: 1\ngravty: [0, 1, 0]", "Tick-Rate: 1", "camera: {zoom: 2}", "particles:\n- {}\n- colour: red"],
    ...["restitution: 1", "count: 1,000", "count:5"].map((entry) => `particles: [{${entry}}]`),
    ...["drag: 1\n\ndrag: 2", "tick_rate: 1\r\ntickRate: 2", "colliders:\n- box:\n  sphere:"],
    ...["[0, -1]", "0, -1, 0", "[0, -9,81, 0]", "\n- 0\n- .nan\n- 0", "\n- 0\n- ~\n- 0"].map(
      (vector) => `gravity: ${vector}`,
    ),
    ...["Infinity", "1e400", "0,5", "0x10", "1_", "''", "[1]", "\nseed: 1"].map((drag) => `drag: ${drag}`),
    ...["-1", "1.5", "1e16", "18446744073709551616"].map((seed) => `seed: ${seed}`),
    ...["9223372036854775808", "-9223372036854775809", "-+1"].map((value) => `counters: [{value: ${value}}]`),
    ...["particles: {radius: 1}", "particles:\n- 5", "particles:\n- color: #ff0000"],
    ...["colliders:\n- hollow: maybe", "pairs: [{response: glue}]", "rules: [{when: {event: 0}}]"],
    ...["\n  a: 1\n  'a': 2", "[a, b]", "{[a]: b}", "{a: [1]}", "\n  a: #1"].map((map) => `labels: ${map}`),
    ...[
      "\n    - [0, 1, 2]\n    - [0, 1, 3]",
      "[0, 1, 3]",
      "[[0, 1, 2, 0]]",
      "[0, 1]",
      "[[0, 1, 4294967296]]",
    ].map((triangles) => `${mesh}    triangles: ${triangles}`),
    ...["“balls”", "balls\u00A0# All", "balls\u200B"].map((group) => `particles:\n- group: ${group}`),
    String.raw`colliders: [mesh: {file: "parts\ramp.obj"}]`,
    ...[mesh, `${mesh}    file: a.obj`, "colliders:\n- mesh:"],
  ]) {
    await assertRefusedAlike({ "a.yaml": text });
  }
});

test("broken syntax is refused with its line and its likely cause", async () => {
  for (const [text, expected] of [
    ["seed: 1\ngravity: [0, 1", /^a.yaml:2: unexpected end/],
    ['seed: 1\nparticles: [{color: "#ff', /^a.yaml:2: .*seems to be cut off$/],
    ["gravity: [0, 1, 0\nseed: 1", /^a.yaml:2: .*close the bracket/],
    ["gravity: [0, 1, 0\n]\nlabels:\n  a: |\n    ]", /^a.yaml:2: .*indent this line further than its key/],
    [Buffer.from("seed: 1\n# café\n", "latin1"), /^a.yaml:2: .*save the file as UTF-8/],
    [Buffer.from("seed: 1\n", "utf16le"), /^a.yaml:1: .*save the file as UTF-8/],
    ['// note\n{\n"seed": 1}', /start the comment on line 1 with #/],
    ["```yaml\nseed: 1\n```", /remove the backticks on line 1/],
    ["seed:\u00A01\ndrag: 2", /line 1 has a no-break space/],
    [String.raw`file: "parts\cube.obj"`, /write \/ in place of/],
    [String.raw`file: "C:\Users\a.obj"`, /write \/ in place of/],
    ["particles:\n  – count: 1\n    mass: 2", /line 2 has a dash/],
    ["drag: 1\nseed:1\nwind: []", /with a space after the colon/],
    ["camera:\n\ttarget: [0, 0, 0]", /^a.yaml:2: .*indent with spaces, not tabs/],
    ["particles:\n- {color: #ff0000}\n- {}", /put the color on line 2 in quotes/],
    [String.raw`labels: {a: "\ud83c"}`, /^a.yaml:1: .*is not UTF-8 text/],
    ["labels: {__proto__: a}", /^a.yaml:1: labels\["__proto__"\]: a browser cannot send/],
    [
      SCENE.replace("[1, 0, 0]", "[1e31, 0, 0]"),
      /^a.yaml:10: colliders\[2\].mesh.vertices\[1\]: a coordinate/,
    ],
  ] as const) {
    assert.match(await refusalInPage({ "a.yaml": text }), expected);
  }
});

test("a document past a limit is refused, with aliases counted as all that they stand for", async () => {
  const bomb = (leaf: string) =>
    Array.from({ length: 12 }, (_, level) =>
      level === 0 ? `- &a0 ${leaf}` : `- &a${level} [${`*a${level - 1},`.repeat(10)}]`,
    ).join("\n");
  const nest = (inner: string) => "[".repeat(20) + inner + "]".repeat(20);
  for (const text of [bomb("1"), bomb("{}"), bomb("x".repeat(10_000)), `- &a ${nest("")}\n- ${nest("*a")}`]) {
    await assertRefusedAlike({ "a.yaml": text });
  }
  for (const [text, problem] of [
    ["[".repeat(1_000_000), "a.yaml:1: passes the limit of 32 levels of nesting"],
    [`[${"1,".repeat(10_000_000)}]`, "a.yaml: passes the limit of 10000000 values"],
    ["-\n".repeat(10_000_001), "a.yaml: passes the limit of 10000000 values"],
    [`[${"{},".repeat(1_000_001)}]`, "a.yaml: passes the limit of 1000000 mappings"],
    [" ".repeat(2 ** 25 + 1), "a.yaml: is larger than the limit of 32 MiB"],
  ]) {
    assert.equal(await refusalInPage({ "a.yaml": text }), problem);
  }
});

test("a server's refusal gets the line of its field, or of what would hold it", async () => {
  const drop = await readDrop(dropped({ "a.yaml": SCENE }));
  for (const [path, line] of Object.entries({
    "gravity[1]": 2,
    "colliders[0].box.half_extents": 5,
    "colliders[1].material.restitution": 8,
    "particles[1].group": 15,
    "particles[1].radius": 14,
    "particles[7].radius": 12,
  })) {
    assert.equal(drop.locate(`${path}: too large`), `a.yaml:${line}: ${path}: too large`);
  }
  assert.equal(drop.locate("session: exists already"), "session: exists already");
});

test("a damaged scene is read or refused by name", async () => {
  await assertDamageIsHarmless("a.yaml", SCENE);
});
