import assert from "node:assert/strict";
import { eventually } from "../support/wait.js";
import { inBrowser, PHONE, press, says } from "./browser.js";
import { botIn } from "./players.js";
import { create, createHockey, STILL } from "./scenes.js";

const LOCKING = "{lobby: {min_players: 1, lock_seats: true}, seats: [{name: a}, {name: b}, {name: c}]}";

inBrowser("the list of sessions", (test) => {
  test("deletes a session once that is confirmed", async (rig) => {
    const server = await rig.serve();
    await create(server, "doomed", STILL);
    await create(server, "spared", STILL);
    const page = await rig.open(server.url, PHONE);
    await page.getByRole("button", { name: "Delete spared" }).tap();
    await page.getByRole("button", { name: "Keep it" }).tap();
    await page.getByRole("button", { name: "Delete doomed" }).tap();
    await says(page, "“doomed” ends for everyone");
    await press(page, "Delete");
    await page.getByRole("link", { name: /doomed/ }).waitFor({ state: "detached" });
    assert.deepEqual(
      (await server.connect().listSessions()).map(({ name }) => name),
      ["spared"],
    );
    assert.equal(await page.getByRole("dialog").count(), 0);
  });

  test("invites to a game, and offers no seats in it or in a locked match", async (rig) => {
    const server = await rig.serve();
    await createHockey(server, "--paused");
    await create(server, "race", LOCKING);
    const page = await rig.open(server.url);
    const game = page.getByRole("link", { name: /hockey Game .* Play or watch/ });
    assert.doesNotMatch(await game.innerText(), /seat/);
    const race = page.getByRole("link", { name: /race/ });
    await race.getByText("3 seats free").waitFor();
    await botIn(server, "race", "Ann");
    await race.getByText("1 playing").waitFor();
    assert.doesNotMatch(await race.innerText(), /seat/);
  });

  test("shows nothing as current while the server hangs", async (rig) => {
    const server = await rig.serve();
    await create(server, "still", STILL);
    const page = await rig.open(server.url);
    const example = page.getByRole("button", { name: "Run Classic" });
    await page.getByRole("link", { name: /still Live/ }).waitFor();
    await example.waitFor();

    process.kill(server.pid, "SIGSTOP");
    await says(page, "The server does not answer.");
    await page.getByRole("link", { name: /still Unknown/ }).waitFor();
    assert.ok(await example.isDisabled());

    process.kill(server.pid, "SIGCONT");
    await page.getByRole("link", { name: /still Live/ }).waitFor();
    await eventually(() => example.isEnabled());
  });
});
