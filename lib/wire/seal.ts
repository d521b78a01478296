import { crc8 } from "./crc.ts";
import type { WireFormat } from "./formats.ts";

/** Writes the header and the trailer around a payload that is in place. Returns the packet's size. */
export function sealPacket(
  format: WireFormat,
  view: DataView,
  at: number,
  payloadLength: number,
  key: number,
  timestamp: number,
): number {
  format.writeHeader(view, at, payloadLength, key, timestamp);
  const trailer = at + format.headerSize + payloadLength;
  // A good header leaves the register at 0, so the trailer is the CRC of the payload alone.
  view.setUint8(trailer, crc8(view, trailer - payloadLength, trailer, 0));
  return trailer + 1 - at;
}
