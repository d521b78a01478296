// The one import of the argument parser and of colours: moving to @std/cli and @std/fmt starts here.
import * as util from "node:util";

export const parseArgs = util.parseArgs;

export type Style = "red" | "green" | "yellow" | "cyan" | "bold" | "dim" | "inverse";

/** Styles text for a terminal, unless `NO_COLOR` is set. */
export function styled(style: Style, text: string): string {
  return Deno.noColor ? text : util.styleText(style, text, { validateStream: false });
}
