/** A terminal log's line, apart from what the terminal put in front of it. */
export interface LogLine {
  readonly hasPrefix: boolean;
  readonly direction: "received" | "sent" | undefined;
  readonly rest: string;
}

const DATE = String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?T?|\d\d?[/.]\d\d?[/.]\d{4}`;
const TIME = String.raw`\d\d?:\d\d:\d\d(?:[.,]\d+|:\d{3})?Z?(?:\s?[AP]M)?|\d+\.\d+s?`;
const WORDS = "rxd?|txd?|recv|receiv(?:ed?|ing)|send|sent|sending|read|write|in|out|hex";
/** Stamps, bracketed notes, direction words, labels such as `COM3:`, and marks of any script. */
const PREFIX = new RegExp(
  String
    .raw`^(?:\s*(?:(?:${DATE}|${TIME})(?![\w:])|(?:${DATE}|${TIME}):(?=\s)|\[[^\]]{0,48}\](?=.)|\([^)]{0,32}\)|` +
    String
      .raw`(?:${WORDS})\b|[\w/]{0,24}[g-wyz][\w/]{0,24}:|[\da-f]{4,8}:(?=\s)|[-<>#:=|,;]|[^\0-\x7f]))*\s*`,
  "i",
);

const asRead = (...encodings: string[]) =>
  encodings.map((hex) => new TextDecoder("latin1").decode(Uint8Array.fromHex(hex))).join("|");
// 收 in UTF-8 and GBK; 发 in both, and 發 in UTF-8.
const RECEIVED = new RegExp(
  String.raw`\b(rxd?|recv|receiv\w+|read|in)\b|${asRead("e694b6", "cad5")}`,
  "i",
);
const SENT = new RegExp(
  String.raw`\b(txd?|sen[dt]|sending|write|out)\b|${asRead("e58f91", "b7a2", "e799bc")}`,
  "i",
);

export function directionOf(text: string): LogLine["direction"] {
  const received = RECEIVED.test(text);
  return received === SENT.test(text) ? undefined : received ? "received" : "sent";
}

export function splitLogLine(line: string): LogLine {
  // A list in brackets is data, not a note.
  const prefix = /^\s*\[\s*(0x)?[\da-f]{1,2}[\s,]+(0x)?[\da-f]{1,2}[\s,]/i.test(line)
    ? ""
    : PREFIX.exec(line.slice(0, 256))![0];
  return {
    hasPrefix: prefix.trim() !== "",
    direction: directionOf(prefix),
    rest: line.slice(prefix.length),
  };
}
