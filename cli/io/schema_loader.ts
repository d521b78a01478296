import type { Schema } from "../../lib/schema/schema.ts";
import { parseSchema } from "../../lib/schema/schema_file.ts";
import { MAX_DOCUMENT } from "../../lib/schema/yaml_node.ts";
import { readLimited } from "./files.ts";
import { decodeText } from "./text_lines.ts";

export async function loadSchema(file: string): Promise<Schema> {
  const text = decodeText(readLimited(file, MAX_DOCUMENT, "2 MiB"), (line) => `${file}:${line}`);
  // The adapter loads node:fs, which takes longer than most schemas do.
  const readRoot = text.includes("specs")
    ? (await import("./spec_files.ts")).readSpecRoot
    : undefined;
  return parseSchema(text, { file, readRoot });
}
