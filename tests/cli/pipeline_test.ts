import { deepEqual, equal, match, ok } from "../support/assert.ts";
import { eventually, refuses, shell, sleep, start, succeeds, xrpkt } from "../support/cli.ts";
import { concat } from "../support/damage.ts";
import { hex, jsonLines, vectors } from "../support/fixtures.ts";
import { temperature, topicOf } from "../support/packets.ts";
import { tempDir, testWith } from "../support/tools.ts";

const MANY = concat(Array.from({ length: 60_000 }, (_, i) => temperature(i, i)));

Deno.test("each packet comes out as it arrives, also one that look-ahead holds or a cut frame hides", async () => {
  const running = start("parse --json"), count = () => jsonLines(running.stdout).length;
  const cut = topicOf("long").packRaw(new Uint8Array(5000), 0).subarray(0, 40);
  const pieces = [
    temperature(1),
    topicOf("t").packRaw(hex("5a"), 0),
    concat([cut, temperature(2)]),
  ];
  for (const [i, piece] of pieces.entries()) {
    await running.write(piece);
    await eventually(() => count() === i + 1);
  }
  await running.closeInput();
  match((await running.done()).stderr, /3 packets .*1 truncated/);
});

Deno.test("a file gets its look-ahead across the edge of a read", async () => {
  const tail = hex(vectors("streams").find(({ needs_lookahead }) => needs_lookahead).bytes);
  const filler = (size) => topicOf("filler").packRaw(new Uint8Array(size - 17), 0);
  // The cut frame would end just where the first read of 256 KiB does.
  using dir = tempDir({
    "in.bin": concat([...Array(3).fill(filler(65536)), filler(65536 - 66), tail]),
  });
  deepEqual(
    jsonLines((await xrpkt("parse in.bin --faults", { dir })).stdout).map((
      { fault, length },
    ) => [fault, length]),
    [["truncated", 38]],
  );
});

Deno.test("a closed pipe ends an endless run quietly", async () => {
  using dir = tempDir({ "many.bin": MANY });
  const script =
    `(while cat many.bin; do :; done) 2>/dev/null | xrpkt parse | head -n 1; echo "\${PIPESTATUS[1]}"
    yes 1 2>/dev/null | xrpkt pack --stdin --topic t | head -c 1 >/dev/null; echo "\${PIPESTATUS[1]}"`;
  const { stdout, stderr } = await shell(script, { dir });
  deepEqual([stdout.split("\n").slice(1), stderr], [["0", "0", ""], ""]);
});

testWith(
  ["perl"],
  "no write is short or repeated, on a non-blocking pipe or socket with a slow reader",
  async () => {
    using dir = tempDir({ "many.bin": MANY });
    for (const pair of ["pipe(R, W)", "socketpair(R, W, AF_UNIX, SOCK_STREAM, 0)"]) {
      const relay = `use Fcntl; use Socket; ${pair}; fcntl(W, F_SETFL, O_NONBLOCK);
      if (!fork) { open(STDOUT, ">&W"); exec @ARGV } close W;
      while (sysread(R, $b, 30000)) { print $b; select(undef, undef, undef, 0.002) }`;
      const { bytes } = await shell(
        `export -f xrpkt; perl -e '${relay}' bash -c 'xrpkt parse many.bin --format bin'`,
        { dir },
      );
      ok(bytes.length === MANY.length && bytes.every((byte, i) => byte === MANY[i]), pair);
    }
  },
);

for (const [signal, code] of [["SIGINT", 130], ["SIGTERM", 143]]) {
  Deno.test(`${signal} completes the output and prints the summary`, async () => {
    using dir = tempDir({ "out.jsonl": "old" });
    const running = start("parse --json -o out.jsonl --record raw.bin", { dir });
    await running.write(temperature(1));
    await eventually(() => dir.list().includes("raw.bin") && dir.read("raw.bin").length === 25);
    running.kill(signal);
    const result = await running.done();
    deepEqual([result.code, jsonLines(dir.text("out.jsonl")).length, dir.list()], [code, 1, [
      "out.jsonl",
      "raw.bin",
    ]]);
    match(result.stderr, /1 packet in 25 bytes/);
  });
}

Deno.test("a signal completes the output of pack --stdin, without its half line", async () => {
  using dir = tempDir();
  const running = start("pack --stdin --topic t=u8 -o out.bin", { dir });
  await running.write("1\n2");
  await eventually(() => dir.list().length === 1 && dir.read("out.bin").length > 0);
  running.kill("SIGINT");
  deepEqual([(await running.done()).code, dir.read("out.bin").length], [130, 18]);
});

Deno.test("a signal is heard in a long file, and behind a reader that has stopped reading", async () => {
  using dir = tempDir({
    "many.bin": MANY,
    "huge.bin": concat([temperature(1), hex("00"), temperature(2)]),
  });
  Deno.truncateSync(dir.path("huge.bin"), 2 ** 38);
  const busy = start("parse huge.bin", { dir });
  const blocked = start("parse many.bin --record raw.bin", { dir, readsOutput: false });
  await eventually(() => busy.stdout !== "" && dir.list().includes("raw.bin"));
  await sleep(200);
  for (const running of [busy, blocked]) running.kill("SIGINT");
  deepEqual([(await busy.done()).code, (await blocked.done()).code], [130, 130]);
});

Deno.test("a FIFO is a source, and --timeout covers the wait for its other end", async () => {
  using dir = tempDir({ "one.bin": temperature(1) });
  equal(
    (await shell("mkfifo fifo; cat one.bin > fifo & xrpkt parse fifo --field size", { dir }))
      .stdout,
    "8\n",
  );
  for (const args of ["fifo", "one.bin -o fifo", "one.bin --record fifo"]) {
    equal((await xrpkt(`parse ${args} --timeout 100ms`, { dir })).code, 124);
  }
});

Deno.test("no output silently replaces data", async () => {
  using dir = tempDir({
    "in.bin": temperature(1),
    "old": "precious",
    "xrpkt.yaml": "topics: { t: u8 }",
  });
  Deno.symlinkSync("in.bin", dir.path("link"));
  for (
    const args of [
      "parse in.bin -o link",
      "parse in.bin -o xrpkt.yaml",
      "check in.bin --junit in.bin",
      "parse in.bin --record link --force",
    ]
  ) {
    await refuses(args, 2, /would be lost/, { dir });
  }
  equal((await shell("xrpkt parse -o in.bin < in.bin", { dir })).code, 2);
  await refuses("parse in.bin --record old", 2, /--append.*--force/, { dir });
  await refuses("parse /dev/ttyNONE0 --record old --force", 3, /ttyNONE0/, { dir });
  await refuses("parse /dev/ttyNONE0 -o old", 3, /ttyNONE0/, { dir });
  await refuses("parse /dev/ttyNONE0 -o new", 3, /ttyNONE0/, { dir });
  await refuses("pack --stdin --topic t -o old", 2, /line 2/, { dir, stdin: "1\n256\n" });
  deepEqual([dir.text("old"), dir.read("in.bin"), dir.list()], ["precious", temperature(1), [
    "in.bin",
    "link",
    "old",
    "xrpkt.yaml",
  ]]);
  await succeeds("parse in.bin --record old --append", { dir });
  equal(dir.read("old").length, 33);
  await succeeds("parse in.bin --record old --force", { dir });
  equal(dir.read("old").length, 25);
});

Deno.test("a full disk is exit code 3, and neither it nor a kill costs the earlier file", async () => {
  using dir = tempDir({ "many.bin": MANY, "old": "precious" });
  await refuses("parse many.bin -o /dev/full", 3, /no space left/, { dir });
  equal((await shell("xrpkt pack --topic t 1 > /dev/full")).code, 3);
  const full = await shell("trap '' XFSZ; ulimit -f 4096; xrpkt parse many.bin --json -o old", {
    dir,
  });
  deepEqual([full.code, dir.text("old"), dir.list()], [3, "precious", ["many.bin", "old"]]);
  const running = start("parse -o old", { dir });
  await running.write(MANY);
  running.kill("SIGKILL");
  await running.done();
  equal(dir.text("old"), "precious");
});
