import type { ByteBuffer } from "../../lib/wire/byte_buffer.ts";
import type { Catalog } from "../catalog.ts";
import type { Output } from "../io/output.ts";
import { chunksOf, readableOf } from "../io/source.ts";
import { wholeLines } from "../io/text_lines.ts";
import type { Arguments } from "../usage/arguments.ts";
import { RecordPacker } from "./record_packer.ts";
import { StdinPacker } from "./stdin_packer.ts";

/** Packs each line of stdin into `buffer` as it comes, and calls `packed` after each packet. */
export async function packStdin(
  args: Arguments,
  catalog: Catalog,
  output: Output,
  buffer: ByteBuffer,
  packed: () => void,
): Promise<void> {
  const packer = new StdinPacker(
    new RecordPacker(args, catalog, buffer, packed),
    args.text("lines"),
  );
  const chunks = chunksOf(readableOf(Deno.stdin), "stdin");
  for await (const text of wholeLines(chunks, () => packer.linesSoFar)) {
    await packer.read(text);
    await output.flush();
    if (output.isClosed) return;
  }
  packer.end();
}
