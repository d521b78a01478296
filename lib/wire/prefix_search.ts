/** The first place from `at` that holds `prefix`, or `end`. */
export function findPrefix(view: DataView, at: number, end: number, prefix: number): number {
  const pattern = Math.imul(prefix, 0x01010101);
  for (; at + 8 <= end; at += 8) {
    const low = view.getInt32(at, true) ^ pattern;
    const high = view.getInt32(at + 4, true) ^ pattern;
    // Only a zero byte borrows into a top bit that was clear.
    const inLow = (low - 0x01010101) & ~low & 0x80808080;
    const inHigh = (high - 0x01010101) & ~high & 0x80808080;
    if ((inLow | inHigh) !== 0) {
      const found = inLow !== 0 ? inLow : inHigh;
      return at + (inLow !== 0 ? 3 : 7) - (Math.clz32(found & -found) >> 3);
    }
  }
  while (at < end && view.getUint8(at) !== prefix) at++;
  return at;
}
