import { XrError } from "../lib/wire/error.ts";
import { choices, quote } from "../lib/payload/naming.ts";
import { CliError, EXIT, usageError } from "./exit.ts";
import { report } from "./io/stderr.ts";
import { Arguments } from "./usage/arguments.ts";
import { type CommandName, COMMANDS } from "./usage/commands.ts";

// Each command loads only its own code, so that one `pack` starts fast.
const LOADERS: Record<CommandName, () => Promise<{ run(args: Arguments): Promise<number> }>> = {
  pack: () => import("./commands/pack.ts"),
  parse: () => import("./commands/parse.ts"),
  check: () => import("./commands/check.ts"),
  send: () => import("./commands/send.ts"),
  replay: () => import("./commands/replay.ts"),
  schema: () => import("./commands/schema.ts"),
  import: () => import("./commands/import.ts"),
  monitor: () => import("./commands/monitor.ts"),
  plot: () => import("./commands/plot.ts"),
  completions: () => import("./commands/completions.ts"),
};

function commandNamed(name: string): CommandName {
  if (Object.hasOwn(COMMANDS, name)) return name as CommandName;
  throw usageError(`Unknown command ${quote(name)}${choices(name, Object.keys(COMMANDS))}`);
}

async function dispatch([first, ...rest]: string[]): Promise<number> {
  const help = () => import("./usage/help.ts");
  if (first === undefined) return (await help()).printMissingCommand();
  if (first === "--version" || first === "-V") return (await help()).printVersion();
  if (["help", "--help", "-h"].includes(first)) {
    return (await help()).printHelp(rest.length > 0 ? commandNamed(rest[0]) : undefined);
  }
  const name = commandNamed(first), args = new Arguments(name, rest);
  return args.has("help") ? (await help()).printHelp(name) : (await LOADERS[name]()).run(args);
}

function exitCodeOf(error: unknown): number {
  if (error instanceof AggregateError) return exitCodeOf(error.errors[0]);
  if (error instanceof CliError || error instanceof XrError) {
    report(error.message, "red");
    return error instanceof CliError ? error.exitCode : EXIT.usage;
  }
  console.error("xrpkt: internal error; please report it:", error);
  return EXIT.bug;
}

// A read that is still pending would keep the process alive.
Deno.exit(await dispatch(Deno.args).catch(exitCodeOf));
