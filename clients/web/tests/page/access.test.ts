import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { Sessions } from "../../src/gen/carom/v1/sessions_pb.js";
import { tempFolder } from "../support/folders.js";
import { FAILED_CONNECTION, inBrowser, press, reaches, says, type, WINDOW } from "./browser.js";
import { sees } from "./pixels.js";
import { startProxy } from "./proxy.js";
import { create, createHockey, infoOf, playersOf, STILL } from "./scenes.js";

function linkOn(page: Page): Promise<string> {
  return page.getByRole("textbox", { name: "Link" }).inputValue();
}

inBrowser("tokens and origins", (test) => {
  test("no token and a forged one are refused, and a good one can be pasted", async (rig) => {
    const server = await rig.serve({ secret: true });
    await create(server, "still", STILL);
    const link = `${server.url}?session=still`;
    const page = await rig.open(server.url);
    await says(page, "Token needed");
    await page.goto(link);
    await reaches(page, "Token needed");

    const token = await server.token("viewer", "still");
    const [header, , signature] = token.split(".");
    const adminsClaims = (await server.token("admin")).split(".")[1];
    await page.goto(`${link}#token=${header}.${adminsClaims}.${signature}`);
    await reaches(page, "Token refused");
    await says(page, "The token is not signed with HS256 and this server's secret.");
    await type(page, "Token", token.slice(0, 60));
    await says(page, "That is not a whole token");
    await type(page, "Token", await server.token("viewer", "another"));
    await says(page, /The token is for .another., not for .still./);
    await type(page, "Token", ` ${link}#token=${token} `);
    await reaches(page, "Live");
  });

  // In a user namespace that maps nobody, the server takes even this user for a stranger.
  if (spawnSync("unshare", ["--user", "true"]).status === 0) {
    test("a user who is not admitted is told why, and not asked for a token", async (rig) => {
      const server = await rig.serve({ launcher: ["unshare", "--user"] });
      await says(await rig.open(server.url), /cannot tell which user of its machine is calling/);
    });
  }

  test("a link's token moves from the address bar to the tab, and is in no request or log", async (rig) => {
    const server = await rig.serve({ secret: true, flags: ["--log-level", "debug"] });
    await createHockey(server);
    const token = await server.token("player", "hockey", "--name", "Ada");
    const page = await rig.open(`${server.url}#token=${token}`);
    await page.getByRole("link", { name: /hockey/ }).waitFor();
    assert.equal(page.url(), server.url);
    await page.getByRole("link", { name: /hockey/ }).click();
    await press(page, "Take a seat");
    await press(page, "Take any seat");
    await says(page, "you · red");
    assert.deepEqual(await playersOf(server, "hockey"), ["red: Ada"]);
    assert.deepEqual(
      [...rig.requests, server.log].filter((text) => text.includes(token)),
      [],
    );
  });

  test("another site's page can frame the viewer only with the server's key", async (rig) => {
    const server = await rig.serve();
    await create(server, "still", STILL);
    const { frameKey } = await server.connect().call(Sessions.method.getViewerPage, { session: "still" });
    const link = `${server.url}?session=still`;
    const frames = [`${link}&frame=${frameKey}`, link, `${link}&frame=${"a".repeat(frameKey.length)}`];
    const site = createServer((_, response) => {
      response.setHeader("Content-Type", "text/html");
      response.end(
        frames.map((address) => `<iframe src="${address}" width="600" height="400"></iframe>`).join(""),
      );
    }).listen(0, "127.0.0.1");
    await once(site, "listening");
    rig.atEnd(() => site.close());
    rig.tolerated = /frame-ancestors 'none'/;
    rig.otherHosts.push(new URL(server.url).host);
    const page = await rig.open(`http://localhost:${(site.address() as AddressInfo).port}/`);
    const state = (index: number) =>
      page.frameLocator("iframe").nth(index).getByRole("status", { name: "State" });
    await state(0).getByText("Live", { exact: true }).waitFor();
    assert.deepEqual(
      page
        .frames()
        .filter((frame) => frame.url().startsWith(server.url))
        .map((frame) => frame.url()),
      [frames[0]],
    );
  });

  test("a watcher is offered nothing that the token does not allow", async (rig) => {
    const server = await rig.serve({ secret: true });
    await createHockey(server);
    const page = await rig.open(`${server.url}?session=hockey#token=${await server.token("viewer")}`);
    await reaches(page, "Waiting");
    const buttons = await page
      .getByRole("button")
      .evaluateAll((all) => all.map((button) => button.ariaLabel));
    assert.deepEqual(buttons.sort(), ["Opening view", "Panel", "Share"]);
    await page.keyboard.press("Space");
    await page.keyboard.press("h");
    await says(page, "takes a player’s token");
    await page.getByText("Parameters").click();
    await says(page, "Only an admin’s token can change these");
    assert.ok(await page.getByRole("textbox", { name: "Gravity y" }).isDisabled());
    assert.equal(await page.getByText("That did not work").count(), 0);
    assert.ok(!(await infoOf(server, "hockey")).info.paused);
  });

  test("Share leaves an admin's token out unless asked, and says what each link allows", async (rig) => {
    const server = await rig.serve({ secret: true });
    await create(server, "still", STILL, "--paused");
    const [link, admin, viewer] = [
      `${server.url}?session=still`,
      await server.token("admin"),
      await server.token("viewer", "still"),
    ];
    const page = await rig.open(`${link}#token=${admin}`);
    await press(page, "Share");
    await says(page, "This link allows nothing by itself");
    assert.equal(await linkOn(page), link);
    await page.getByRole("radio", { name: "My token" }).check();
    await says(page, /This is an admin’s token.* delete every session on this server/);
    assert.equal(await linkOn(page), `${link}#token=${admin}`);

    await page.getByRole("radio", { name: "Another token" }).check();
    assert.equal(await linkOn(page), "");
    const theirs = page.getByRole("textbox", { name: "Their token" });
    await theirs.fill(viewer);
    await says(page, "Anyone with this link can watch the session “still”, until");
    await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }) && null);
    await press(page, "Copy");
    await theirs.fill("");
    await theirs.press("Control+v");
    assert.equal(await theirs.inputValue(), `${link}#token=${viewer}`);
  });

  test("Share warns that a server without a secret admits everyone, whatever the token", async (rig) => {
    const [open, other] = [await rig.serve(), await rig.serve({ secret: true })];
    const page = await rig.open(`${open.url}#token=${await other.token("viewer")}`);
    await press(page, "Share");
    await says(page, "This server has no secret");
    assert.equal(await linkOn(page), open.url);
  });

  test("a page from a foreign origin is refused until --allow-origin names it", async (rig) => {
    let address = "";
    const origin = await startProxy(rig, () => address);
    const [strict, lenient] = [await rig.serve(), await rig.serve({ flags: ["--allow-origin", origin] })];
    for (const server of [strict, lenient]) await create(server, "still", STILL);
    rig.tolerated = FAILED_CONNECTION;
    address = strict.http;
    const page = await rig.open(`${origin}/carom/?session=still`);
    await reaches(page, "Refused");
    await says(page, `--allow-origin ${origin}`);
    assert.ok(!(await infoOf(strict, "still")).info.viewer_count);

    address = lenient.http;
    await reaches(page, "Live");
    await page.getByRole("link", { name: "All sessions" }).click();
    await page.getByRole("link", { name: /still/ }).waitFor();
    assert.equal(page.url(), `${origin}/carom/`);
  });

  test("over TLS the socket is secure too", async (rig) => {
    const [certificate, key] = ["certificate.pem", "key.pem"].map((name) => join(tempFolder(), name));
    const selfSigned =
      "req -x509 -noenc -newkey rsa:2048 -subj /CN=carom -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...selfSigned.split(" "), "-keyout", key, "-out", certificate], {
      stdio: "ignore",
    });
    const server = await rig.serve({ secret: true, flags: ["--tls-cert", certificate, "--tls-key", key] });
    await create(server, "still", STILL, "--tls-ca", certificate);
    const link = `https://${server.http}/?session=still#token=${await server.token("viewer")}`;
    const page = await rig.open(link, { ...WINDOW, ignoreHTTPSErrors: true });
    await reaches(page, "Live");
    await sees(page, "blue");
    assert.ok(rig.requests.includes(`wss://${server.http}/socket`));
  });
});
