import { deepEqual, equal } from "../support/assert.ts";
import { concat, DAMAGE } from "../support/damage.ts";
import { only, readAll, topicOf, withVersion } from "../support/packets.ts";
import { slowCrc8, slowRead } from "../support/slow_reader.ts";

const topic = topicOf("fuzz");

function randomPacket(random, depth = 0) {
  const size = random.chance(0.03) ? random.between(900, 3000) : random.below(48);
  const payload = depth < 2 && random.chance(0.1)
    ? concat([randomPacket(random, depth + 1), randomPacket(random, depth + 1)]).subarray(
      0,
      size + 20,
    )
    : random.bytes(size);
  const packet = topic.packRaw(payload, random.below(2 ** 40));
  return random.chance(0.03) ? withVersion(packet, random.below(4)) : packet;
}

/** A packet cut short in such a way that its trailing CRC passes on the next packet's bytes. */
function luckyCut(random) {
  const next = randomPacket(random), swallowed = random.between(1, next.length);
  const cut = topic.packRaw(random.bytes(swallowed + random.between(1, 30)), 0).slice(
    0,
    -swallowed,
  );
  while (slowCrc8(concat([cut, next.subarray(0, swallowed)])) !== 0) cut[16]++;
  return concat([cut, next]);
}

/** On a damaged capture the scanner agrees with the slow reader, however the input is cut up. */
export function fuzzScanner(random) {
  const bytes = concat(Array.from({ length: random.between(1, 40) }, () => {
    if (random.chance(0.05)) return luckyCut(random);
    const packet = randomPacket(random);
    return random.chance(0.3) ? random.pick(Object.values(DAMAGE))(packet, random) : packet;
  }));
  const limit = random.pick([40, 2500, 65536]), expected = slowRead(bytes, limit);
  const largest = random.pick([1, 7, 100, 5000]);
  for (
    const [nextSize, lookAhead] of [[() => Infinity, false], [
      () => random.between(1, largest),
      true,
    ]]
  ) {
    const { packets, faults } = readAll(bytes, nextSize, { limit, lookAhead });
    deepEqual(only(packets, "offset", "length"), expected.packets);
    deepEqual(only(faults, "fault", "offset", "length"), expected.faults);
  }
  // Without look-ahead the verdicts may differ, but every byte is still accounted for.
  const { packets, faults } = readAll(bytes, () => random.between(1, largest), { limit });
  const spans = [...packets, ...faults].sort((a, b) => a.offset - b.offset);
  equal(spans.reduce((at, span) => span.offset === at ? at + span.length : NaN, 0), bytes.length);
}
