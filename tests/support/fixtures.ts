import { fileURLToPath } from "node:url";

export const projectPath = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const fixture = (name) => projectPath(`tests/fixtures/${name}`);

export const jsonLines = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
export const vectors = (name) => jsonLines(Deno.readTextFileSync(fixture(`vectors/${name}.jsonl`)));

export const hex = (text) => Uint8Array.fromHex(text);
export const utf8 = (text) => new TextEncoder().encode(text);
export const textOf = (bytes) => new TextDecoder().decode(bytes);
