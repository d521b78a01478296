import { type ByteBuffer, returnScratch, takeScratch, viewOf } from "../wire/byte_buffer.ts";
import { MAX_PAYLOAD, type WireFormat } from "../wire/formats.ts";
import { sealPacket } from "../wire/seal.ts";
import type { Type } from "../payload/model.ts";
import { ValueError } from "../payload/value_error.ts";
import type { Writer } from "../payload/writer.ts";

// Callers pack into one buffer again and again, and a DataView costs more than a packet does.
let lastTarget: Uint8Array = new Uint8Array(0);
let lastView = viewOf(lastTarget);

/** The low 48 bits of Unix time in microseconds. */
export function nowTimestamp(): number {
  return Math.floor((performance.timeOrigin + performance.now()) * 1000) % 2 ** 48;
}

/** Makes the packets of one topic, in one wire format. */
export class Packer {
  readonly #format: WireFormat;
  readonly #signedKey: number;
  readonly #size: number;
  readonly #put: Writer["put"];
  readonly #store: Writer["store"];

  constructor(format: WireFormat, key: number, type: Type, writer: Writer) {
    this.#format = format;
    this.#signedKey = key | 0;
    this.#size = type.size ?? 0;
    this.#put = writer.put;
    this.#store = writer.store;
  }

  /** Adds a packet to the buffer, or throws and adds nothing. */
  append(buffer: ByteBuffer, value: unknown, timestamp: number): void {
    this.#checkTimestamp(timestamp);
    const payloadStart = buffer.length + this.#format.headerSize;
    const end = this.#put(buffer, payloadStart, value), length = end - payloadStart;
    if (length > MAX_PAYLOAD) {
      throw new ValueError(`expected at most ${MAX_PAYLOAD} bytes, got ${length}`, "SIZE_ERR");
    }
    if (end >= buffer.capacity) buffer.grow(end + 1);
    const { view, length: at } = buffer;
    buffer.length += sealPacket(this.#format, view, at, length, this.#signedKey, timestamp);
  }

  /** A packet in memory of its own. */
  pack(value: unknown, timestamp: number): Uint8Array {
    const buffer = takeScratch();
    this.append(buffer, value, timestamp);
    const packet = buffer.copy();
    returnScratch(buffer);
    return packet;
  }

  /** Writes a packet into `target` at `at`, and returns its size. */
  packInto(target: Uint8Array, at: number, value: unknown, timestamp: number): number {
    const store = this.#store;
    if (store === undefined) return this.#copyInto(target, at, value, timestamp);
    this.#checkTimestamp(timestamp);
    const view = roomIn(target, at, this.#format.headerSize + this.#size + 1);
    store(view, target, at + this.#format.headerSize, value);
    return sealPacket(this.#format, view, at, this.#size, this.#signedKey, timestamp);
  }

  /** The same for a payload that is bytes already. */
  packRawInto(target: Uint8Array, at: number, payload: Uint8Array, timestamp: number): number {
    const length = payload.length, payloadStart = at + this.#format.headerSize;
    if (length > MAX_PAYLOAD) return this.#copyInto(target, at, payload, timestamp);
    this.#checkTimestamp(timestamp);
    const view = roomIn(target, at, this.#format.headerSize + length + 1);
    target.set(payload, payloadStart);
    return sealPacket(this.#format, view, at, length, this.#signedKey, timestamp);
  }

  #copyInto(target: Uint8Array, at: number, value: unknown, timestamp: number): number {
    const buffer = takeScratch();
    this.append(buffer, value, timestamp);
    const size = buffer.length;
    roomIn(target, at, size);
    target.set(buffer.borrow(), at);
    returnScratch(buffer);
    return size;
  }

  #checkTimestamp(timestamp: number): void {
    if (
      !(Number.isInteger(timestamp) && timestamp >= 0 && timestamp <= this.#format.maxTimestamp)
    ) {
      throw badTimestamp(this.#format, timestamp);
    }
  }
}

export function badTimestamp({ maxTimestamp }: WireFormat, found: unknown): ValueError {
  const range = `0 to ${maxTimestamp} (${maxTimestamp.toString(2).length} bits)`;
  return new ValueError(`expected a timestamp in whole microseconds from ${range}, got ${found}`);
}

function roomIn(target: Uint8Array, at: number, size: number): DataView {
  if (at + size > target.length || !Number.isInteger(at) || at < 0) throw noRoom(target, at, size);
  if (target !== lastTarget || at + size > lastView.byteLength) {
    lastView = viewOf(lastTarget = target);
  }
  return lastView;
}

function noRoom(target: Uint8Array, at: number, size: number): ValueError {
  const found = `one of ${target.length}${at === 0 ? "" : ` and offset ${at}`}`;
  return new ValueError(`expected a buffer with room for ${size} bytes, got ${found}`, "NO_BUFF");
}
