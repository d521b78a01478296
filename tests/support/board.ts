import { Domain, parseSchema, Server, Topic } from "../../mod.ts";
import { concat } from "./damage.ts";
import { projectPath } from "./fixtures.ts";
import { openPty } from "./pty.ts";

export const EXAMPLE_SCHEMA = Deno.readTextFileSync(projectPath("docs/example/xrpkt.yaml"));

/** The board of the docs, on a pseudo-terminal: it streams, and its motor follows `motor_cmd`. */
export function startBoard() {
  const pty = openPty();
  const domain = new Domain();
  const server = new Server(512);
  const started = performance.now();
  const topics = Object.fromEntries(
    parseSchema(EXAMPLE_SCHEMA).topics.map((
      { name, type },
    ) => [name, Topic.create(name, type, domain)]),
  );
  let tick = 0, rpm = 0, wanted = 0, unsent = new Uint8Array(0);
  server.register(topics.motor_cmd);
  topics.motor_cmd.registerCallback((command) => wanted = command.rpm);

  const packetsOf = (millisecond) => {
    const wave = (hertz) => Math.sin(2 * Math.PI * hertz * millisecond / 1000);
    const every = (period, name, value) =>
      millisecond % period === 0 ? [topics[name].packData(value(), 1000 * millisecond)] : [];
    return [
      ...every(
        1,
        "imu",
        () => ({
          accel: { x: wave(0.4), y: 0.3 * wave(3), z: 9.81 + 0.05 * wave(17) },
          gyro: { x: 0, y: 0, z: 2 * wave(0.2) },
        }),
      ),
      ...every(20, "motor", () => ({ rpm: rpm += Math.round((wanted - rpm) / 5) })),
      ...every(100, "temperature", () => Math.round(365 + 12 * wave(0.15)) / 10),
      ...every(200, "battery", () => ({ state: "DRAINING", volts: 12.4 - millisecond / 2e5 })),
    ];
  };
  const timer = setInterval(() => {
    server.parseData(pty.take());
    const due = [];
    while (tick < performance.now() - started) due.push(...packetsOf(tick++));
    // With nobody reading, the port fills up, and whole packets are lost.
    if (unsent.length === 0) unsent = concat(due);
    unsent = unsent.subarray(pty.write(unsent));
  }, 2);
  return { path: pty.path, [Symbol.dispose]: () => (clearInterval(timer), pty.close()) };
}
