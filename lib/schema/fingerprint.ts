import { createHash } from "node:crypto";
import type { Type } from "../payload/model.ts";
import { signatureOf } from "../payload/signature.ts";

/** The SHA-256 of a type's normal form, in hex. */
export function fingerprintOf(type: Type): string {
  return createHash("sha256").update(signatureOf(type)).digest("hex");
}
