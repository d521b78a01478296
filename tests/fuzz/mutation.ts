import { XrError } from "../../mod.ts";
import { concat } from "../support/damage.ts";
import { textOf, utf8 } from "../support/fixtures.ts";

/** The bytes with a few changed, dropped, repeated or put in. `inPlace` keeps their count. */
export function mutated(
  bytes,
  random,
  { alphabet = Uint8Array.of(0, 1, 4, 0x7f, 0x80, 0xff), inPlace = false } = {},
) {
  bytes = bytes.slice();
  for (let edits = random.between(1, 4); edits > 0; edits--) {
    const at = random.below(bytes.length);
    const byte = random.chance(0.7) ? random.pick(alphabet) : random.below(256);
    const from = random.below(bytes.length);
    const insert = random.pick([[], [byte], bytes.subarray(from, from + random.below(24))]);
    if (inPlace || random.chance(0.4)) bytes[at] = byte;
    else bytes = concat([bytes.subarray(0, at), insert, bytes.subarray(at + random.below(6))]);
  }
  return bytes;
}

export const mutatedText = (text, random, alphabet) =>
  textOf(mutated(utf8(text), random, { alphabet: utf8(alphabet) }));

/** What `work` gives, or undefined if it refuses with an error that is meant for users. */
export function unlessRefused(work, kind = XrError) {
  try {
    return work();
  } catch (error) {
    if (error instanceof kind) return undefined;
    throw error;
  }
}
