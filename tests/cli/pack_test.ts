import { deepEqual, equal, match, ok } from "../support/assert.ts";
import { refuses, shell, succeeds } from "../support/cli.ts";
import { fixture, hex, jsonLines, vectors } from "../support/fixtures.ts";
import { tempDir } from "../support/tools.ts";

const LAYOUTS = { env: { XRPKT_SCHEMA: fixture("vectors/layouts.yaml") } };
const payloadOf = async (args, options) =>
  (await succeeds([
    "pack",
    "--hex",
    "--topic",
    ...typeof args === "string" ? args.split(" ") : args,
  ], options)).stdout.slice(32, -3);

Deno.test("the main job", async () => {
  using dir = tempDir();
  const { code, stdout } = await shell(
    "xrpkt pack --topic temperature 36.5 > dump.bin && cat dump.bin | xrpkt parse",
    { dir },
  );
  equal(code, 0);
  match(stdout, /^ *\d+\.\d{6} {2}0x41b1d593 {2}0000000000404240 {2}float64\? 36\.5\n$/);
  const { bytes } = await succeeds("pack --topic temperature 36.5 --timestamp 123456");
  equal(bytes.toHex(), "5a08000093d5b14140e201000000019d00000000004042407d");
});

Deno.test("LibXR's own packets, of every wire format, in both directions", async () => {
  const all = Map.groupBy(
    [...vectors("packets"), ...vectors("older-packets")],
    ({ wire = "1" }) => wire,
  );
  for (const [wire, lines] of all) {
    for (const { topic, timestamp_us, payload, packet } of lines) {
      const time = timestamp_us === null ? [] : ["--timestamp", String(timestamp_us)];
      equal(
        (await succeeds(["pack", "--wire", wire, "--topic", topic, "--raw", payload, ...time]))
          .bytes.toHex(),
        packet,
      );
    }
    const names = lines.flatMap(({ topic }) => ["--topic", topic]);
    const stdin = hex(lines.map(({ packet }) => packet).join(""));
    const { stdout } = await succeeds(["parse", "--wire", wire, "--json", ...names], { stdin });
    const essence = ({ topic, timestamp_us, payload }) => [topic, timestamp_us, payload];
    deepEqual(jsonLines(stdout).map(essence), lines.map(essence));
  }
});

Deno.test("values as people type them", async () => {
  const cases = {
    "t -12.5": "00000000000029c0",
    "t=f32 -inf": "000080ff",
    "t=f32 nan": "0000c07f",
    "t=f32 3.4028235e38": "ffff7f7f",
    "t=u8 0xff": "ff",
    "t --type int16 -2": "feff",
    "t=bool TRUE": "01",
    "t=u64 18446744073709551615": "ffffffffffffffff",
    "t=i64 -9007199254740993": "ffffffffffffdfff",
    "t=i8[3] 1 -2 3": "01fe03",
    "t=i8[3] [1,-2,3]": "01fe03",
    "t=i8[2][2] 1 2 3 4": "01020304",
    "t=i8[2][3] 1 2 3 4 --zero-missing": "010203040000",
    "t=i8[3] 1 --zero-missing": "010000",
    "t=char[4] 温": "e6b8a900",
    "t=char[2][2] a b": "61006200",
    "t=string -- --x": "2d2d78",
    "t=bytes 0a ff": "0aff",
    "t --raw 0x0A:ff": "0aff",
    "t=msg.core.common.result.v1/Result success=true status=reached":
      "01000000010700000072656163686564ffffffff",
    "t=msg.core.common.primitive.v1/Empty": "",
  };
  for (const [args, payload] of Object.entries(cases)) equal(await payloadOf(args), payload, args);
});

Deno.test("structs from words and from JSON have the bytes that GCC gave", async () => {
  const lines = Deno.readTextFileSync(fixture("vectors/layouts.jsonl")).trim().split("\n");
  for (const line of lines) {
    const [, topic, value, payload] = /"topic":"(\w+)","value":(.*),"payload":"(\w+)"/.exec(line);
    equal(await payloadOf([topic, value], LAYOUTS), payload);
    const { stdout } = await shell(
      `xrpkt pack --topic ${topic} --raw ${payload} | xrpkt parse --json`,
      LAYOUTS,
    );
    ok(stdout.endsWith(`"value":${value}}\n`), stdout);
  }
  const state = JSON.parse(lines[2]).payload;
  equal(
    await payloadOf(
      "state mode=RUN accel.x=0.1 accel.y=-0 accel.z=9.81 taps=-1 0 127 tag=left",
      LAYOUTS,
    ),
    state,
  );
  equal(
    await payloadOf("state taps[2]=5 --zero-missing", LAYOUTS),
    "00".repeat(18) + "05" + "00".repeat(9),
  );
  equal(
    await payloadOf(["nav", '{"vx":0,"fast":false,"yaw":0,"mask":18446744073709551614}'], LAYOUTS),
    "00000000000000feffffffffffffff",
  );
});

Deno.test("a bad value gets a clear error, exit code 2 and no output", async () => {
  const mistakes = [
    ["t=uint8 256", /expected an integer from 0 to 255 \(uint8\), got "256"/],
    ["t=int32 1.5", /expected an integer/],
    ["t=float32 1e39", /within ±3.4028235e38/],
    ["t 1e999", /expected a number/],
    ["t 36,5", /got "36,5"; write a decimal point/],
    [["t", ""], /an empty value/],
    ["t", /expected a value/],
    ["t hello", /give a type/],
    ["t 1 2", /give a type/],
    ["t=u8 1 2", /expected one value/],
    ["t=u8[3] 1 2", /expected 3 values, got 2/],
    ["t=bool 2", /true or false/],
    ["t=char[2] abc", /at most 2 bytes/],
    ["t 1 --timestamp 281474976710656", /48 bits/],
    ["t 1 --timestamp -1", /timestamp/],
    ["t=u16 --raw ff", /expected 2 bytes, got 1/],
    ["t --raw fff", /pairs of hex digits/],
    ["t=flaot32 1", /did you mean "float32"/],
    ["t 1 --tiemstamp 5", /Unknown flag "--tiemstamp".*did you mean "--timestamp"/],
    ["t 1 --timestamp", /needs a value/],
    ["t 1 --wire 2023", /Unknown --wire "2023"/],
  ];
  for (const [args, pattern] of mistakes) {
    await refuses(
      ["pack", "--topic", ...typeof args === "string" ? args.split(" ") : args],
      2,
      pattern,
    );
  }
  await refuses("pack 1", 2, /Expected a topic/);
  await refuses("pakc", 2, /did you mean "pack"/);
  await refuses("pack --topic t --raw-file nowhere", 3, /"nowhere": no such file/);
});

Deno.test("with a schema, a typo can't reach a device", async () => {
  await refuses("pack --topic nva 1", 2, /has no such topic; did you mean "nav"/, LAYOUTS);
  await refuses(
    "pack --topic nav vx=1 fats=true",
    2,
    /no field "fats"; did you mean "fast"/,
    LAYOUTS,
  );
  await refuses("pack --topic nav vx=1", 2, /field "fast": missing/, LAYOUTS);
  await refuses("pack --topic nav vx=1 vx=2", 2, /"vx" is given twice/, LAYOUTS);
  await refuses(
    "pack --topic state mode=RNU --zero-missing",
    2,
    /field "mode": .*did you mean "RUN"/,
    LAYOUTS,
  );
  equal(await payloadOf("other=u8 1", LAYOUTS), "01");
});

Deno.test("--schema comes before XRPKT_SCHEMA, and that before xrpkt.yaml", async () => {
  using dir = tempDir({
    "xrpkt.yaml": "topics: { t: u8 }",
    "env.yaml": "topics: { t: u16 }",
    "flag.yaml": "topics: { t: u32 }",
    "bad.yaml": "topics:\n  t: u7",
  });
  const env = { XRPKT_SCHEMA: "env.yaml" };
  equal(await payloadOf("t 1", { dir }), "01");
  equal(await payloadOf("t 1", { dir, env }), "0100");
  equal(await payloadOf("t 1 --schema flag.yaml", { dir, env }), "01000000");
  await refuses("pack --topic t 1 --schema bad.yaml", 2, /bad.yaml:2: unknown type "u7"/, { dir });
  await refuses("pack --topic t 1 --schema none.yaml", 3, /none.yaml/, { dir });
});

Deno.test("the default timestamp rises from one run to the next", async () => {
  const { stdout } = await shell(
    "(xrpkt pack --topic t 1; xrpkt pack --topic t 1) | xrpkt parse --field timestamp_us",
  );
  const [first, second] = stdout.split("\n").map(Number);
  ok(first < second && Math.abs(second - Date.now() * 1000 % 2 ** 48) < 60e6);
});
