// The page's use of the physics: who loads it, and what a player then sees.
import assert from "node:assert/strict";
import { Sessions } from "../../src/gen/carom/v1/sessions_pb.js";
import { startRelay } from "../lib/relay.js";
import { eventually } from "../support/wait.js";
import { inBrowser, reaches, type Rig, takeSeat } from "./browser.js";
import { sees } from "./pixels.js";
import { create } from "./scenes.js";

// The drag brings the ball to rest soon after a key is let go.
const SCENE = `
drag: 4
camera: {position: [0, 0, 6], target: [0, 0, 0]}
particles: [{radius: 0.3, color: "#ff0000", group: own}]
seats:
  - name: only
    steers: [{group: own, max_force: 6, plane: [0, 0, 1]}]
    bindings: [{label: Roll, stick: {}, keys: [w, a, s, d]}]
`;

async function watched(rig: Rig) {
  const server = await rig.serve();
  await create(server, "s", SCENE);
  const page = await rig.open(`${server.url}?session=s`);
  await reaches(page, "Live");
  await sees(page, "red");
  return { server, page, loads: () => rig.requests.filter((url) => url.includes("predictor-wasm")).length };
}

inBrowser("predicting on the page", (test) => {
  test("only a player loads the physics, and then a key shows while the server says nothing", async (rig) => {
    const { server, page, loads } = await watched(rig);
    assert.equal(loads(), 0);
    await takeSeat(page, "Ann", "only");
    await eventually(() => loads() === 1);
    await page.getByText("predicting").waitFor({ state: "attached" });

    process.kill(server.pid, "SIGSTOP");
    await page.keyboard.down("d");
    await sees(page, "red", ({ x }) => x > 5);
  });

  test("a key shows at once in a session that has long been at rest", async (rig) => {
    const { server, page, loads } = await watched(rig);
    await takeSeat(page, "Ann", "only");
    await eventually(() => loads() === 1);
    await page.getByText("predicting").waitFor({ state: "attached" });
    const connection = server.connect();
    const info = async () => (await connection.call(Sessions.method.getSession, { session: "s" })).info!;
    await eventually(async () => (await info()).resting);
    const rested = (await info()).tick;
    await eventually(async () => (await info()).tick > rested + 120n);

    process.kill(server.pid, "SIGSTOP");
    await page.keyboard.down("d");
    await sees(page, "red", ({ x }) => x > 5);
  });

  test("a camera that is set while the meshes are on their way is taken", async (rig) => {
    const server = await rig.serve();
    const speck = "{mesh: {vertices: [0, 0, 0, 0.01, 0, 0, 0, 0.01, 0], triangles: [0, 1, 2]}}";
    await create(server, "s", `${SCENE}colliders: [${speck}]`);
    const relay = await startRelay(server);
    rig.atEnd(relay.close);
    relay.link.delayMs = 300;
    const page = await rig.open(`http://${relay.host}/?session=s`);
    await reaches(page, "Live");
    const camera = { position: [2, 0, 6], target: [2, 0, 0] };
    await server.connect().apply("s", { kind: { case: "setDisplay", value: { camera } } });
    await sees(page, "red", ({ x }) => x < -30);
  });

  test("a player whose physics never comes is drawn the stream, and can play", async (rig) => {
    const { page, loads } = await watched(rig);
    await page.route(/predictor-wasm/, () => {});
    await takeSeat(page, "Ann", "only");
    await eventually(() => loads() === 1);
    await page.keyboard.down("d");
    await sees(page, "red", ({ x }) => x > 5);
  });
});
