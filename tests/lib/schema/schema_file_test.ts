import { parseSchema, readSpecRoot } from "../../../mod.ts";
import { deepEqual, equal, throws } from "../../support/assert.ts";
import { fixture } from "../../support/fixtures.ts";

const LAYOUTS = Deno.readTextFileSync(fixture("vectors/layouts.yaml"));
const sizesOf = (text, options) =>
  parseSchema(text, options).topics.map(({ name, type }) => [name, type?.size]);

Deno.test("a schema reads the same however it was saved", () => {
  const expected = [["padded", 24], ["nav", 15], ["state", 28], ["referee", 7], ["bits", 12]];
  const variants = [
    LAYOUTS,
    `\ufeff${LAYOUTS}`,
    LAYOUTS.replaceAll("\n", "\r\n"),
    LAYOUTS.replaceAll("\n", "\r"),
    `# title\n\n---\n${LAYOUTS}\n\n`,
    LAYOUTS.replaceAll("true", "Yes"),
  ];
  for (const text of variants) deepEqual(sizesOf(text), expected);
  deepEqual(sizesOf('{"topics": {"a": "u8[2]", "b": null}}'), [["a", 2], ["b", undefined]]);
  deepEqual(sizesOf(""), []);
});

Deno.test("topics by key, names alone, aliases, inline types and spec roots", () => {
  const text = `
    topics:
      0x41b1d593: Celsius
      fire:
      on: { fields: &xy [{ name: x, type: i16 }, { name: y, type: i16 }] }
      off: { align: 8, fields: *xy }
      wheel: msg.rover.drive.v1/Wheel
    types:
      Celsius: double
    specs: [spec]`;
  const { topics } = parseSchema(text, { file: fixture("xrpkt.yaml"), readRoot: readSpecRoot });
  deepEqual(topics.map(({ name, type }) => [name, type?.size]), [
    [undefined, 8],
    ["fire", undefined],
    ["on", 4],
    ["off", 8],
    ["wheel", undefined],
  ]);
  equal(topics[4].type.fields[0].name, "rpm");
});

Deno.test("a mistake is an error with its file and line", () => {
  const struct = (...fields) =>
    `types:\n  A:\n    fields:\n${fields.map((field) => `      - { ${field} }\n`).join("")}`;
  const chain = (count, fields) =>
    `types:\n  T0: u8\n${
      Array.from({ length: count }, (_, i) =>
        `  T${count - i}: { size: 1, fields: [${fields(`T${count - i - 1}`)}] }\n`).join("")
    }`;
  const mistakes = [
    ["topcis:\n  a: u8", /:1: unknown key "topcis"; did you mean "topics"/],
    ["topics:\n  a: u8\n  a: u8", /:3: duplicate key "a"/],
    ["topics:\n  a: u8\n  b: Nva\ntypes:\n  Nav: u8", /:3: unknown type "Nva"; did you mean "Nav"/],
    ["topics:\n  plumless:\n  buckeroo:", /:3: .* have the same key/],
    ["topics:\n  - a", /:2: expected a mapping/],
    ["topics:\n\ta: u8", /:2: Tabs/],
    ["topics:\n  a: u8[16777216]", /:2: .*limit is 16 MiB/],
    ["version: 2", /:1: expected schema version 1/],
    ["types:\n  u8: i8", /:2: "u8" is a built-in type/],
    [
      "types:\n  E:\n    enum: u8\n    values:\n      A: 1\n      B: 256",
      /:6: "B" is 256, which is not a uint8/,
    ],
    ["specs: [nowhere]", /:1: the spec root nowhere does not exist/],
    [struct("name: x, type: u8", "name: x, type: u8"), /:5: duplicate field "x"/],
    [struct("name: x, type: u8", "name: y, type: A"), /:5: .*cycle is A -> A/],
    [struct("name: x, type: u8, bits: 9"), /:4: field "x" has 9 bits/],
    [struct("name: x, type: f32, bits: 3"), /:4: .*only an integer/],
    [struct("name: x, type: string"), /:4: string has no fixed size/],
    [struct("name: x, type: u8, offset: 1"), /:4: .*must state its size/],
    [struct("name: x, type: u8[3]"), /:4: .*in quotes/],
    [struct("name: x"), /:4: the key "type" is missing/],
    [
      `${struct("name: x, type: u32", "name: y, type: u8")}    size: 5`,
      /:6: A states size 5, but its fields take 8; is it packed/,
    ],
    [
      `${struct("name: x, type: u32, offset: 2")}    size: 4`,
      /:4: field "x" ends past the size of 4/,
    ],
    [
      chain(3000, (type) => `{ name: a, type: ${type} }`),
      /:\d+: types nest deeper than the limit of 128/,
    ],
    [
      chain(
        60,
        (type) => `{ name: a, type: ${type}, offset: 0 }, { name: b, type: ${type}, offset: 0 }`,
      ),
      /values; the limit is/,
    ],
    [`topics: ${"[".repeat(1_000_000)}`, /:1: nested deeper/],
  ];
  for (const [text, pattern] of mistakes) {
    throws(
      () => parseSchema(text, { file: "s.yaml", readRoot: readSpecRoot }),
      ({ message }) => message.startsWith("s.yaml:") && pattern.test(message),
    );
  }
});

Deno.test("aliases that multiply are refused, and unread ones are never expanded", () => {
  const fields = Array.from({ length: 900 }, (_, i) => `{ name: f${i}, type: u8 }`);
  const copies = Array.from({ length: 900 }, (_, i) => `  T${i}: *all\n`).join("");
  throws(
    () => parseSchema(`types:\n  All: &all { fields: [${fields}] }\n${copies}`),
    /aliases repeat more than the limit/,
  );
  const laughs = Array.from({ length: 40 }, (_, i) => `  - &l${i + 1} [*l${i}, *l${i}, *l${i}]\n`)
    .join("");
  deepEqual(sizesOf(`description:\n  - &l0 ha\n${laughs}topics: { a: u8 }`), [["a", 1]]);
});
