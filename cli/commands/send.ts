import { ByteBuffer } from "../../lib/wire/byte_buffer.ts";
import { counted } from "../../lib/wire/fault.ts";
import { quote } from "../../lib/payload/naming.ts";
import { Catalog } from "../catalog.ts";
import { EXIT, usageError } from "../exit.ts";
import { type Destination, drain, openDestination } from "../io/destination.ts";
import { Output } from "../io/output.ts";
import { Stopper } from "../io/stopper.ts";
import { jsonLines } from "../output/json_lines.ts";
import { textLines } from "../output/text_lines.ts";
import { packerOfArguments } from "../packing/topic_packer.ts";
import { readOptions } from "../reading/read_options.ts";
import { Reader } from "../reading/reader.ts";
import { conclude, endingFailures, faultFailure } from "../reading/verdict.ts";
import type { Arguments } from "../usage/arguments.ts";

/** After the last of `--count` packets, how long a reply may take if no flag says, in milliseconds. */
const REPLY_WAIT = 1000;
const BATCH = 64 * 1024;

export async function run(args: Arguments): Promise<number> {
  const [operand, ...words] = args.operands;
  if (operand === undefined) {
    throw usageError("Expected a link: a serial port, tcp://HOST:PORT, or - for stdout");
  }
  const catalog = await Catalog.load(args),
    pack = packerOfArguments(args, catalog, words, { assumesType: false });
  pack(new ByteBuffer());
  const rate = args.positive("rate"), count = args.count("count") ?? (rate ? Infinity : 1);
  const options = readOptions(args, catalog, []), { until, duration, timeout } = options;

  const stopper = new Stopper().stopOnSignals();
  stopper.stopAfter(timeout, "timeout");
  const destination = await openDestination(operand, args.count("baud"), stopper),
    link = destination?.link;
  if (destination && !link && (until || options.recording)) {
    throw usageError(
      `--until and --record need a link that can be read, and ${quote(operand)} can't`,
    );
  }
  const sources = link
    ? [{
      name: quote(operand),
      kind: "link" as const,
      open: () => Promise.resolve({ ...link, close() {} }),
    }]
    : [];
  const reader = new Reader({ ...options, sources, count: undefined }, stopper);

  let sent = 0;
  const sendAll = async ({ output }: Destination) => {
    const packet = new ByteBuffer(), start = performance.now();
    while (sent < count && !stopper.reason && !output.isClosed) {
      // Each packet has its time from the start, so a late one doesn't delay the rest.
      const due = rate
        ? Math.min(count, Math.floor((performance.now() - start) * rate / 1000) + 1)
        : count;
      const last = duration && rate ? Math.min(due, Math.ceil(duration * rate / 1e6)) : due;
      for (; sent < last && output.buffer.length < BATCH; sent++, packet.length = 0) {
        pack(packet);
        output.writePacket(packet.bytes, 0, packet.length, output.isTerminal);
      }
      await stopper.wait(output.flush());
      if (rate && sent < count) {
        await stopper.sleep(last < due ? Infinity : start + 1000 * sent / rate - performance.now());
      }
    }
    if (until && rate && !duration && !timeout) await stopper.sleep(REPLY_WAIT);
    else if (until || duration && !args.has("count") && !output.isClosed) return;
    stopper.stop("done");
  };
  if (destination) {
    if (!link) stopper.stopAfter(duration, "duration");
    const listening = link && listen(reader, args).finally(() => stopper.stop("end"));
    await Promise.all([listening, sendAll(destination)]);
    await drain(destination, stopper);
  }
  // Only a run that waits for a reply judges what comes in.
  const failures = [...endingFailures(reader), ...until ? [faultFailure(reader) ?? []].flat() : []];
  const endedEarly = stopper.reason === "duration"
    ? args.has("count")
    : stopper.reason === "end" && !duration && !until;
  if (endedEarly && sent < count) {
    failures.push(
      stopper.reason === "end" ? "the link closed" : `--duration ended before --count ${count}`,
    );
  }
  const received = until
    ? `; received ${counted(reader.packets, "packet")}, ${reader.faults.summary}`
    : "";
  const summary = `sent ${counted(sent, "packet")}${received}`;
  return destination?.output.isClosed ? EXIT.ok : conclude(reader, failures, summary);
}

/** Reads the link, and prints the packet that meets `--until`. */
function listen(reader: Reader, args: Arguments): Promise<void> {
  return Output.use(undefined, (output) => {
    const printer = args.has("json") ? jsonLines(output) : textLines(output, 0);
    return reader.run({
      open: () => undefined,
      met: (channel, packet) => printer.open(channel)!(packet),
      showsFaults: !reader.options.until,
    }, output);
  });
}
