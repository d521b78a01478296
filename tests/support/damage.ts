export function concat(parts) {
  const all = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (all.set(part, at), at + part.length), 0);
  return all;
}

/** What a bad link does to one packet. */
export const DAMAGE = {
  loseBytes(packet, random) {
    const count = random.between(1, 8), at = random.below(packet.length - count + 1);
    return concat([packet.subarray(0, at), packet.subarray(at + count)]);
  },
  cutShort: (packet, random) => packet.subarray(0, random.between(1, packet.length - 1)),
  flipBit(packet, random) {
    const copy = packet.slice();
    copy[random.below(copy.length)] ^= 1 << random.below(8);
    return copy;
  },
  addJunk(packet, random) {
    const junk = random.bytes(random.between(1, 40)).map((byte) => byte < 40 ? 0x5a : byte);
    return concat([junk, packet]);
  },
};
