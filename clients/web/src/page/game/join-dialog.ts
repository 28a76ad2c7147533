// The dialog in which one gives a name and takes a seat, or takes one's own back.
import type { Ticket } from "../../lib/index.js";
import type { Claims } from "../access/token.js";
import { reasonOf } from "../text/errors.js";
import { openDialog } from "../widgets/dialog.js";
import { button, element, form, memoizedRender, setText } from "../widgets/dom.js";
import { NameField } from "./name-field.js";
import { type ScoreCard, cardsOf, type Game, holderOf } from "./score.js";
import { namePlate, withColor } from "./scoreboard.js";
import type { SeatState } from "./seat-state.js";

interface SeatChoice {
  readonly seat: string;
  readonly card: ScoreCard;
  readonly free: boolean;
  /** A tab of this browser has the seat's ticket. */
  readonly own: boolean;
}

export class JoinDialog {
  readonly #name: NameField;
  readonly #seats = element("ul", { class: "stack" });
  readonly #error = element("p", { class: "error", role: "alert" });
  readonly #submit = element("button", { class: "primary" });
  readonly #fields: HTMLFieldSetElement;
  readonly #form: HTMLFormElement;
  readonly #showSeats = memoizedRender(this.#seats, (seats: SeatChoice[]) =>
    seats.map((seat) => this.#drawSeat(seat)),
  );
  #dialog: HTMLDialogElement | undefined;
  #game: Game | undefined;

  /** `wayOut` is shown while there is no seat to take. */
  constructor(
    private readonly seatState: SeatState,
    private readonly claims: Claims | undefined,
    private readonly wayOut: HTMLElement | undefined,
  ) {
    this.#name = new NameField(claims);
    const parts = [this.#name.root, this.#seats, this.#error, this.#submit, wayOut ?? ""];
    this.#fields = element("fieldset", { class: "stack" }, ...parts);
    this.#form = form({}, () => void this.#join(""), this.#fields);
  }

  open(): void {
    setText(this.#error, "");
    this.#dialog = openDialog("Take a seat", this.#form);
    if (this.#game) this.show(this.#game);
  }

  show(game: Game): void {
    this.#game = game;
    if (!this.#dialog?.open) return;
    const cards = cardsOf(game);
    const seats = game.setting.seats.map(({ name }, i) => ({
      seat: name,
      card: cards[i],
      free: !holderOf(name, game) && !game.info.locked,
      own: this.#ticketTo(name) !== undefined,
    }));
    this.#showSeats(seats);
    const isFull = !seats.some(({ free }) => free);
    // The server knows a token's subject again, on any device.
    const mayReturn = Boolean(this.claims?.sub) && game.players.some(({ connected }) => !connected);
    const whyNot = game.info.locked ? "This round has started" : "Every seat is taken";
    this.#submit.disabled = isFull && !mayReturn;
    setText(this.#submit, !isFull ? "Take any seat" : mayReturn ? "Back to your seat" : whyNot);
    if (this.wayOut) this.wayOut.hidden = !isFull;
  }

  #ticketTo(seat: string): Ticket | undefined {
    const holder = this.#game && holderOf(seat, this.#game);
    return holder && this.seatState.tickets.ofMember(this.seatState.session, holder);
  }

  #drawSeat({ seat, card, free, own }: SeatChoice): HTMLElement {
    const row = withColor(element("li", { class: "seat" }, namePlate(card)), card.color);
    const label = own ? "Take it back" : "Sit here";
    if (free || own)
      row.append(button({ "aria-label": `${label}: ${seat}` }, () => void this.#join(seat), label));
    return row;
  }

  /** With an empty `seat`, it takes the first that is free. */
  async #join(seat: string): Promise<void> {
    this.#fields.disabled = true;
    try {
      const ticket = this.#ticketTo(seat);
      if (ticket) this.seatState.sit(ticket);
      else await this.seatState.join(this.#name.take(), seat);
      this.#dialog?.close();
    } catch (error) {
      setText(this.#error, reasonOf(error));
    } finally {
      this.#fields.disabled = false;
      if (this.#dialog?.open) this.#name.input.focus();
    }
  }
}
