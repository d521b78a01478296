import { Domain, Server, Topic, types } from "../../mod.ts";
import { slowCrc8 } from "./slow_reader.ts";

export const topicOf = (name, type = types.bytes, options = {}) =>
  Topic.create(name, type, new Domain(), options);

export const packetOf = (name, type, value, timestamp = 0) =>
  topicOf(name, type).packData(value, timestamp);

export const temperature = (value, timestamp = 0) =>
  packetOf("temperature", types.float64, value, timestamp);

/** The packet with another version byte, and CRCs to match. */
export function withVersion(packet, version) {
  const copy = packet.slice();
  copy[14] = version;
  copy[15] = slowCrc8(copy.subarray(0, 15));
  return copy;
}

/** Everything that a server finds in `bytes`, fed in chunks of the size that `nextSize` gives. */
export function readAll(bytes, nextSize = () => Infinity, { limit = 65536, ...options } = {}) {
  const packets = [], faults = [];
  const server = new Server(limit + 17, {
    ...options,
    onFault: ({ kind, offset, length, message }) =>
      faults.push({ fault: kind, offset, length, message }),
    onUnregistered: (packet) =>
      packets.push({
        offset: packet.offset,
        length: packet.length,
        timestamp_us: Number.isNaN(packet.timestamp) ? null : packet.timestamp,
        key: packet.key.toString(16).padStart(8, "0"),
        payload: packet.copyPayload().toHex(),
      }),
  });
  for (let at = 0, size; at < bytes.length; at += size) {
    const chunk = bytes.slice(at, at + (size = nextSize()));
    server.parseData(chunk);
    // A server must keep nothing of its caller's memory.
    chunk.fill(0x5a);
  }
  server.end();
  return { packets, faults };
}

/** The records with only these fields. */
export const only = (records, ...names) =>
  records.map((record) => Object.fromEntries(names.map((name) => [name, record[name]])));
