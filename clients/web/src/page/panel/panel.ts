// The panel beside the scene.
import type { Follower, Setting } from "../../lib/index.js";
import type { View } from "../../view/index.js";
import type { Server } from "../access/server.js";
import type { Commands } from "../controls/commands.js";
import { type ScoreCard, cardsOf, type Game } from "../game/score.js";
import { namePlate, withColor } from "../game/scoreboard.js";
import { element, memoizedRender, setText } from "../widgets/dom.js";
import { KeyValueTable, section } from "./fields.js";
import { helpSection } from "./help-section.js";
import { ParametersSection } from "./parameters-section.js";
import { SpawnSection } from "./spawn-section.js";
import { StatsSection } from "./stats-section.js";
import { ViewSection } from "./view-section.js";

function drawSeat(card: ScoreCard): HTMLElement {
  return withColor(
    element("li", { class: "seat" }, namePlate(card), element("strong", {}, card.score)),
    card.color,
  );
}

export class Panel {
  readonly root = element("aside", { class: "panel", id: "panel", "aria-label": "Panel", hidden: "" });
  readonly #seats = element("ul");
  readonly #showSeats = memoizedRender(this.#seats, (cards: ScoreCard[]) => cards.map(drawSeat));
  readonly #whyNotPlay = element("p", { class: "hint" });
  readonly #game = section("Game", true, this.#seats, this.#whyNotPlay);
  readonly #texts = new KeyValueTable();
  readonly #about = section("Labels and metadata", false, this.#texts.root);
  readonly #stats = new StatsSection();
  readonly #parameters: ParametersSection;
  readonly #spawn: SpawnSection;
  readonly #viewSection: ViewSection;

  constructor(
    private readonly server: Server,
    commands: Commands,
    private readonly view: View,
    touch: boolean,
  ) {
    this.#parameters = new ParametersSection(commands);
    this.#spawn = new SpawnSection((change) => (view.spawnSettings = { ...view.spawnSettings, ...change }));
    this.#viewSection = new ViewSection((change) => view.setRenderSettings(change));
    const help = helpSection(touch, !server.denialReason("admin"));
    this.root.append(
      this.#game,
      this.#parameters.root,
      this.#spawn.root,
      this.#viewSection.root,
      this.#stats.root,
      this.#about,
      help,
    );
  }

  get spawnsOnClick(): boolean {
    return this.#spawn.isOn;
  }

  /** In a game, marks and counts only distract from the score, and a stray click would add a second puck. */
  applySceneDefaults(setting: Setting): void {
    const isGame = setting.seats.length > 0;
    this.#viewSection.openScene(setting);
    this.#spawn.isOn = !isGame;
    this.#parameters.root.open = this.#spawn.root.open = !isGame;
  }

  show(game: Game, follower: Follower, labels: Record<string, string>): void {
    const cards = cardsOf(game);
    this.#game.hidden = cards.length === 0;
    this.#showSeats(cards);
    const mayNotPlay = game.setting.seats.length > 0 && this.server.denialReason("player");
    setText(
      this.#whyNotPlay,
      mayNotPlay ? "Taking a seat takes a player’s token. Yours is only to watch." : "",
    );

    const mayCommand = !this.server.denialReason("admin");
    const open = mayCommand && follower.state === "live" && !game.info.stalled;
    this.#parameters.show(
      game,
      open,
      mayCommand ? "" : "Only an admin’s token can change these, or spawn balls.",
    );
    this.#spawn.root.hidden = !mayCommand || game.ownSeat !== undefined;
    this.#spawn.show(this.view.spawnSettings);
    this.#stats.show(follower, this.view.framesDrawn);

    const texts = [labels, game.metadata].flatMap((entries) => Object.entries(entries).sort());
    this.#about.hidden = texts.length === 0;
    this.#texts.show(texts);
  }
}
