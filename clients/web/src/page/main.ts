// The web viewer. docs/games/web-viewer.md is its manual.
import { NoWebGlError } from "../view/index.js";
import { Server } from "./access/server.js";
import { loadToken, watchForTokens } from "./access/tab-token.js";
import { sessionInAddress } from "./browser/address.js";
import { ListPage } from "./list-page.js";
import { Notice } from "./notice.js";
import { SessionPage } from "./session-page.js";
import { messageOf } from "./text/errors.js";

try {
  const server = new Server(loadToken());
  const session = sessionInAddress();
  document.body.append(
    (session === undefined ? new ListPage(server) : new SessionPage(server, session)).root,
  );
  watchForTokens(server);
} catch (error) {
  const notice = new Notice();
  notice.show({ title: "Cannot start", tone: "bad", detail: messageOf(error), actions: ["list"] }, true);
  document.body.append(notice.root);
  if (!(error instanceof NoWebGlError)) throw error;
}
