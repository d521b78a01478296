import { textOf } from "./fixtures.ts";

/** Where a program or a folder is, if it is there. */
export function locate(tool) {
  const places = tool.startsWith("/")
    ? [tool]
    : Deno.env.get("PATH").split(":").map((dir) => `${dir}/${tool}`);
  return places.find((place) => {
    try {
      return Boolean(Deno.statSync(place));
    } catch {
      return false;
    }
  });
}

/**
 * A test that needs programs or folders. Without them it is skipped and says why; CI skips none.
 */
export function testWith(tools, name, fn) {
  const missing = tools.filter((tool) => !locate(tool));
  const ignore = missing.length > 0 && !Deno.env.has("XRPKT_SKIP_NONE");
  Deno.test({ name: ignore ? `${name} (needs ${missing.join(", ")})` : name, ignore, fn });
}

/** Runs a program that must succeed, and returns its output. */
export async function tool(program, args, options = {}) {
  const result = await new Deno.Command(program, { args, ...options }).output();
  if (!result.success) throw new Error(`${program} ${args.join(" ")}: ${textOf(result.stderr)}`);
  return result.stdout;
}

/** A folder that holds `files`, and goes away at the end of a `using` block. */
export function tempDir(files = {}) {
  const root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "xrpkt-test-" }));
  const dir = {
    root,
    path: (name) => `${root}/${name}`,
    read: (name) => Deno.readFileSync(dir.path(name)),
    text: (name) => textOf(dir.read(name)),
    list: () => [...Deno.readDirSync(root)].map((entry) => entry.name).sort(),
    write(name, content) {
      Deno.mkdirSync(dir.path(name).replace(/\/[^/]*$/, ""), { recursive: true });
      (typeof content === "string" ? Deno.writeTextFileSync : Deno.writeFileSync)(
        dir.path(name),
        content,
      );
      return dir.path(name);
    },
    [Symbol.dispose]: () => Deno.removeSync(root, { recursive: true }),
  };
  for (const [name, content] of Object.entries(files)) dir.write(name, content);
  return dir;
}
