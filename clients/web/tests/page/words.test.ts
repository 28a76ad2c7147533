// What the page reads and writes, which needs no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { create, SessionInfoSchema } from "../../src/lib/index.js";
import { claimsOf, covers, readPasted } from "../../src/page/access/token.js";
import { reasonOf } from "../../src/page/text/errors.js";
import { formatNumber, parseNumber } from "../../src/page/text/numbers.js";
import { statusOf } from "../../src/page/text/status.js";

test("a session that the server has stopped says why, though it is paused too", () => {
  assert.deepEqual(statusOf(create(SessionInfoSchema, { paused: true, stopReason: "no memory" })), {
    title: "Stopped",
    tone: "bad",
    detail: "The server has stopped this session: no memory.",
    actions: ["match"],
  });
});

test("messages for programmers are put into plain words", () => {
  const wordings = {
    "intent: the round is over": "The round is over.",
    "commands[0].set_parameters.max_speed: -1 is too low": "Speed cap: -1 is too low.",
    "commands[2].remove.ids[0]: there is no such ball": "There is no such ball.",
    "no server at ws://host/socket; nothing was done": "The server does not answer. Try again in a moment.",
  };
  for (const [message, words] of Object.entries(wordings)) assert.equal(reasonOf(new Error(message)), words);
  for (const failure of ["Failed to fetch", "error loading"])
    assert.match(
      reasonOf(`${failure} dynamically imported module: http://host/a.js`),
      /^A part of this page/,
    );
});

test("numbers are read in other spellings", () => {
  const spellings = {
    "9,81": 9.81,
    "−9.81": -9.81,
    "–9,81": -9.81,
    "1e3": 1000,
    "1,5E−3": 0.0015,
    " +.5 ": 0.5,
    "5.": 5,
    "0,125": 0.125,
    "1.500": 1.5,
    "－９．８": -9.8,
  };
  for (const [typed, value] of Object.entries(spellings)) assert.equal(parseNumber(typed), value, typed);
});

test("a number that would have to be guessed is refused with the cause", () => {
  const refusals: [RegExp, ...string[]][] = [
    [/Type a number/, "", "  "],
    [/could be -?1\.5 or -?1500/, "1,500", "−1,500"],
    [/nothing between the thousands/, "1 000", "1\u202f000", "1,000.5", "1.000,5", "1'000", "1,000,000"],
    [/is not a number/, "9.81 m/s²", "10²", "½", "0x10", "NaN", "Infinity", "1e", "--1", "1,2,3", "."],
    [/too large/, "1e999"],
  ];
  for (const [cause, ...typings] of refusals) {
    for (const typed of typings) assert.throws(() => parseNumber(typed), cause, typed);
  }
  assert.throws(() => parseNumber("1.000", { whole: true }), /could be 1 or 1000/);
  assert.throws(() => parseNumber("2,5", { whole: true }), /not a whole number/);
});

test("a number that is shown can be read back", () => {
  for (const value of [0, -9.81, 1.234, 1e-9, 1500, 1e21])
    assert.equal(parseNumber(formatNumber(value)), value);
});

const claims = { role: "player", session: "hockey", exp: 4e9, name: "Žofie ☃" } as const;
const tokenOf = (payload: unknown) =>
  `eyJh.${Buffer.from(JSON.stringify(payload)).toString("base64url")}.c2ln`;

test("a token is found in whatever it is pasted with", () => {
  const token = tokenOf(claims);
  const wrapped = `${token.slice(0, 20)}\n${token.slice(20)}\n`;
  for (const pasted of [token, wrapped, `Bearer ${token}`, `https://example.com/?session=a#token=${token}`]) {
    assert.deepEqual(readPasted(pasted), { token, claims });
  }
  assert.throws(() => readPasted(tokenOf({ ...claims, exp: 1 })), /expired on/);
  for (const text of [
    "a.b.c",
    tokenOf(null),
    tokenOf({ ...claims, role: "root" }),
    tokenOf({ role: "admin" }),
  ]) {
    assert.equal(claimsOf(text), undefined, text);
  }
});

test("a game's token covers its matches, but not a longer name", () => {
  assert.deepEqual(
    ["hockey", "hockey~k3f9", "hockey2"].map((name) => covers(claims, name)),
    [true, true, false],
  );
});
