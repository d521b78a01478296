import { eventually, shimIn } from "./cli.ts";
import { textOf } from "./fixtures.ts";
import { tool } from "./tools.ts";

/** A shell in a tmux server of its own, with `xrpkt` on its path. */
export async function openTerminal(dir, shell = "bash --norc", { columns = 100, rows = 20 } = {}) {
  const env = { ...shimIn(dir), LANG: "C.UTF-8", NO_COLOR: "", HISTFILE: "" };
  const tmux = async (...args) =>
    textOf(
      await tool("tmux", ["-u", "-f", "/dev/null", "-S", dir.path("tmux"), ...args], {
        env,
        cwd: dir.root,
      }),
    );
  await tmux("new", "-d", "-x", String(columns), "-y", String(rows), shell);
  const screen = () => tmux("capture-pane", "-p");
  return {
    tmux,
    type: (...keys) => tmux("send-keys", "--", ...keys),
    /** Waits until the screen matches, and returns it. */
    shows: (pattern) =>
      eventually(() => screen().then((text) => pattern.test(text) && text), pattern).catch(
        async (error) => {
          throw new Error(`${error.message} in:\n${await screen()}`);
        },
      ),
    [Symbol.asyncDispose]: () => tmux("kill-server"),
  };
}
