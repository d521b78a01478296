import { types } from "../../mod.ts";
import { deepEqual, equal, match, ok } from "../support/assert.ts";
import { succeeds } from "../support/cli.ts";
import { concat } from "../support/damage.ts";
import { utf8 } from "../support/fixtures.ts";
import { packetOf, temperature, topicOf } from "../support/packets.ts";
import { tempDir, testWith } from "../support/tools.ts";

const dataOf = (html) => JSON.parse(/id="data">(.*?)<\/script>/s.exec(html)[1]);

Deno.test("a long capture is thinned to a small page that keeps every spike and counts every fault", async () => {
  const topic = topicOf("volts", types.float32);
  const spikes = new Map([[1, 36.6], [150_001, -50], [299_999, 70]]);
  const stdin = concat(
    Array.from(
      { length: 300_000 },
      (
        _,
        i,
      ) => [
        topic.packData(spikes.get(i) ?? Math.sin(i), 1000 * i),
        ...i % 100 === 50 ? [utf8("!")] : [],
      ],
    ).flat(),
  );
  const { stdout } = await succeeds("plot --topic volts=f32 --allow noise", { stdin });
  const { plots: [{ times, series: [{ values }] }], marks } = dataOf(stdout);
  ok(stdout.length < 400_000);
  for (const [i, value] of spikes) ok(Math.abs(times[values.indexOf(value)] - 1000 * i) < 200_000);
  deepEqual([marks.length <= 500, marks.reduce((sum, { count }) => sum + count, 0)], [true, 3000]);
});

testWith(
  ["chromium"],
  "the page works offline in a browser, and markup in it stays text",
  async () => {
    const name = "</script><img src onerror<alert(1)>\x1b[1m";
    const run = (from) =>
      Array.from({ length: 100 }, (_, i) => [
        temperature(i, from + 10_000 * i),
        packetOf(name, types.position(types.float32), { x: i, y: NaN, z: -i }, from + 10_000 * i),
        packetOf("stranger", types.bool, true, from + 10_000 * i),
      ]).flat();
    using dir = tempDir({
      "<b>run.bin": concat([...run(0), utf8("<script>alert(2)</script><!--"), ...run(50_000)]),
      "xrpkt.yaml": JSON.stringify({ topics: { temperature: "f64", [name]: "Vector3f" } }),
    });
    await succeeds("plot <b>run.bin -o run.html --allow noise", { dir });
    await using browser = await (await import("../support/browser.ts")).openPage(
      dir.path("run.html"),
    );
    const { page, problems } = browser;
    const times = () => page.locator(".u-series:first-child .u-value").allTextContents();
    equal(await page.locator("canvas").count(), 3);
    equal(await page.locator("img, b").count(), 0);
    match(
      await page.locator("h2").nth(1).textContent(),
      /^<\/script><img src onerror<alert\(1\)>\\u001b\[1m/,
    );
    match(await page.locator("details").textContent(), /fault.*<script>alert\(2\).*restart/);

    const { x, y, width } = await page.locator(".u-over").first().boundingBox();
    const timeAt = async (share) => {
      await page.mouse.move(x + share * width, y + 40);
      await page.waitForTimeout(100);
      const [first, ...others] = await times();
      deepEqual(others, [first, first], "the cursor is shared");
      return parseFloat(first);
    };
    const [left, right] = [await timeAt(0.25), await timeAt(0.4)];
    await page.mouse.down();
    await timeAt(0.25);
    await page.mouse.up();
    ok(
      Math.abs(await timeAt(0.99) - right) < 0.03 && Math.abs(await timeAt(0.01) - left) < 0.03,
      "dragging zooms",
    );
    await page.mouse.dblclick(x + width / 2, y + 40);
    equal(await timeAt(0.25), left);
    deepEqual(problems, []);
  },
);
