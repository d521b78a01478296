// The one import of the assertion library, so that changing it is a change of this file.
// The strict ones are taken by their full names: under Deno, the short ones compare loosely.
export {
  deepStrictEqual as deepEqual,
  doesNotMatch,
  match,
  notStrictEqual as notEqual,
  ok,
  rejects,
  strictEqual as equal,
  throws,
} from "node:assert/strict";
