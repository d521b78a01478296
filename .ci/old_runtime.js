// The command, behind what Deno 1.41 lacks. Only the check of the binary uses it.
import { Buffer } from "node:buffer";
import process from "node:process";

Object.assign(globalThis, { Buffer, process });
Uint8Array.fromHex = (text) => new Uint8Array(Buffer.from(text, "hex"));
Uint8Array.prototype.toHex = function () {
  return Buffer.from(this).toString("hex");
};
Deno.FsFile.prototype.syncDataSync = function () {
  // deno-lint-ignore no-deprecated-deno-api
  Deno.fdatasyncSync(this.rid);
};
Deno.env.set("DENO_NO_DEPRECATION_WARNINGS", "1");

await import("../cli/main.ts");
