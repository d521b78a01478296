import { McapWriter } from "@mcap/core";
import { keyText } from "../../lib/wire/crc.ts";
import type { Packet } from "../../lib/wire/packet.ts";
import { isRecord } from "../../lib/payload/model.ts";
import { literal } from "../../lib/payload/naming.ts";
import { compilePrinter } from "../../lib/payload/printer.ts";
import { Snippet, TextBuffer } from "../../lib/payload/text_buffer.ts";
import { Timeline, TopicClock } from "../../lib/analysis/timeline.ts";
import type { Output } from "../io/output.ts";
import type { Channel } from "../reading/channel.ts";
import type { Reader } from "../reading/reader.ts";
import { printPayload, printValue } from "./json_lines.ts";
import { jsonSchemaOf, MCAP_NOTATION, WRAPPER } from "./mcap_json.ts";

const OPEN = 123, CLOSE = 125;
const WRAPPER_KEY = new Snippet(`{"${WRAPPER}":`);

/** A channel, which gets its number from the file at its first message. */
interface Stream {
  readonly channel: Channel;
  readonly payloadField: string;
  id?: number;
  sequence: number;
}

/** Prints a packet as an object: its value, with its payload if that tells more. */
function messagePrinter(
  { channel, payloadField }: Stream,
): (out: TextBuffer, packet: Packet) => void {
  const { type } = channel,
    print = type && compilePrinter(type, MCAP_NOTATION),
    wraps = type && !isRecord(type);
  return (out, packet) => {
    const start = out.length;
    if (wraps) out.put(WRAPPER_KEY);
    const isComplete = print && printValue(out, print, channel, packet);
    if (wraps) out.byte(CLOSE);
    if (isComplete) return;
    // The object is opened again for one more field; a value that is null as a whole is dropped.
    const hasFields = out.length > start + 2 && out.bytes[start] === OPEN;
    out.length = hasFields ? out.length - 1 : start;
    out.text(
      `${hasFields ? "," : print ? "{" : `{"key":"${keyText(packet.key)}",`}${
        literal(payloadField)
      }:"`,
    );
    printPayload(out, packet);
    out.text('"}');
  };
}

async function register(writer: McapWriter, { channel, payloadField }: Stream): Promise<number> {
  const { label, type, topic } = channel, name = `xrpkt/${label}`;
  const data = new TextEncoder().encode(JSON.stringify(jsonSchemaOf(type, name, payloadField)));
  const schemaId = await writer.registerSchema({ name, encoding: "jsonschema", data });
  const metadata = new Map([
    ...topic ? [["key", keyText(topic.key)] as const] : [],
    ...type ? [["type", type.name] as const] : [],
  ]);
  return writer.registerChannel({ topic: label, messageEncoding: "json", schemaId, metadata });
}

/** Writes what the reader reads as an indexed MCAP file of JSON messages. */
export async function writeMcap(reader: Reader, output: Output): Promise<void> {
  let position = 0n;
  const write = (bytes: Uint8Array) => {
    position += BigInt(bytes.length);
    output.buffer.append(bytes);
    return output.flush();
  };
  const writer = new McapWriter({ writable: { write, position: () => position } });
  const timeline = new Timeline(), timeOf = reader.timeOf, text = new TextBuffer();
  // The writer is asynchronous, so each chunk's messages wait here.
  let queue: { stream: Stream; end: number; place: number; timestamp: number }[] = [];
  let started: Promise<void> | undefined;
  const start = () => started ??= writer.start({ library: "xrpkt", profile: "" });

  const flush = async () => {
    await start();
    let from = 0;
    for (const { stream, end, place, timestamp } of queue) {
      const logTime = BigInt(place) * 1000n;
      await writer.addMessage({
        channelId: stream.id ??= await register(writer, stream),
        sequence: stream.sequence++ >>> 0,
        logTime,
        publishTime: place === timestamp ? logTime : BigInt(timestamp) * 1000n,
        data: text.bytes.subarray(from, from = end),
      });
    }
    queue = [];
    text.length = 0;
  };
  const open = (channel: Channel) => {
    const names = channel.type && isRecord(channel.type)
      ? channel.type.fields.map(({ name }) => name)
      : [];
    let payloadField = "payload";
    while (names.includes(payloadField)) payloadField += "_";
    const stream = { channel, payloadField, sequence: 0 },
      print = messagePrinter(stream),
      clock = new TopicClock(timeline);
    return (packet: Packet) => {
      const timestamp = timeOf(packet);
      print(text, packet);
      queue.push({
        stream,
        end: text.length,
        place: Math.max(0, clock.advance(timestamp)),
        timestamp,
      });
    };
  };
  try {
    await reader.run({ open, flush }, output);
    await start();
  } finally {
    // What was read before a failure is still a whole file.
    if (started && !output.isClosed) await writer.end();
  }
}
