import { writeAllSync } from "../io/sink.ts";
import { holdReports } from "../io/stderr.ts";
import { isOwnTerminal } from "../io/terminal.ts";

// The other screen, with no cursor and no wrapping; and back.
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l", LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";
const HOME = "\x1b[H", CLEAR_LINE = "\x1b[2K", CLEAR_BELOW = "\x1b[J";
const CTRL_C = 3, CTRL_BACKSLASH = 28, Q = 113;

/** The whole terminal, which is put back as it was however the process ends. */
export class Screen {
  readonly #releaseReports = holdReports();
  readonly #readsKeys = isOwnTerminal(0);
  #isOpen = true;

  constructor(events: { quit(byInterrupt: boolean): void; resize(): void }) {
    addEventListener("unload", () => this.close());
    if (Deno.build.os !== "windows") {
      Deno.addSignalListener("SIGWINCH", events.resize);
      Deno.addSignalListener("SIGQUIT", () => events.quit(true));
      // Stopping would leave the shell on this screen.
      Deno.addSignalListener("SIGTSTP", () => {});
    }
    this.#write(ENTER);
    if (this.#readsKeys) this.#readKeys(events.quit).catch(() => {});
  }

  get size(): { columns: number; rows: number } {
    try {
      const { columns, rows } = Deno.consoleSize();
      return { columns: columns || 80, rows: rows || 24 };
    } catch {
      return { columns: 80, rows: 24 };
    }
  }

  draw(lines: readonly string[]): void {
    const below = lines.length < this.size.rows ? `\r\n${CLEAR_BELOW}` : "";
    if (this.#isOpen) {
      this.#write(HOME + lines.map((line) => CLEAR_LINE + line).join("\r\n") + below);
    }
  }

  close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#write(LEAVE);
    try {
      if (this.#readsKeys) Deno.stdin.setRaw(false);
    } catch {
      // The terminal is gone.
    }
    this.#releaseReports();
  }

  async #readKeys(quit: (byInterrupt: boolean) => void): Promise<void> {
    Deno.stdin.setRaw(true);
    const keys = new Uint8Array(64);
    for (let count; (count = await Deno.stdin.read(keys)) !== null;) {
      const typed = keys.subarray(0, count),
        interrupts = typed.includes(CTRL_C) || typed.includes(CTRL_BACKSLASH);
      if (interrupts || typed.includes(Q)) quit(interrupts);
    }
  }

  #write(text: string): void {
    try {
      writeAllSync(Deno.stdout, new TextEncoder().encode(text));
    } catch {
      // The terminal is gone, and SIGHUP ends the run.
    }
  }
}
