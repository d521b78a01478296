import { types } from "../../mod.ts";

const INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"];
const C_NAMES = { float32: "float", float64: "double", bool: "bool" };

/** Random structs that nest one another, each as a type and as C++. */
export function randomStructs(random, count) {
  const structs = [];
  const field = (name) => {
    const scalar = random.pick([...INTEGERS, ...Object.keys(C_NAMES)]);
    const small = structs.filter(({ type }) => type.parts < 30);
    const inner = small.length > 0 && random.chance(0.2) ? random.pick(small).type : undefined;
    const type = inner ?? types[scalar], spelled = inner?.name ?? C_NAMES[scalar] ?? `${scalar}_t`;
    if (random.chance(0.05)) return [types.chars(5), `char ${name}[5];`];
    if (!inner && type.family !== "float" && random.chance(0.45)) {
      const bits = scalar === "bool" ? 1 : random.between(1, 8 * type.size);
      return [{ type, bits }, `${spelled} ${name} : ${bits};`];
    }
    const lengths = Array.from(
      { length: random.pick([0, 0, 0, 0, 1, 2]) },
      () => random.between(1, 3),
    );
    return [
      lengths.reduceRight(types.array, type),
      `${spelled} ${name}${lengths.map((n) => `[${n}]`).join("")};`,
    ];
  };
  while (structs.length < count) {
    const name = `S${structs.length}`, packed = random.chance(0.35);
    const fields = Array.from({ length: random.between(1, 7) }, (_, i) => field(`f${i}`));
    structs.push({
      type: types.struct(Object.fromEntries(fields.map(([type], i) => [`f${i}`, type])), {
        name,
        packed,
      }),
      source: `struct ${packed ? "__attribute__((packed)) " : ""}${name} { ${
        fields.map(([, text]) => text).join(" ")
      } };`,
    });
  }
  return structs;
}

/** The value as a C++ initializer. */
export function initializer(type, value) {
  if (type.kind === "struct") {
    return `{${type.fields.map((field) => initializer(field.type, value[field.name]))}}`;
  }
  if (type.kind === "array") {
    return `{${Array.from(value, (item) => initializer(type.element, item))}}`;
  }
  if (type.kind === "chars") {
    return `{${Array.from(new TextEncoder().encode(value), (byte) => `(char)${byte}`)}}`;
  }
  if (type.family === "bigint") return `(${type.name}_t)${BigInt.asUintN(64, value)}ull`;
  if (type.family !== "float") return String(value);
  const special = {
    NaN: '__builtin_nan("")',
    Infinity: "__builtin_inf()",
    "-Infinity": "-__builtin_inf()",
  }[value];
  return `(${C_NAMES[type.name]})${
    special ?? (Object.is(value, -0) ? "-0.0" : value.toExponential())
  }`;
}
