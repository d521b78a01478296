import { AT, TAG } from "./dwarf_codes.ts";
import type { Dwarf, Entry } from "./dwarf.ts";
import { isClassTag, type Scopes } from "./scopes.ts";

/** The templates of `LibXR::Topic` whose first argument is a payload's type. */
const TAKES_PAYLOAD = /^(CreateTopic|FindOrCreate|\w*Subscriber)(<|$)/;

/** A payload's type. A C-style `typedef struct` has no name but its `spelling` as an argument. */
export interface PayloadEntry {
  readonly entry: Entry;
  readonly spelling?: string;
}

/** The entries of the types that the firmware creates topics with, or subscribes to. */
export function payloadEntries(dwarf: Dwarf, scopes: Scopes): PayloadEntry[] {
  const found: PayloadEntry[] = [];
  const seen = new Set<string>();
  const visit = (scope: Entry, depth: number) => {
    for (const child of dwarf.children(scope, (tag) => tag === TAG.subprogram || isClassTag(tag))) {
      const name = scopes.nameOf(child) ?? "";
      if (!TAKES_PAYLOAD.test(name) || seen.has(name)) continue;
      const defined = isClassTag(child.tag) ? scopes.definitionOf(child) ?? child : child;
      const [parameter] = dwarf.children(defined, (tag) => tag === TAG.templateType);
      const type = parameter && dwarf.follow(parameter, AT.type);
      // A queued subscriber is no template, but its constructor is.
      if (!type && depth === 0 && isClassTag(child.tag)) {
        for (const each of new Set([child, defined])) {
          visit(each, 1);
        }
      }
      if (!type) continue;
      found.push({ entry: type, spelling: /<(.*?) *>$/.exec(name)?.[1] });
      // Each unit repeats the same ones; only types local to a unit can differ under one name.
      if (name.includes("<") && !/anonymous|[({]/.test(name)) seen.add(name);
    }
  };
  for (const topic of scopes.find(["LibXR", "Topic"])) visit(topic, 0);
  return found;
}
