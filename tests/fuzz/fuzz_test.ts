// XRPKT_FUZZ_SECONDS runs each fuzzer that long on fresh seeds; `deno task fuzz` sets it.
import { Random } from "../support/random.ts";
import { fuzzScanner } from "./scanner.ts";

const seconds = Number(Deno.env.get("XRPKT_FUZZ_SECONDS") ?? 0);
const firstSeed = Number(Deno.env.get("XRPKT_SEED") ?? (seconds > 0 ? Date.now() % 1e9 : 1));

function fuzz(name, rounds, round) {
  Deno.test(`fuzz: ${name}`, async () => {
    const deadline = Date.now() + 1000 * seconds;
    for (let seed = firstSeed; seed < firstSeed + rounds || Date.now() < deadline; seed++) {
      try {
        await round(new Random(seed));
      } catch (cause) {
        throw new Error(`Failed with XRPKT_SEED=${seed}`, { cause });
      }
    }
  });
}

fuzz("scanner", 600, fuzzScanner);
