// Walks text word by word and line by line. It works on bytes, since a mesh file may be longer than any
// string, and PLY goes on in binary after its header.

const TAB = 9;
const LINE_FEED = 10;
const RETURN = 13;
const SPACE = 32;
const WINDOW_BYTES = 1 << 20;

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
// Gives one character for each byte, so offsets carry over.
const singleBytes = new TextDecoder("latin1");

/**
 * Lines end in LF, CRLF or CR. A UTF-8 byte-order mark is skipped at the start of any line, since files that
 * were joined end to end have several.
 */
export class Scanner {
  /** Counts from 1. Zero before the first line, and once the text is left. */
  line = 0;
  #at = 0;
  // To decode each word by itself takes several times as long as to cut it from a decoded stretch.
  #window = "";
  #windowStart = 0;

  constructor(readonly bytes: Uint8Array) {}

  get atEnd(): boolean {
    return this.#at >= this.bytes.length;
  }

  /** Whether the text lacks a line end after its last line. */
  get endsInMidLine(): boolean {
    const last = this.bytes.at(-1);
    return last !== LINE_FEED && last !== RETURN;
  }

  /** Drops what is left of this line and enters the next. False at the end of the text. */
  nextLine(): boolean {
    if (this.line > 0) this.#leaveLine();
    if (this.atEnd) return false;
    const { bytes } = this;
    if (bytes[this.#at] === 0xef && bytes[this.#at + 1] === 0xbb && bytes[this.#at + 2] === 0xbf)
      this.#at += 3;
    this.line++;
    return true;
  }

  /** The next word of this line; empty if there is none. */
  word(): string {
    const { bytes } = this;
    let start = this.#at;
    while (bytes[start] === SPACE || bytes[start] === TAB) start++;
    let end = start;
    let bits = 0;
    for (; end < bytes.length; end++) {
      const byte = bytes[end];
      if (byte === SPACE || byte === TAB || byte === LINE_FEED || byte === RETURN) break;
      bits |= byte;
    }
    this.#at = end;
    // No keyword or number is as long as the window, so the start of such a word is enough to refuse it by.
    if (end - start > WINDOW_BYTES) return `${utf8.decode(bytes.subarray(start, start + WINDOW_BYTES))}…`;
    if (bits >= 0x80) return utf8.decode(bytes.subarray(start, end));
    if (end > this.#windowStart + this.#window.length) {
      this.#windowStart = start;
      this.#window = singleBytes.decode(bytes.subarray(start, start + WINDOW_BYTES));
    }
    return this.#window.slice(start - this.#windowStart, end - this.#windowStart);
  }

  /** Empty at the end of the text. */
  wordOnAnyLine(): string {
    let word = this.line > 0 ? this.word() : "";
    while (word === "" && this.nextLine()) word = this.word();
    return word;
  }

  /** Ends the scan, and gives the bytes after this line. */
  takeFollowingBytes(): Uint8Array {
    this.#leaveLine();
    const rest = this.bytes.subarray(this.#at);
    this.#at = this.bytes.length;
    this.line = 0;
    return rest;
  }

  #leaveLine(): void {
    const { bytes } = this;
    let at = this.#at;
    while (at < bytes.length && bytes[at] !== LINE_FEED && bytes[at] !== RETURN) at++;
    if (bytes[at] === RETURN) at++;
    if (bytes[at] === LINE_FEED) at++;
    this.#at = at;
  }
}
