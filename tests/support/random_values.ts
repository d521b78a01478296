const FLOATS = [NaN, Infinity, -Infinity, -0, 0, 1e-40, 36.6];
const TEXTS = [
  "",
  "a",
  "温度",
  "=1+1",
  "'",
  '"a,b";',
  " x ",
  "two\nlines\r",
  "\x1b[2J",
  "\ufeffé",
  "-",
  "\\n",
  "null",
];

function randomInteger({ signed, size, family }, random, bits = 8 * size) {
  const raw = random.pick([
    0n,
    -1n,
    1n << BigInt(bits - 1),
    BigInt(random.uint32()) << 32n | BigInt(random.uint32()),
  ]);
  const value = (signed ? BigInt.asIntN : BigInt.asUintN)(bits, raw);
  return family === "bigint" ? value : Number(value);
}

/**
 * A value of any type without unions, in the form that decoding gives, with edge cases among them.
 */
export function randomValue(type, random, bits) {
  const list = (length) => Array.from({ length }, () => randomValue(type.element, random));
  switch (type.kind) {
    case "scalar": {
      if (type.family === "bool") return random.chance(0.5);
      if (type.family !== "float") return randomInteger(type, random, bits);
      const value = random.chance(0.3) ? random.pick(FLOATS) : random.reading() / 3;
      return type.size === 4 ? Math.fround(value) : value;
    }
    case "enum": {
      const value = random.chance(0.7)
        ? random.pick([...type.values.values()])
        : randomInteger(type.base, random, bits);
      return [...type.values].find(([, each]) => each === value)?.[0] ?? value;
    }
    case "chars":
      return random.pick(
        TEXTS.filter((text) => new TextEncoder().encode(text).length <= type.size),
      );
    case "string":
      return random.pick(TEXTS);
    case "bytes":
      return random.bytes(random.below(5)).slice();
    case "array":
      return type.element.name === "uint8" ? Uint8Array.from(list(type.length)) : list(type.length);
    case "vector": {
      const items = list(type.length ?? random.pick([0, 1, 3, type.element.size ? 40 : 2]));
      const { family, accessor } = type.element;
      return family && family !== "bool" ? globalThis[`${accessor}Array`].from(items) : items;
    }
    default:
      return Object.fromEntries(
        type.fields.filter(({ optional }) => !optional || random.chance(0.6))
          .map(({ name, type, bits }) => [name, randomValue(type, random, bits)]),
      );
  }
}
