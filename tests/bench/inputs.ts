import { Domain, Topic, types } from "../../mod.ts";
import { concat, DAMAGE } from "../support/damage.ts";
import { Random } from "../support/random.ts";
import { scratch } from "./measure.ts";

export const MB = 1e6;
export const MIXED = [4, 8, 12, 16, 40, 64];
/** Another seed gives inputs that nothing was tuned to. */
export const SEED = Number(Deno.env.get("XRPKT_SEED") ?? 1);

/** A float32 array topic for each payload size. */
export function floatTopics(sizes, options) {
  const domain = new Domain();
  return sizes.map((size, i) =>
    Topic.create(`sensor_${i}`, types.array(types.float32, size / 4), domain, options)
  );
}

export const namesOf = (topics) => topics.map((topic) => topic.name);
export const flagsOf = (topics) =>
  topics.flatMap((topic) => ["--topic", `${topic.name}=${topic.type.name}`]);

/** Writes a file once per run, from the chunks that `make` yields. */
export function input(name, make) {
  const path = scratch(name);
  if ([...Deno.readDirSync(scratch(""))].some((entry) => entry.name === name)) return path;
  Deno.writeFileSync(path, new Uint8Array(0));
  for (const chunk of make()) Deno.writeFileSync(path, chunk, { append: true });
  return path;
}

/** Packets of the topics in random order, 100 µs apart, full of random float32 readings. */
export function* packets(topics, size, damagedShare = 0) {
  const random = new Random(SEED), buffer = new Uint8Array(2 << 20);
  const payloads = topics.map((topic) => new Float32Array(Math.ceil(topic.payloadSize / 4)));
  const views = payloads.map((floats, i) =>
    new Uint8Array(floats.buffer, 0, topics[i].payloadSize)
  );
  for (let total = 0, time = 0; total < size;) {
    let at = 0;
    while (at < 1 << 20 && total + at < size) {
      const index = random.below(topics.length), floats = payloads[index];
      for (let i = 0; i < floats.length; i++) floats[i] = random.reading();
      let length = topics[index].packRaw(views[index], time += 100, buffer, at);
      if (random.chance(damagedShare)) {
        const damaged = random.pick(Object.values(DAMAGE))(buffer.slice(at, at + length), random);
        buffer.set(damaged, at);
        length = damaged.length;
      }
      at += length;
    }
    total += at;
    yield buffer.slice(0, at);
  }
}

export function capture(name, topics, size, damagedShare) {
  return input(`${name}-${size}.bin`, () => packets(topics, size, damagedShare));
}

/** Sound headers back to back, each of which claims `claimed` bytes. */
export function lyingHeaders(claimed, size) {
  const topic = Topic.create("liar", types.bytes, new Domain());
  const header = topic.packRaw(new Uint8Array(claimed), 1).slice(0, 16);
  return concat(Array(size / 16).fill(header));
}
