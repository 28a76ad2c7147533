// From a scene file's bytes to js-yaml's events, with the usual causes of a failure named.
import { EVENT_ID, type Event, parseEvents, SCALAR_STYLE, YAMLException } from "js-yaml";

import { FileError, SEEMS_CUT_OFF } from "../input/errors.js";
import { checkValueCount, MAX_DOCUMENT_DEPTH } from "../input/limits.js";

const LINE_END = /\r\n?|\n/g;
const CLOSING_LINE = /^ *[\]}]/gm;
const UNINDENTED = "deficient indentation";

export interface Parsed {
  /** What the events' offsets count in. It has the file's lines. */
  readonly text: string;
  readonly events: readonly Event[];
}

/** Counts from 1. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (const end of text.matchAll(LINE_END)) {
    if (end.index >= offset) break;
    line++;
  }
  return line;
}

/** By the byte-order mark. */
export function encodingOf(bytes: Uint8Array): string {
  const mark = bytes.subarray(0, 2).join();
  return mark === "255,254" ? "utf-16le" : mark === "254,255" ? "utf-16be" : "utf-8";
}

function decode(name: string, bytes: Uint8Array): string {
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  // The decoder leaves U+FFFD where the bytes are wrong. Zeros are UTF-16 without its mark, or no text.
  const damage = text.search(/[\0\uFFFD]/);
  if (damage < 0) return text;
  throw new FileError(name, lineAt(text, damage), "has bytes that are not text: save the file as UTF-8");
}

function hint(text: string, fault: YAMLException): string {
  if (/unknown escape|hexadecimal/.test(fault.reason)) return " (in a path, write / in place of \\)";
  const lines = text.split(LINE_END, (fault.mark?.line ?? 0) + 1);
  for (const [index, line] of lines.entries()) {
    const where = `line ${index + 1}`;
    if (/^[^#]*color:\s+#/.test(line))
      return ` (put the color on ${where} in quotes: a bare # starts a comment)`;
    const code = line.replace(/(^|\s)#.*/, "");
    if (/(^|\s)\/\//.test(code)) return ` (start the comment on ${where} with #)`;
    if (code.includes("```")) return ` (remove the backticks on ${where})`;
    if (/^ *– /.test(code)) return ` (${where} has a dash: start an entry with -)`;
    if (code.includes("\u00A0")) return ` (${where} has a no-break space)`;
  }
  if (/^ *\t/.test(lines.at(-1) ?? "")) return " (indent with spaces, not tabs)";
  if (fault.reason.startsWith("unexpected end") && !/[\r\n]$/.test(text)) return SEEMS_CUT_OFF;
  if (fault.reason.includes("implicit key")) return " (write key: value, with a space after the colon)";
  if (fault.reason !== UNINDENTED) return "";
  return " (close the bracket or quote that is open, or indent this line further than its key)";
}

function parse(text: string): Parsed {
  // js-yaml takes a tab between two values in brackets for indentation. Values are cut from `text`, and so
  // keep theirs.
  const untabbed = text.replace(/\S[ \t]*\t/g, (gap) => gap.replaceAll("\t", " "));
  // The exact limit is checked later, with aliases written out. This one keeps the parser's stack short.
  return { text, events: parseEvents(untabbed, { maxDepth: 2 * MAX_DOCUMENT_DEPTH }) };
}

function hasBracketInBlockText({ text, events }: Parsed): boolean {
  return events.some(
    (event) =>
      event.type === EVENT_ID.SCALAR &&
      (event.style === SCALAR_STYLE.LITERAL_BLOCK || event.style === SCALAR_STYLE.FOLDED_BLOCK) &&
      text.slice(event.valueStart, event.valueEnd).search(CLOSING_LINE) >= 0,
  );
}

// People put a closing bracket right under its key. The command line takes that, but YAML forbids it and so
// does js-yaml. To move such brackets to the right changes nothing, unless they are in a block of text.
function parseWithLooseBrackets(text: string): Parsed {
  try {
    return parse(text);
  } catch (fault) {
    if (!(fault instanceof YAMLException) || fault.reason !== UNINDENTED) throw fault;
    const moved = parse(text.replace(CLOSING_LINE, "    $&"));
    if (hasBracketInBlockText(moved)) throw fault;
    return moved;
  }
}

/** Takes UTF-8, or UTF-16 with a byte-order mark. */
export function parseYaml(name: string, bytes: Uint8Array): Parsed {
  const text = decode(name, bytes);
  checkValueCount(text);
  try {
    return parseWithLooseBrackets(text);
  } catch (fault) {
    if (!(fault instanceof YAMLException)) throw fault;
    const problem = fault.reason.includes("maxDepth")
      ? `passes the limit of ${MAX_DOCUMENT_DEPTH} levels of nesting`
      : fault.reason.slice(0, 200) + hint(text, fault);
    throw new FileError(name, (fault.mark?.line ?? -1) + 1, problem);
  }
}
