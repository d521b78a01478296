// The one import of the assertion library, so that changing it is a change of this file.
export {
  deepEqual,
  doesNotMatch,
  equal,
  match,
  notEqual,
  ok,
  rejects,
  throws,
} from "node:assert/strict";
