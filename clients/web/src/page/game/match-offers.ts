// What to do next, wherever a match waits, has ended or has gone.
import type { Server } from "../access/server.js";
import { LinkField, openShare } from "../access/share.js";
import { sessionLink } from "../browser/address.js";
import { reasonOf } from "../text/errors.js";
import { button, element, memoizedRender } from "../widgets/dom.js";
import type { Toasts } from "../widgets/toasts.js";
import { gameOf, type Matchmaker } from "./matchmaker.js";
import { storedName } from "./name-field.js";
import { type Game, holderOf } from "./score.js";
import type { SeatState } from "./seat-state.js";

type Offer = "invite" | "join" | "start" | "again" | "another";

export class MatchOffers {
  readonly root = element("div", { class: "offers" });
  readonly #showOffers = memoizedRender(this.root, (offers: Offer[]) =>
    offers.flatMap((offer) => this.#draw(offer) ?? []),
  );
  // The page has seen the match run, so if it waits, someone has gone.
  #hasRun = false;
  #hasInvited = false;

  constructor(
    private readonly server: Server,
    private readonly seatState: SeatState,
    private readonly matchmaker: Matchmaker,
    private readonly toasts: Toasts,
    private readonly onJoin: () => void,
  ) {}

  show(game: Game): void {
    const { info, standing, players, ownSeat } = game;
    this.#hasRun ||= info.tick > 0n;
    const self = ownSeat === undefined ? undefined : holderOf(ownSeat, game);
    const isFresh = !this.#hasRun && self !== undefined && players.every(({ connected }) => connected);
    const offers: Offer[] = [];
    const hasRoom = players.length < game.setting.seats.length && !info.locked;
    if (self && info.unlisted && hasRoom) {
      if (info.waiting) offers.push("invite");
      else if (!this.#hasInvited)
        this.toasts.show("This match is private. Share has the link for your friends.");
      this.#hasInvited = true;
    }
    const mayJoin = !self && hasRoom && info.waiting && !this.server.denialReason("player");
    if (mayJoin) offers.push("join");
    if (self && info.takesReady && !self.ready) offers.push(standing.over ? "again" : "start");
    // A match that has been stopped has this offer in its notice.
    const isStuck = info.paused ? info.stopReason === "" : info.waiting && !isFresh && !mayJoin;
    if (standing.over || isStuck) offers.push("another");
    this.#showOffers(offers);
  }

  /** The way from this match to the game's others, as far as the token allows one. */
  anotherMatch(attributes: Record<string, string> = {}): HTMLElement | undefined {
    const { matchmaker, seatState } = this;
    if (gameOf(seatState.session) === undefined || !matchmaker.maySeeGame) return undefined;
    const link = { class: "button", href: sessionLink(matchmaker.game) };
    if (!matchmaker.mayPlay) return element("a", link, "Watch another match");
    return this.#action(attributes, "Find another match", async () => {
      const name = seatState.player?.ticket.member?.name ?? storedName.get() ?? "";
      await seatState.leave();
      await matchmaker.find(name);
    });
  }

  #draw(offer: Offer): HTMLElement | undefined {
    if (offer === "another") return this.anotherMatch();
    if (offer === "invite") return this.#invitation();
    if (offer === "join") return button({ class: "primary" }, this.onJoin, "Play here");
    const label = offer === "start" ? "Start now" : "Play again";
    return this.#action({ class: "primary" }, label, () => this.seatState.ready());
  }

  #invitation(): HTMLElement {
    const { server, seatState } = this;
    const link = new LinkField();
    link.show(seatState.session, "");
    const invitation = element("div", { class: "stack" }, "Send this link to your friends", link.root);
    if (server.token !== undefined)
      invitation.append(
        element("p", { class: "hint" }, "They need a token too."),
        button({}, () => void openShare(server, seatState.session), "Add a token to it"),
      );
    return invitation;
  }

  #action(attributes: Record<string, string>, label: string, act: () => Promise<void>): HTMLElement {
    const onClick = () => {
      made.disabled = true;
      this.toasts.clearError();
      void act()
        .catch((error: unknown) => this.toasts.showError(reasonOf(error)))
        .finally(() => (made.disabled = false));
    };
    const made = button(attributes, onClick, label);
    return made;
  }
}
