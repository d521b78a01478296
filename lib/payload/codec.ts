import { ByteBuffer, viewOf } from "../wire/byte_buffer.ts";
import { counted } from "../wire/fault.ts";
import type { Type } from "./model.ts";
import { borrowingReaderOf, type Read } from "./reader.ts";
import { cannot, ValueError } from "./value_error.ts";
import { type Writer, writerOf } from "./writer.ts";

/** Up to this size, copying a payload here is quicker than making a `DataView` of it. */
const small = new Uint8Array(1024);
const smallView = viewOf(small);
/** A scratch buffer that grew past this is let go. */
const KEPT_SCRATCH = 1 << 20;
let scratch: ByteBuffer | undefined;

/** An empty buffer for one job; hand it back with {@link returnScratch}. Jobs may nest. */
export function takeScratch(): ByteBuffer {
  const buffer = scratch ?? new ByteBuffer();
  scratch = undefined;
  return buffer;
}

export function returnScratch(buffer: ByteBuffer): void {
  buffer.length = 0;
  if (buffer.capacity <= KEPT_SCRATCH) scratch = buffer;
}

/** A `DataView` with the payload's bytes at the same places, valid until the next call. */
export function transientView(payload: Uint8Array): DataView {
  if (payload.length > small.length) return viewOf(payload);
  small.set(payload);
  return smallView;
}

export function wrongSize(expected: number, found: number): ValueError {
  return new ValueError(`expected ${counted(expected, "byte")}, got ${found}`, "SIZE_ERR");
}

/**
 * Turns values of one type into payloads and back, with no packet around them.
 *
 * @example
 * ```ts
 * import { types } from "@xrpkt/xrpkt";
 *
 * const codec = new Codec(types.struct({ rpm: types.int16, on: types.bool }));
 * console.log(codec.decode(codec.encode({ rpm: -1500, on: true })).rpm); // -1500
 * ```
 */
export class Codec<T = unknown> {
  readonly type: Type<T>;
  readonly #size: number;
  readonly #read: Read;
  readonly #put: Writer["put"];

  constructor(type: Type<T>) {
    this.type = type;
    this.#size = type.size ?? -1;
    this.#read = borrowingReaderOf(type);
    this.#put = writerOf(type).put;
  }

  /** The payload, in memory of its own. */
  encode(value: T): Uint8Array {
    const buffer = takeScratch();
    const payload = this.encodeInto(buffer, value).copy();
    returnScratch(buffer);
    return payload;
  }

  /** The value. Its parts of type `bytes` are views of the payload. */
  decode(payload: Uint8Array): T {
    try {
      const length = payload.length;
      if (this.#size >= 0 && length !== this.#size) throw wrongSize(this.#size, length);
      return this.#read(transientView(payload), payload, 0, length) as T;
    } catch (error) {
      throw cannot("decode", this.type.name, error);
    }
  }

  /** Replaces the buffer's content with the payload. */
  protected encodeInto(buffer: ByteBuffer, value: T): ByteBuffer {
    try {
      buffer.length = this.#put(buffer, 0, value);
      return buffer;
    } catch (error) {
      throw cannot("encode", this.type.name, error);
    }
  }
}
