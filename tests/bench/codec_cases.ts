// deno-lint-ignore-file no-import-prefix -- deno.json lists only what users install
import { Parser } from "npm:binary-parser@2.3.0";
// rosmsg-serialization needs tslib, and does not declare it.
import "npm:tslib@2.8.1";
import rosmsg from "npm:@foxglove/rosmsg-serialization@2.0.4";
import protobuf from "npm:protobufjs@8.8.1";
import { Codec, CodecWorkspace, parseSchema, SchemaContext, types } from "../../mod.ts";
import { deepEqual } from "../support/assert.ts";
import { fixture } from "../support/fixtures.ts";
import { Random } from "../support/random.ts";
import { SEED } from "./inputs.ts";
import { best, ratioRow } from "./measure.ts";

const random = new Random(SEED);
const kept = Array(256);

/** Seconds for one call. Each side gets a loop of its own, and its results are kept for a while. */
function perCall(work, inputs, rounds) {
  const loop = new Function(
    "work",
    "inputs",
    "kept",
    `// ${Math.random()}
    for (let i = 0; i < ${rounds}; i++) kept[i & 255] = work(inputs[i & 255]);`,
  );
  return best(() => loop(work, inputs, kept)) / rounds;
}

/** Fields as name, type and perhaps a length; a type is a scalar's name or another such list. */
const VEC = [["x", "float32"], ["y", "float32"], ["z", "float32"]];
const STRUCTS = {
  "flat, 40 bytes": [
    ["stamp", "uint32"],
    ..."ax ay az gx gy gz heat volts".split(" ").map((name) => [name, "float32"]),
    ["rpm", "int16"],
    ["mode", "uint8"],
    ["flags", "uint8"],
  ],
  "nested with arrays, 124 bytes": [
    ["time", "float64"],
    ["position", VEC],
    ["velocity", VEC],
    ["joints", "float32", 12],
    ["currents", "int16", 8],
    ["covariance", "float32", 6],
    ["id", "uint32"],
  ],
};
const PARSER_NAMES = {
  float32: "floatle",
  float64: "doublele",
  uint32: "uint32le",
  int16: "int16le",
  uint8: "uint8",
};

function ourType(fields) {
  const typeOf = (type) => typeof type === "string" ? types[type] : ourType(type);
  return types.struct(
    Object.fromEntries(
      fields.map((
        [name, type, length],
      ) => [name, length ? types.array(typeOf(type), length) : typeOf(type)]),
    ),
    { packed: true },
  );
}

function binaryParser(fields) {
  return fields.reduce(
    (parser, [name, type, length]) =>
      typeof type !== "string"
        ? parser.nest(name, { type: binaryParser(type) })
        : length
        ? parser.array(name, { type: PARSER_NAMES[type], length })
        : parser[PARSER_NAMES[type]](name),
    new Parser(),
  );
}

function rosDefinitions(fields) {
  const define = (list) =>
    list.map(([name, type, length]) => (
      {
        name,
        type: typeof type === "string" ? type : "geo/Vec",
        isComplex: typeof type !== "string",
        isArray: Boolean(length),
        arrayLength: length,
      }
    ));
  return [{ definitions: define(fields) }, { name: "geo/Vec", definitions: define(VEC) }];
}

function valueOf(fields) {
  const leaf = (type) =>
    typeof type !== "string"
      ? valueOf(type)
      : type.startsWith("float")
      ? random.reading()
      : random.below(200);
  return Object.fromEntries(
    fields.map(([name, type, length]) => [
      name,
      length ? Array.from({ length }, () => leaf(type)) : leaf(type),
    ]),
  );
}

function structRows(name) {
  const fields = STRUCTS[name];
  const codec = new Codec(ourType(fields));
  const parser = binaryParser(fields);
  const rounds = 1e6;
  const reader = new rosmsg.MessageReader(rosDefinitions(fields));
  const writer = new rosmsg.MessageWriter(rosDefinitions(fields));
  const values = Array.from(kept, () => JSON.parse(JSON.stringify(valueOf(fields))));
  const payloads = values.map((value) => new Uint8Array(codec.encode(value).slice().buffer));
  deepEqual([parser.parse(payloads[0]), writer.writeMessage(values[0])], [values[0], payloads[0]]);
  const [peer, decoding] = [
    ["binary-parser", perCall((payload) => parser.parse(payload), payloads, rounds)],
    ["rosmsg-serialization", perCall((payload) => reader.readMessage(payload), payloads, rounds)],
  ].sort((a, b) => a[1] - b[1])[0];
  const encoding = [(value) => codec.encode(value), (value) => writer.writeMessage(value)].map((
    work,
  ) => perCall(work, values, rounds));
  const workspace = new CodecWorkspace(), output = new Uint8Array(payloads[0].length);
  const reusing = [
    (value) => codec.encode(value, workspace).bytes,
    (value) => writer.writeMessage(value, output),
  ]
    .map((work) => perCall(work, values, rounds));
  return [
    ratioRow(`decode a struct, ${name}`, peer, [
      perCall((payload) => codec.decode(payload), payloads, rounds),
      decoding,
    ], 2),
    ratioRow(`encode a struct, ${name}`, "rosmsg-serialization", reusing, 2),
    ratioRow("the same, both into new memory", "rosmsg-serialization", encoding, 2),
  ];
}

const { root: PROTO } = protobuf.parse(`syntax = "proto3";
  message Position { float x = 1; float y = 2; float z = 3; }
  message Quaternion { float x = 1; float y = 2; float z = 3; float w = 4; }
  message Pose { Position position = 1; Quaternion orientation = 2; }
  message Float32Vector { repeated float values = 1; }`);

function messageRows(name, reference, makeValue, rounds) {
  const codec = new SchemaContext().prepare(reference);
  const peer = PROTO.lookupType(reference.split("/")[1]);
  const values = Array.from(kept, makeValue), workspace = new CodecWorkspace();
  const ours = values.map((value) => codec.encode(value));
  const theirs = values.map((value) => peer.encode(value).finish());
  const decoding = perCall((payload) => peer.decode(payload), theirs, rounds);
  const encoding = perCall((value) => peer.encode(value).finish(), values, rounds);
  const nodes = ours.map((payload) => codec.decodeNodes(payload).copy());
  const row = (work, call, inputs, against, goal) =>
    ratioRow(`${work}, ${name}`, "protobufjs", [perCall(call, inputs, rounds), against], goal);
  return [
    row(
      "decode a message with a workspace",
      (payload) => codec.decode(payload, workspace),
      ours,
      decoding,
      2,
    ),
    row("decode into new memory", (payload) => codec.decode(payload), ours, decoding, 2),
    row(
      "encode a message with a workspace",
      (value) => codec.encode(value, workspace).bytes,
      values,
      encoding,
      2,
    ),
    row("encode into new memory", (value) => codec.encode(value), values, encoding, 2),
    row("decode to nodes", (payload) => codec.decodeNodes(payload, workspace), ours, decoding, 2),
    row("encode from nodes", (each) => codec.encodeNodes(each, workspace), nodes, encoding, 2),
  ];
}

const xyz = () => ({ x: random.reading(), y: random.reading(), z: random.reading() });

export const cases = {
  "struct-flat": () => structRows("flat, 40 bytes"),
  "struct-nested": () => structRows("nested with arrays, 124 bytes"),
  "message-pose": () =>
    messageRows(
      "Pose",
      "msg.core.spatial.v1/Pose",
      () => ({
        position: xyz(),
        orientation: { x: random.reading(), y: 0.5, z: 0.25, w: random.reading() },
      }),
      1e6,
    ),
  "message-floats": () =>
    messageRows(
      "1,000 floats",
      "msg.core.common.primitive.v1/Float32Vector",
      () => ({ values: Float32Array.from({ length: 1000 }, () => random.reading()) }),
      5e4,
    ),
  prepare() {
    const text = Deno.readTextFileSync(fixture("vectors/layouts.yaml"));
    const works = {
      "parseSchema, 5 topics": () => parseSchema(text),
      "a new context and prepare(Pose), as each one-shot call does": () =>
        new SchemaContext().prepare("msg.core.spatial.v1/Pose"),
    };
    return Object.entries(works).map(([work, call]) => ({
      work,
      ours: `${Math.round(perCall(call, kept, 300) * 1e6)} µs`,
    }));
  },
};
