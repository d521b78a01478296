import { crc8 } from "./crc.ts";
import type { WireFormat } from "./formats.ts";

/**
 * Writes the header and the trailer around a payload that is in place. `seed` is the format's
 * `crcSeed`.
 */
export function sealPacket(
  format: WireFormat,
  view: DataView,
  at: number,
  length: number,
  key: number,
  seed: number,
  timestamp: number,
): void {
  const payload = at + format.headerSize | 0, trailer = payload + length | 0;
  // A good header leaves the register at 0, so the trailer is the CRC of the payload alone.
  view.setUint8(trailer, crc8(view, payload, trailer, 0));
  format.writeHeader(view, at, length, key, seed, timestamp);
}
