import { fixture, textOf } from "./fixtures.ts";
import { tool } from "./tools.ts";

export const EIGEN = "/usr/include/eigen3";

/** Compiles and links the test firmware. */
export async function buildFirmware(
  dir,
  [compiler, ...flags],
  sources = ["main.cpp", "twins.cpp"],
) {
  const common = ["-std=c++17", "-w", "-fno-exceptions", `-I${EIGEN}`, "-o", dir.path("fw.elf")];
  await tool(compiler, [
    ...flags,
    ...common,
    ...sources.map((name) => fixture(`firmware/${name}`)),
  ]);
  return dir.path("fw.elf");
}

/** The bytes of each `sample_` object, as binutils find them. */
export async function samplesOf(elf) {
  const bytes = Deno.readFileSync(elf), listing = textOf(await tool("readelf", ["-SsW", elf]));
  const sections = new Map([...listing.matchAll(/\[ *(\d+)\] \S+ +\S+ +([\da-f]+) ([\da-f]+)/g)]
    .map(([, index, address, offset]) => [index, parseInt(offset, 16) - parseInt(address, 16)]));
  return Object.fromEntries(
    [...listing.matchAll(/: ([\da-f]+) +(\d+) OBJECT .* (\d+) sample_(\w+)/g)].map(
      ([, address, size, index, name]) => {
        const start = parseInt(address, 16) + sections.get(index);
        return [name, bytes.slice(start, start + Number(size))];
      },
    ),
  );
}
