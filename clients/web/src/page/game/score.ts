// What the scoreboard says about a game. Names and titles come from users, and must stay text.
import type { Seat } from "../../gen/carom/v1/scene_pb.js";
import type { Event, Member, SessionInfo, Setting, Standing } from "../../gen/carom/v1/state_pb.js";
import { Event_Type } from "../../gen/carom/v1/state_pb.js";

const PALETTE = ["#4cc9f0", "#ff6b6b", "#ffd166", "#06d6a0", "#b892ff", "#ff9f43", "#f78fd0", "#b5e048"];

export interface Game {
  readonly info: SessionInfo;
  readonly setting: Setting;
  readonly standing: Standing;
  readonly players: readonly Member[];
  readonly metadata: Readonly<Record<string, string>>;
  /** Undefined for someone who only watches. */
  readonly ownSeat: string | undefined;
}

/** A seat with the counter of the same name, or either one alone. */
export interface ScoreCard {
  readonly name: string;
  readonly remark: string;
  readonly color: string;
  readonly score: string;
  /** The seat is free, or its player is away. */
  readonly absent: boolean;
  /** The card is of a seat that nobody plays, while others do. */
  readonly idle: boolean;
  readonly own: boolean;
}

export interface Headline {
  readonly text: string;
  readonly sublines: string[];
  /** The winning seat's colour. */
  readonly color?: string;
}

export function nameOf(member: Member): string {
  return member.name || `${member.seat === "" ? "Spectator" : "Player"} ${member.id}`;
}

export function holderOf(seat: string, game: Game): Member | undefined {
  return game.players.find((player) => player.seat === seat);
}

/** Who plays a seat: its holder, or else the stand-in that a script has named. Empty for nobody. */
function playerIn(seat: string, game: Game): string {
  const holder = holderOf(seat, game);
  return holder ? nameOf(holder) : (game.standing.seats.find(({ name }) => name === seat)?.standIn ?? "");
}

function seatCard(seat: Seat, fallbackColor: string, game: Game): ScoreCard {
  const holder = holderOf(seat.name, game);
  const counter = game.standing.counters.find(({ name }) => name === seat.name);
  const piece = game.setting.colliders.find(({ collider }) => collider?.name === seat.colliders[0]?.name);
  // The word goes first, so that a long name of a seat cannot push it out of sight.
  const word = seat.name === game.ownSeat ? "you · " : holder?.connected === false ? "away · " : "";
  const player = playerIn(seat.name, game);
  const isPlayOn = !game.info.waiting && game.setting.seats.some(({ name }) => playerIn(name, game));
  return {
    name: player || "Free seat",
    remark: word + seat.name,
    color: counter?.color || piece?.collider?.color || fallbackColor,
    score: counter?.value.toString() ?? "",
    absent: holder ? !holder.connected : player === "",
    idle: isPlayOn && player === "",
    own: seat.name === game.ownSeat,
  };
}

/** The seats' cards come first, in the order of the seats. */
export function cardsOf(game: Game): ScoreCard[] {
  const { seats } = game.setting;
  const colorAt = (index: number) => PALETTE[index % PALETTE.length];
  const others = game.standing.counters.filter(({ name }) => !seats.some((seat) => seat.name === name));
  return [
    ...seats.map((seat, i) => seatCard(seat, colorAt(i), game)),
    ...others.map(({ name, color, value }, i) => ({
      name,
      remark: "",
      color: color || colorAt(seats.length + i),
      score: value.toString(),
      absent: false,
      idle: false,
      own: false,
    })),
  ];
}

function resultText(game: Game): string {
  const { winner } = game.standing;
  if (winner === "") return "The round is over";
  if (winner === game.ownSeat) return "You win";
  return `${playerIn(winner, game) || winner} wins`;
}

// Isolated, so that a name written from right to left leaves the rest of the sentence alone.
const inSentence = (member: Member) => `\u2068${nameOf(member)}\u2069`;

function namesOf(members: Member[]): string {
  return `${members.map(inSentence).join(", ")} ${members.length === 1 ? "is" : "are"}`;
}

/** Who has agreed to start or to play again, and who is away. */
function presenceLines({ players, ownSeat }: Game): string[] {
  const ready = players.filter((player) => player.ready);
  const away = players.filter((player) => !player.connected && player.seat !== ownSeat);
  const isReady = ready.some(({ seat }) => seat === ownSeat);
  return [
    ...(isReady
      ? ["You are ready. Waiting for the others"]
      : ready.length > 0
        ? [`${namesOf(ready)} ready`]
        : []),
    ...(away.length > 0 ? [`${namesOf(away)} away, and may come back`] : []),
  ];
}

function nextRoundLines({ info, standing: { restartAt } }: Game): string[] {
  if (info.waiting) return ["Waiting for players"];
  if (restartAt === undefined || info.paused) return [];
  const ticks = Math.max(Number(restartAt - info.tick), 0);
  return [`Next round in ${Math.ceil(ticks / (info.tickRate * info.timeScale))}`];
}

/** The banner across the scene, while the game waits for players and once a round is over. */
export function headlineOf(game: Game): Headline | undefined {
  const { info, setting, standing } = game;
  if (standing.over) {
    const seat = setting.seats.findIndex(({ name }) => name === standing.winner);
    const sublines = [...nextRoundLines(game), ...presenceLines(game)];
    return { text: resultText(game), sublines, color: cardsOf(game)[seat]?.color };
  }
  if (info.paused) return game.ownSeat === undefined ? undefined : { text: "Paused", sublines: [] };
  if (!info.waiting) return undefined;
  const here = game.players.filter((player) => player.connected).length;
  const wanted = info.playersNeeded > 0 ? here + info.playersNeeded : setting.seats.length;
  return { text: "Waiting for players", sublines: [`${here} of ${wanted} here`, ...presenceLines(game)] };
}

/** Such as "Ann took the seat red". Undefined for an event that is about no member. */
export function describePresence({ type, member }: Event): string | undefined {
  if (member === undefined) return undefined;
  const who = inSentence(member);
  switch (type) {
    case Event_Type.JOINED:
      return member.seat === "" ? `${who} is watching` : `${who} took the seat ${member.seat}`;
    case Event_Type.DROPPED:
      return `${who} is away`;
    case Event_Type.RETURNED:
      return `${who} is back`;
    default:
      return `${who} left`;
  }
}
