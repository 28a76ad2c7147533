// The page of one session. Whatever happens, `render` brings all of it up to date with the stream.
import { Code, type Event, Sessions, type Spawn } from "../lib/index.js";
import { View } from "../view/index.js";
import { ExpiryWarning } from "./access/expiry-warning.js";
import type { Server } from "./access/server.js";
import { shareButton } from "./access/share.js";
import { bindKeys } from "./browser/keys.js";
import { Commands } from "./controls/commands.js";
import { Dock, toolButton } from "./controls/dock.js";
import { SessionImporter } from "./controls/session-importer.js";
import { GameLobby } from "./game/game-lobby.js";
import { JoinDialog } from "./game/join-dialog.js";
import { MatchOffers } from "./game/match-offers.js";
import { gameOf, Matchmaker } from "./game/matchmaker.js";
import { cardsOf, describePresence, type Game, headlineOf } from "./game/score.js";
import { Scoreboard } from "./game/scoreboard.js";
import { SeatControls } from "./game/seat-controls.js";
import { SeatState } from "./game/seat-state.js";
import { StandingDisplay } from "./game/standing-display.js";
import { Tickets } from "./game/tickets.js";
import { makeHud } from "./hud.js";
import { Notice, showStatus } from "./notice.js";
import { Panel } from "./panel/panel.js";
import { roundTripOf } from "./panel/stats-section.js";
import { SceneSounds } from "./sound/scene-sounds.js";
import { reasonOf } from "./text/errors.js";
import {
  type PageStatus,
  statusOf,
  CONNECTING,
  LOADING,
  MATCH_GONE,
  missing,
  NO_ROOM,
  seatLost,
} from "./text/status.js";
import { button, element, setText } from "./widgets/dom.js";
import { Toasts } from "./widgets/toasts.js";

const RENDER_MILLISECONDS = 250; // For the figures. All else is shown as it changes.
const OVERDUE_MILLISECONDS = 3000; // For the first frame after taking or leaving a seat.
const ROOM_FOR_PANEL = "(min-width: 64rem) and (min-height: 32rem) and (orientation: landscape)";

export class SessionPage {
  readonly root = element("div", { class: "session" });
  readonly #touch = matchMedia("(pointer: coarse)").matches;
  readonly #toasts = new Toasts();
  readonly #scoreboard = new Scoreboard();
  readonly #standing = new StandingDisplay();
  readonly #notice = new Notice({
    join: () => this.#afterLosingSeat(),
    seat: () => this.#joinButton("Take a seat"),
    match: () => this.#offers.anotherMatch({ class: "primary" }),
  });
  readonly #status = element("span", { class: "status", role: "status", "aria-label": "State" });
  readonly #roundTrip = element("p", { class: "round-trip", hidden: "" });
  readonly #panelButton = toolButton("sliders", "Panel", "H", () => this.#togglePanel());
  readonly #tools = element("div", { class: "plate tools" });
  readonly #view: View;
  readonly #seatState: SeatState;
  readonly #commands: Commands;
  readonly #panel: Panel;
  readonly #dock: Dock;
  readonly #join: JoinDialog;
  readonly #lobby: GameLobby;
  readonly #offers: MatchOffers;
  readonly #controls: SeatControls;
  readonly #expiry: ExpiryWarning;
  readonly #importButton: HTMLElement;
  readonly #sounds: SceneSounds;

  /** The last state seen, which stays on the page while the stream is down. */
  #game: Game | undefined;
  #labels: Record<string, string> = {};
  #viewError: string | undefined;
  #wantsPanel = matchMedia(ROOM_FOR_PANEL).matches;
  #isNewScene = true;
  #hasAsked = false;
  #sourceChangedAt = 0;

  constructor(
    private readonly server: Server,
    private readonly session: string,
  ) {
    document.title = `${session} · Carom`;
    const canvas = element("canvas", { role: "img", "aria-label": `The scene of ${session}` });
    const scene = element("div", { class: "scene" }, canvas);
    this.#sounds = new SceneSounds(server.connection, (problem) => this.#toasts.show(problem));
    this.#view = new View(canvas, {
      onReady: () => {
        this.#sounds.onPictureReady();
        this.#render();
      },
      onSpawn: (spawn) => this.#spawn(spawn),
      onError: (message) => (this.#viewError = message),
      onArtProblem: (message) => this.#toasts.showError(message, "Some art cannot be shown"),
    });
    const tickets = new Tickets(server);
    const matchmaker = new Matchmaker(server, tickets, session);
    this.#seatState = new SeatState(server.connection, session, tickets, {
      onSource: () => this.#onSourceChange(),
      onChange: () => this.#render(),
      onEvent: (event) => this.#announce(event),
      onFailedBatch: ({ tick, message }) =>
        this.#toasts.showError(reasonOf(message), `The batch for tick ${tick} was not applied`),
      onInputRejected: (reason) => this.#toasts.show(reason),
      onMoved: (ticket) => matchmaker.enter(ticket),
    });
    this.#commands = new Commands(server.connection, session, this.#toasts);
    this.#panel = new Panel(server, this.#commands, this.#view, this.#touch);
    this.#lobby = new GameLobby(server, matchmaker);
    this.#offers = new MatchOffers(server, this.#seatState, matchmaker, this.#toasts, () =>
      this.#join.open(),
    );
    this.#join = new JoinDialog(this.#seatState, server.claims, this.#offers.anotherMatch());
    this.#controls = new SeatControls(this.#view, this.#touch);
    this.#expiry = new ExpiryWarning(server);
    const importer = new SessionImporter(server, this.#toasts);
    this.#importButton = importer.button({
      class: "bare",
      "aria-label": "New session",
      title: "New session from files",
    });
    this.#dock = this.#makeControls();
    this.root.append(
      element("main", { class: "contents" }, scene, this.#makeHud(matchmaker)),
      this.#panel.root,
    );

    this.#onSourceChange();
    setInterval(() => this.#render(), RENDER_MILLISECONDS);
    document.addEventListener("visibilitychange", () => this.#render());
    // A page that Back or Forward brings out of the browser's cache has missed what became of its seat.
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    addEventListener("pagehide", () => this.#seatState.source.close());
  }

  #makeControls(): Dock {
    const clock = {
      togglePause: () => this.#commands.setPaused(!this.#game?.info.paused),
      step: () => this.#commands.step(),
      reset: () => this.#commands.reset(),
    };
    const ifAllowed = (act: () => void) => () => {
      if (this.#givesCommands()) act();
    };
    bindKeys({
      " ": ifAllowed(clock.togglePause),
      s: ifAllowed(clock.step),
      r: ifAllowed(clock.reset),
      f: () => this.#view.resetCamera(),
      h: () => this.#togglePanel(),
    });
    return new Dock({
      ...clock,
      resetCamera: () => this.#view.resetCamera(),
      play: () => this.#join.open(),
      leave: () => this.#leave(),
    });
  }

  #makeHud(matchmaker: Matchmaker): HTMLElement {
    this.#panelButton.setAttribute("aria-controls", this.#panel.root.id);
    this.#tools.append(
      this.#importButton,
      shareButton(this.server, this.session),
      this.#sounds.button,
      this.#panelButton,
    );

    this.#scoreboard.headline.append(this.#standing.finalCard, this.#offers.root);
    const over = [this.#expiry.root, this.#notice.root, this.#scoreboard.headline, this.#standing.card];
    const parts = {
      status: this.#status,
      above: [this.#standing.line],
      over: [...over, this.#toasts.root],
      below: [this.#controls.root],
      plates: [this.#scoreboard.root, this.#lobby.root, this.#dock.root, this.#tools, this.#roundTrip],
    };
    const game = matchmaker.maySeeGame ? gameOf(this.session) : undefined;
    return makeHud(this.session, game, parts, (insets) => this.#view.setInsets(insets));
  }

  #joinButton(label: string): HTMLElement | undefined {
    return this.server.denialReason("player")
      ? undefined
      : button({ class: "primary" }, () => this.#join.open(), label);
  }

  #afterLosingSeat(): HTMLElement {
    const watch = () => {
      this.#seatState.lostBecause = undefined;
      this.#render();
    };
    return element(
      "div",
      { class: "row" },
      this.#joinButton("Join again") ?? "",
      button({}, watch, "Just watch"),
    );
  }

  #leave(): void {
    if (this.#seatState.follower.state !== "live")
      this.#toasts.show("You have left. The server frees your seat as soon as it is back.");
    void this.#seatState.leave();
  }

  #togglePanel(): void {
    this.#wantsPanel = !this.#wantsPanel;
    this.#render();
  }

  // A seated player gives commands only through the panel, so that no stray key upsets the match.
  #givesCommands(): boolean {
    const { player, follower } = this.#seatState;
    const isLive = follower.state === "live" && !follower.info.isGame;
    return player === undefined && isLive && !this.server.denialReason("admin");
  }

  #spawn(spawn: Spawn): void {
    if (this.#panel.spawnsOnClick && this.#givesCommands()) this.#commands.spawn(spawn);
  }

  #announce(event: Event): void {
    const news = describePresence(event);
    if (news !== undefined && event.member?.id !== this.#seatState.player?.ticket.member?.id)
      this.#toasts.show(news);
  }

  #onSourceChange(): void {
    const { source, player } = this.#seatState;
    this.#view.show(source, this.server.connection);
    this.#sounds.listenTo(source);

    this.#sourceChangedAt = performance.now();
    if (player !== undefined) this.#wantsPanel = false;
    else this.#game &&= { ...this.#game, ownSeat: undefined };
    this.#render();
  }

  #readStream(): void {
    const { follower, player } = this.#seatState;
    if (follower.error?.code === Code.NotFound) this.#isNewScene = true;
    if (this.#hasNoRoom()) this.#askWithoutStream();
    if (follower.state !== "live") return;
    if (this.#isNewScene) this.#openScene();
    const { info, setting, standing, roster, metadata } = follower;
    const ownSeat = player?.ticket.member?.seat;
    this.#game = { info, setting, standing, players: roster.players, metadata: metadata.entries, ownSeat };
  }

  #openScene(): void {
    const { source, follower } = this.#seatState;
    const { connection } = this.server;
    this.#isNewScene = false;
    if (this.#game !== undefined) {
      // A new session has taken the name, so drop the old one's scene.
      this.#view.show(undefined, connection);
      this.#view.show(source, connection);
    }
    this.#panel.applySceneDefaults(follower.setting);
    // Frames leave the labels out. If this call fails, the stream says why.
    connection.call(Sessions.method.getSession, { session: this.session }).then(
      ({ info }) => (this.#labels = info?.labels ?? {}),
      () => (this.#labels = {}),
    );
  }

  #hasNoRoom(): boolean {
    const { finished, error } = this.#seatState.follower;
    return finished && error?.code === Code.ResourceExhausted && error.message.includes("spectators");
  }

  // A scene may allow no spectators, and its seats must still be within reach.
  #askWithoutStream(): void {
    if (this.#hasAsked) return;
    this.#hasAsked = true;
    this.server.connection.call(Sessions.method.getSession, { session: this.session }).then(
      ({ info, setting, standing, metadata, members }) => {
        const players = members.filter(({ seat }) => seat !== "");
        if (info && setting && standing)
          this.#game = { info, setting, standing, players, metadata, ownSeat: undefined };
      },
      () => {},
    );
  }

  #pageStatus(): PageStatus {
    const { follower, lostBecause, heldUntil } = this.#seatState;
    const wasSeen = this.#game !== undefined;
    if (follower.error?.code === Code.NotFound)
      return gameOf(this.session) === undefined ? missing(this.session, wasSeen) : MATCH_GONE;
    if (this.#hasNoRoom()) return this.#game?.info.isGame ? statusOf(this.#game.info) : NO_ROOM;
    if (follower.error !== undefined) return this.server.explain(follower.error, wasSeen, heldUntil);
    const isOverdue =
      follower.figures.frames === 0 && performance.now() > this.#sourceChangedAt + OVERDUE_MILLISECONDS;
    if (this.#game === undefined || isOverdue) return CONNECTING;
    if (lostBecause !== undefined) return seatLost(lostBecause);
    if (this.#viewError) return { title: "Incomplete", tone: "bad", detail: reasonOf(this.#viewError) };
    return this.#view.ready ? statusOf(this.#game.info) : LOADING;
  }

  #render(): void {
    this.#readStream();
    if (document.hidden) return;
    const { follower, player } = this.#seatState;
    const pageStatus = this.#pageStatus();
    const isOver = follower.finished || follower.error?.code === Code.NotFound;
    const seen = isOver && !this.#hasNoRoom() ? undefined : this.#game;
    // A game's template is never played in, so its page shows the lobby and none of a session's controls.
    const template = seen?.info.isGame ? seen : undefined;
    const game = isOver || template ? undefined : seen;
    showStatus(this.#status, pageStatus);
    this.#notice.show(pageStatus, game === undefined || pageStatus === LOADING);
    this.#expiry.show(follower.state === "live", player?.ticket.grace);
    this.#lobby.show(template && (template.metadata.title || this.session));
    this.#standing.show(game);
    this.#controls.show(game && player);
    if (seen) this.#join.show(seen);
    this.root.classList.toggle("stale", follower.error !== undefined);
    this.#tools.hidden = (game ?? template) === undefined;
    this.#importButton.hidden = game === undefined || this.server.denialReason("admin") !== undefined;
    this.#panelButton.hidden = this.#dock.root.hidden = game === undefined;
    this.#panel.root.hidden = game === undefined || !this.#wantsPanel;
    this.#panelButton.setAttribute("aria-expanded", String(this.#wantsPanel));
    const roundTrip = player && roundTripOf(follower);
    this.#roundTrip.hidden = roundTrip === undefined;
    setText(this.#roundTrip, `Round trip ${roundTrip}${this.#view?.isPredicting ? ", predicting" : ""}`);
    if (game === undefined) return this.#scoreboard.show("", [], undefined);

    this.#scoreboard.show(game.metadata.title ?? "", cardsOf(game), headlineOf(game));
    this.#offers.show(game);
    this.#dock.show({
      hasClock: !this.server.denialReason("admin") && (player === undefined || this.#wantsPanel),
      paused: game.info.paused,
      takesCommands: follower.state === "live" && !game.info.stalled,
      mayPlay: game.setting.seats.length > 0 && !this.server.denialReason("player"),
      seated: player !== undefined,
    });
    if (this.#wantsPanel) this.#panel.show(game, follower, this.#labels);
  }
}
