import { deepEqual } from "./support/assert.ts";
import { projectPath } from "./support/fixtures.ts";

const LAYERS = ["wire", "payload", "topic", "schema", "analysis", "firmware"];

Deno.test("lib/ imports only up its list of layers, and has no I/O and no Deno globals", () => {
  const breaches = LAYERS.flatMap((layer, rank) =>
    [...Deno.readDirSync(projectPath(`lib/${layer}`))].flatMap(({ name }) => {
      const code = Deno.readTextFileSync(projectPath(`lib/${layer}/${name}`)).replace(
        /\/\*[^]*?\*\/|\/\/.*/g,
        "",
      );
      const allowed = new RegExp(
        `^(\\./|\\.\\./(${LAYERS.slice(0, rank).join("|")})/|yaml$|node:(crypto|zlib)$)`,
      );
      const imports = [...code.matchAll(/from "([^"]+)"/g)].map(([, path]) => path).filter((path) =>
        !allowed.test(path)
      );
      return [...imports, ...code.match(/\b(Deno|process)\./g) ?? []].map((breach) =>
        `${layer}/${name}: ${breach}`
      );
    })
  );
  deepEqual(breaches, []);
});
