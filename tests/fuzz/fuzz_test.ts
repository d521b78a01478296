// XRPKT_FUZZ_SECONDS runs each fuzzer that long on fresh seeds; `deno task fuzz` sets it.
import { buildFirmware } from "../support/firmware.ts";
import { textOf } from "../support/fixtures.ts";
import { Random } from "../support/random.ts";
import { tempDir, testWith, tool } from "../support/tools.ts";
import {
  fuzzConditions,
  fuzzDumps,
  fuzzElf,
  fuzzMessages,
  fuzzSchemas,
  fuzzTypes,
} from "./parsers.ts";
import { fuzzScanner } from "./scanner.ts";

const seconds = Number(Deno.env.get("XRPKT_FUZZ_SECONDS") ?? 0);
const firstSeed = Number(Deno.env.get("XRPKT_SEED") ?? (seconds > 0 ? Date.now() % 1e9 : 1));

async function fuzz(rounds, round) {
  const deadline = Date.now() + 1000 * seconds;
  for (let seed = firstSeed; seed < firstSeed + rounds || Date.now() < deadline; seed++) {
    try {
      await round(new Random(seed));
    } catch (cause) {
      throw new Error(`Failed with XRPKT_SEED=${seed}`, { cause });
    }
  }
}

Deno.test("fuzz: scanner", () => fuzz(600, fuzzScanner));
Deno.test("fuzz: text dumps", () => fuzz(600, fuzzDumps));
Deno.test("fuzz: a padded last word before a text column", () => fuzzDumps(new Random(911326693)));
Deno.test("fuzz: types", () => fuzz(3000, fuzzTypes));
Deno.test("fuzz: conditions", () => fuzz(5000, fuzzConditions));
Deno.test("fuzz: schemas and message sets", () => fuzz(500, fuzzSchemas));
Deno.test("fuzz: messages", () => fuzz(5000, fuzzMessages));

testWith(["g++", "clang++", "readelf"], "fuzz: ELF", async () => {
  using dir = tempDir();
  const images = [];
  for (
    const build of [["g++", "-gdwarf-4"], ["g++", "-g", "-gz"], [
      "g++",
      "-g",
      "-fdebug-types-section",
    ], ["clang++", "-gdwarf-5"]]
  ) {
    const elf = await buildFirmware(dir, [...build, "-nostdlib"], ["small.cpp"]);
    const listing = textOf(await tool("readelf", ["-SW", elf]));
    const offsetOf = (section) =>
      parseInt(new RegExp(`${section} +\\w+ +\\w+ (\\w+)`).exec(listing)[1], 16);
    images.push({
      bytes: Deno.readFileSync(elf),
      debugStart: offsetOf(".debug_info"),
      debugEnd: offsetOf(".symtab"),
    });
  }
  await fuzz(2000, (random) => fuzzElf(random.pick(images), random));
});
