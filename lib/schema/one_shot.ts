import { type ContextOptions, SchemaContext } from "./context.ts";
import type { PreparedCodec } from "./prepared_codec.ts";

let warned = false;

function prepareAfresh(reference: string, options?: ContextOptions): PreparedCodec {
  if (!warned) {
    console.warn(
      "xrpkt: encodeMessage and decodeMessage read the spec roots on every call; use SchemaContext.prepare",
    );
  }
  warned = true;
  return new SchemaContext(options).prepare(reference);
}

/**
 * Encodes one message, reading the roots again. It is slow, and warns once.
 *
 * @example
 * ```ts
 * const payload = encodeMessage("msg.core.common.primitive.v1/Int32Value", { value: 42 });
 * console.log(payload.toHex()); // 040000002a000000
 * ```
 */
export function encodeMessage(
  reference: string,
  value: Record<string, unknown>,
  options?: ContextOptions,
): Uint8Array {
  return prepareAfresh(reference, options).encode(value);
}

/**
 * Decodes one message, reading the roots again. It is slow, and warns once.
 *
 * @example
 * ```ts
 * const payload = Uint8Array.fromHex("040000002a000000");
 * console.log(decodeMessage("msg.core.common.primitive.v1/Int32Value", payload)); // { value: 42 }
 * ```
 */
export function decodeMessage(
  reference: string,
  payload: Uint8Array,
  options?: ContextOptions,
): Record<string, unknown> {
  return prepareAfresh(reference, options).decode(payload);
}
