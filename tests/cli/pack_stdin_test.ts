import { parseSchema, readSpecRoot } from "../../mod.ts";
import { deepEqual, equal, match } from "../support/assert.ts";
import { eventually, refuses, start, succeeds, xrpkt } from "../support/cli.ts";
import { concat } from "../support/damage.ts";
import { fixture, hex, utf8 } from "../support/fixtures.ts";
import { packetOf, readAll, topicOf } from "../support/packets.ts";
import { Random } from "../support/random.ts";
import { randomValue } from "../support/random_values.ts";
import { tempDir } from "../support/tools.ts";

const SCHEMA = Deno.readTextFileSync(fixture("vectors/layouts.yaml")).replace(
  "topics:",
  `specs: [${JSON.stringify(fixture("spec"))}]
topics:
  report: msg.rover.drive.v1/Report
  wrapped: msg.core.common.primitive.v1/Int64Value
  empty: msg.core.common.primitive.v1/Empty
  size: int64
  log: string
  blob: bytes
  "=odd, name": char[9][2]
  long: float32[300]
  odd_fields: { fields: [{ name: __proto__, type: f64 }, { name: 'a"b', type: u8 }, { name: a.b, type: bool }] }`,
);
const NAV =
  "topics: { nav: { fields: [{ name: vx, type: f32 }, { name: fast, type: bool }], packed: true } }";

for (const format of ["json", "csv"]) {
  Deno.test(`parse as ${format}, then pack --stdin, gives the same packets`, async () => {
    using dir = tempDir({ "xrpkt.yaml": SCHEMA });
    const random = new Random(8), { topics } = parseSchema(SCHEMA, { readRoot: readSpecRoot });
    const typed = Array.from({ length: 1500 }, (_, i) => {
      const { name, type } = random.pick(topics);
      return packetOf(name, type, randomValue(type, random), i);
    });
    const raw = [["stranger", "0001e5"], ["stranger", ""], ["nav", "01"], ["nav", ""], [
      "report",
      "ff",
    ], ["log", "61ff"]]
      .map(([name, payload]) => topicOf(name).packRaw(hex(payload), 2 ** 48 - 1));
    const stdin = concat([...typed, ...raw]);
    const parsed = await succeeds(`parse --format ${format} --allow size,decode`, { dir, stdin });
    deepEqual(
      readAll((await succeeds("pack --stdin", { dir, stdin: parsed.bytes })).bytes),
      readAll(stdin),
    );
  });
}

Deno.test("a union's members, which all show, pack back to the same bytes", async () => {
  const fields =
    "{ name: f, type: f32, offset: 0 }, { name: u, type: u32, offset: 0 }, { name: s, type: 'char[4]', offset: 0 }";
  using dir = tempDir({ "xrpkt.yaml": `topics: { u: { size: 4, fields: [${fields}] } }` });
  const stdin = concat(
    ["0100c07f", "00000080", "61620063", "6666ff42"].map((payload) =>
      topicOf("u").packRaw(hex(payload), 0)
    ),
  );
  for (const format of ["json", "csv"]) {
    const parsed = await succeeds(`parse --format ${format}`, { dir, stdin });
    deepEqual((await succeeds("pack --stdin", { dir, stdin: parsed.bytes })).bytes, stdin);
  }
});

Deno.test("input as people save it gives the same packets", async () => {
  using dir = tempDir({ "xrpkt.yaml": NAV });
  const expected = concat(
    ["0000c03f01", "000020c100"].map((payload) => topicOf("nav").packRaw(hex(payload), 7)),
  );
  const inputs = [
    "topic,nav.vx,nav.fast\nnav,1.5,true\nnav,-10,false",
    '\ufeffRun of 2 January\r\n\r\n"Topic";"Timestamp_us";"NAV.VX";"nav.fast"\r\nnav;7;1,5;TRUE\r\n;;;\r\nnav;7;-10;FALSE\r\n\r\n',
    "sep=;\nvx;fast;\n1.5;1;\n-1e1;0;\n",
    "vx\tfast\r1.5\ttrue\r-10\tfalse\r",
    "fast, vx\ntrue, 1.5\nfalse, -10\n",
    '\ufeff{"topic":"nav","value":{"vx":1.5,"fast":true}}\r\n\r\n  {"key":"KEY","value":{"vx":"-10","fast":false}}'
      .replace("KEY", topicOf("nav").key.toString(16).padStart(8, "0")),
    '{"vx":1.5,"fast":true}\n{"value":{"vx":-10,"fast":false}}\n',
    "vx=1.5 fast=true\n\nvx=-10 fast=0\n",
  ];
  for (const stdin of inputs) {
    deepEqual(
      (await succeeds("pack --stdin --topic nav --timestamp 7", { dir, stdin })).bytes,
      expected,
      stdin,
    );
  }
});

Deno.test("an empty cell is an empty text, but a missing column is no value", async () => {
  using dir = tempDir({ "xrpkt.yaml": SCHEMA });
  const header = "mode,accel.x,accel.y,accel.z,taps";
  const { bytes } = await succeeds("pack --stdin --topic state", {
    dir,
    stdin: `${header},tag\nrun,0,0,0,1 2 3,\n`,
  });
  equal(readAll(bytes).packets[0].payload, `01${"00".repeat(15)}010203${"00".repeat(9)}`);
  await refuses("pack --stdin --topic state", 2, /"tag": missing/, {
    dir,
    stdin: `${header}\nRUN,0,0,0,1 2 3\n`,
  });
  await refuses("pack --stdin", 2, /found an array/, { stdin: "[\n" });
});

Deno.test("one value per line", async () => {
  const payloads = async (topic, stdin) =>
    readAll((await succeeds(`pack --stdin --topic ${topic}`, { stdin })).bytes).packets.map((
      { payload },
    ) => payload);
  deepEqual(await payloads("t", "36.5\nnan\n"), ["0000000000404240", "000000000000f87f"]);
  deepEqual(await payloads("t=u8", "value\n1\n2"), ["01", "02"]);
  deepEqual(await payloads("t=u8[2]", "1 2\n3,4\n[5, 6]\n"), ["0102", "0304", "0506"]);
  deepEqual(await payloads("t=string", "value\n{a}\n"), ["76616c7565", "7b617d"]);
  deepEqual(await payloads("t=u64", '{"value":18446744073709551615}\n'), ["ffffffffffffffff"]);
});

Deno.test("a bad line stops the run with its number, after the packets before it", async () => {
  using dir = tempDir({ "xrpkt.yaml": NAV });
  const good = '{"topic":"nav","value":{"vx":1,"fast":true}}\n';
  const header = "topic,nav.vx,nav.fast\nnav,1,true\n";
  const mistakes = [
    [
      `${good}\n{"topic":"nav","value":{"vx":1e39,"fast":true}}\n${good}`,
      /line 3: Cannot pack "nav": field "vx"/,
    ],
    [`${good}{"topic":"nav",\n`, /line 2: expected JSON/],
    [`${good}{"topic":"nav","timestamp":5}\n`, /line 2: .*did you mean "timestamp_us"/],
    [`${good}{"topic":"nav","key":"00000001","payload":""}\n`, /line 2: the key of "nav" is/],
    [`${good}{"topic":"nva","value":1}\n`, /line 2: .*did you mean "nav"/],
    [`${header}nav,1,5,true\n`, /line 3: expected 3 cells, got 4; is there a decimal comma/],
    [`${header}\nnav,,true\n`, /line 4: .*field "vx": missing/],
    [`${header}nav,"1,true\n`, /line 3: expected CSV/],
    ["topic;nav.vx;nav.fast\nnav;1;1\nnav;1,234;1\n", /line 3: "1,234" could hold a decimal mark/],
    [
      "topic;nav.vx;nav.fast\nnav;1,5;1\nnav;1.234;1\n",
      /line 3: "1.234" could hold a decimal mark/,
    ],
    ["topic,timestamp_us,payload\nnav,1,01\nnav,1.10062E+14,01\n", /line 3: .*was rounded/],
    ["topic,size,payload\nnav,1,01\nnav,4,1234\n", /line 3: .*spreadsheet/],
  ];
  for (const [stdin, pattern] of mistakes) {
    const { code, stderr, bytes } = await xrpkt("pack --stdin", { dir, stdin });
    match(stderr, pattern);
    deepEqual([code, readAll(bytes).packets.length], [2, 1]);
  }
  await refuses("pack --stdin", 2, /line 1: .*its size is 4, so it is no float64/, {
    stdin: '{"topic":"t","size":4,"value":1}',
  });
  await refuses("pack --stdin", 2, /line 2: the text is not UTF-8/, {
    stdin: concat([utf8("topic,value\nt"), hex("e92c310a")]),
  });
  await refuses("pack --stdin", 2, /line 1: expected JSON Lines, a CSV header/, {
    stdin: "1\n2\n",
  });
  await refuses("pack --stdin --topic t", 2, /line 1: .*give a type/, { stdin: "oops\n2\n" });
});

Deno.test("each line is packed as it arrives", async () => {
  const running = start("pack --stdin --topic t=u8");
  await running.write("1\n");
  await eventually(() => running.bytes.length === 18);
  await running.closeInput();
  equal((await running.done()).code, 0);
});
