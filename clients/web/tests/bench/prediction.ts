// Plays each shipped game in Chromium over a bad link, and prints one JSON object for each: what it costs to
// run ten ticks again, the size of a player's stream, and how often a player who is alone sees a correction.
import { fromJson, SceneSchema, Sessions } from "../../src/lib/index.js";
import { openArena } from "../prediction/arena.js";
import type * as Plays from "./prediction-page.js";

const PICTURES = 600;
const PICTURES_ALONE = 3600;
const GAMES = [
  ["hockey", 2],
  ["sumo", 1],
  ["sumo", 8],
  ["pinball", 1],
  ["golf", 1],
  ["eight-ball", 2],
  ["crowd", 1],
] as const;

// Two hundred balls that roll about in a turning dish, and one that is steered through them.
const CROWD = fromJson(SceneSchema, {
  gravity: [0, -9.81, 0],
  colliders: [
    {
      hollow: true,
      sphere: { radius: 12 },
      position: [0, 12, 0],
      angular_velocity: [0, 0.3, 0],
      material: { friction: 0.3 },
    },
  ],
  particles: [
    { group: "red", position: [0, 0.2, 0], radius: 0.2 },
    { count: 200, position: [0, 1, 0], spread: [3, 0.2, 3], speed: 2, material: { restitution: 0.8 } },
  ],
  seats: [{ name: "red", steers: [{ group: "red", max_force: 6 }] }],
});

const arena = await openArena<typeof Plays>("bench/prediction-page.ts");
const admin = arena.server.connect();
const round = (value: number) => Number(value.toPrecision(3));

async function inSession<Result>(
  game: string,
  players: number,
  play: () => Promise<Result>,
): Promise<Result> {
  if (game === "crowd") await admin.call(Sessions.method.createSession, { session: game, scene: CROWD });
  else await arena.create(game, players);
  const result = await play();
  await admin.call(Sessions.method.deleteSession, { session: game });
  return result;
}

try {
  for (const [game, players] of GAMES) {
    const measure = (rerun: boolean) =>
      inSession(game, players, () => arena.play("measure", game, players, PICTURES, rerun));
    const [plain, busy] = [await measure(false), await measure(true)];
    const times = Float64Array.from(busy.msPerTenTicks).sort();
    console.log(
      JSON.stringify({
        benchmark: "web_prediction",
        chromium: arena.browser.version(),
        game,
        players,
        stream_bytes_per_second: Math.round(plain.bytesPerSecond),
        reruns: times.length,
        ten_ticks_ms_median: round(times[Math.floor(0.5 * times.length)]),
        ten_ticks_ms_p99: round(times[Math.floor(0.99 * times.length)]),
        predicted_share: round(plain.predictedShare),
        predicted_share_with_constant_news: round(busy.predictedShare),
        mismatches: plain.mismatches + busy.mismatches,
      }),
    );
  }
  for (const [game, length] of [
    ["sumo", PICTURES_ALONE / 30],
    ["golf", PICTURES_ALONE],
  ] as const) {
    const { pictures, corrected, lateTicks } = await inSession(game, 1, () => arena.play(game, length));
    console.log(
      JSON.stringify({
        benchmark: "web_corrections",
        game,
        pictures,
        above_1_mm: corrected,
        late_ticks: lateTicks,
      }),
    );
  }
} finally {
  await arena.close();
}
