/**
 * Packs values into LibXR topic packets, and reads them back from a byte stream.
 *
 * @module
 */
export { topicKey } from "./lib/wire/crc.ts";
export { type ErrorCode, XrError } from "./lib/wire/error.ts";
export type { Fault, FaultKind } from "./lib/wire/fault.ts";
export { PACK_BASE_SIZE, type WireName } from "./lib/wire/formats.ts";
export type { Packet } from "./lib/wire/packet.ts";
export type { Status } from "./lib/wire/chunked_scanner.ts";

export type { FieldOptions, StructOptions } from "./lib/payload/c_layout.ts";
export { Codec } from "./lib/payload/codec.ts";
export type { FixedType, Type, ValueOf } from "./lib/payload/model.ts";
export { parseType } from "./lib/payload/type_syntax.ts";
export { types } from "./lib/payload/types.ts";

export { Domain } from "./lib/topic/domain.ts";
export type { Message, MessageQueue, QueueOptions } from "./lib/topic/message_queue.ts";
export { MessageStream, type TopicMessage } from "./lib/topic/message_stream.ts";
export { type Counters, Server, type ServerOptions } from "./lib/topic/server.ts";
export type { Callback, RawCallback } from "./lib/topic/subscribers.ts";
export { Topic, type TopicOptions } from "./lib/topic/topic.ts";
