import { types } from "../../mod.ts";
import { sleep } from "../support/cli.ts";
import { temperature, topicOf } from "../support/packets.ts";
import { openPty } from "../support/pty.ts";
import { capture, flagsOf, floatTopics, MIXED } from "./inputs.ts";
import { best, cost, run, XRPKT } from "./measure.ts";

const spawn = ([program, ...args], stdout = "null") =>
  new Deno.Command(program, { args, stdout, stderr: "null" }).spawn();

async function sendRate() {
  using pty = openPty();
  let bytes = 0;
  const reading = setInterval(() => bytes += pty.take().length, 20);
  await spawn([
    ...XRPKT,
    "send",
    pty.path,
    "--topic",
    "t=u8",
    "1",
    "--rate",
    "1000",
    "--duration",
    "10s",
  ]).status;
  clearInterval(reading);
  const count = (bytes + pty.take().length) / 18;
  return {
    work: "send --rate 1000 for 10 s",
    ours: `${count} packets`,
    goal: "within 1% of 10,000",
    met: Math.abs(count - 1e4) <= 100,
  };
}

/**
 * The median and the 99th percentile of the time from a packet's last byte to a command's output.
 */
async function delays(makeCommand, packet) {
  using pty = openPty();
  const child = spawn(makeCommand(pty.path), "piped");
  const output = child.stdout.getReader();
  const times = [];
  await sleep(1000);
  for (let i = 0; i < 600; i++) {
    pty.write(packet.subarray(0, -1));
    await sleep(2);
    const start = performance.now();
    pty.write(packet.subarray(-1));
    await output.read();
    times.push(performance.now() - start);
  }
  child.kill("SIGKILL");
  await Promise.all([child.status, output.cancel()]);
  times.sort((a, b) => a - b);
  return {
    median: times[300],
    text: `median ${times[300].toFixed(2)} ms, 99% ${times[594].toFixed(2)} ms`,
  };
}

async function latency() {
  const parse = (path) => [...XRPKT, "parse", path];
  const doubtful = topicOf("t", types.uint8).packData(0x5a, 0);
  const cat = await delays(
    (path) => ["sh", "-c", 'stty -F "$0" raw -echo; exec cat "$0"', path],
    Uint8Array.of(1),
  );
  const [usual, held] = [await delays(parse, temperature(1)), await delays(parse, doubtful)];
  return [
    { work: "from a packet's last byte to its line", ours: usual.text, peer: `cat: ${cat.text}` },
    {
      work: "the same, if 0x5A near its end holds it back",
      ours: held.text,
      goal: "at most 5 ms",
      met: held.median <= 5,
    },
  ];
}

function pacedRows() {
  // The capture's packets are 100 µs apart, so this one lasts five seconds at 10,000 a second.
  const topics = floatTopics(MIXED);
  const path = capture("mixed", topics, 50_000 * 41);
  const large = capture("mixed", topics, 64e6);
  const packets = JSON.parse(run([...XRPKT, "check", path, "--json"])).packets;
  const replay = best(() => run([...XRPKT, "replay", path, "-"], { keep: false }), 1);
  const { seconds } = cost([...XRPKT, "monitor", large, ...flagsOf(topics)]);
  const rate = 64e6 / 41 / seconds;
  return [
    {
      work: `replay of ${(packets / 1e4).toFixed(2)} s at 10,000 packets a second`,
      ours: `${replay.toFixed(2)} s, with start-up`,
    },
    {
      work: "monitor, packets taken in a second",
      ours: `${(rate / 1e6).toFixed(1)} million`,
      goal: "10,000",
      met: rate >= 1e4,
    },
  ];
}

export const cases = { "live-send": sendRate, "live-latency": latency, "live-paced": pacedRows };
