// Asks before a session is deleted.
import { CaromError, Code, type Connection, type SessionInfo, Sessions } from "../../lib/index.js";
import { reasonOf } from "../text/errors.js";
import { countOf } from "../text/numbers.js";
import { openDialog } from "../widgets/dialog.js";
import { button, element, setText } from "../widgets/dom.js";

function consequenceOf({ name, isGame, seatsTaken }: SessionInfo): string {
  if (isGame) return `Nobody will be able to start a match of “${name}”. Those under way go on.`;
  const players = seatsTaken > 0 ? `, and has ${countOf(seatsTaken, "player")} now` : "";
  return `“${name}” ends for everyone${players}. It cannot be brought back.`;
}

export function confirmDeletion(connection: Connection, info: SessionInfo, onDeleted: () => void): void {
  const failure = element("p", { class: "error", role: "alert" });
  const remove = async () => {
    confirm.disabled = true;
    try {
      await connection.call(Sessions.method.deleteSession, { session: info.name });
    } catch (error) {
      const isGone = error instanceof CaromError && error.code === Code.NotFound;
      if (!isGone) return setText(failure, reasonOf(error));
    } finally {
      confirm.disabled = false;
    }
    dialog.close();
    onDeleted();
  };
  const confirm = button({ class: "danger" }, () => void remove(), "Delete");
  const keep = button({ autofocus: "" }, () => dialog.close(), "Keep it");
  const dialog = openDialog(
    info.isGame ? "Delete this game?" : "Delete this session?",
    element(
      "div",
      { class: "stack" },
      element("p", {}, consequenceOf(info)),
      failure,
      element("div", { class: "row" }, confirm, keep),
    ),
  );
}
