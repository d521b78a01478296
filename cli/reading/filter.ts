import { getterOf } from "../../lib/payload/paths.ts";
import { type Test, valueTest } from "../../lib/analysis/comparison.ts";
import { conditionError, parseCondition } from "../../lib/analysis/condition.ts";
import type { Catalog } from "../catalog.ts";
import { subjectOf } from "./subjects.ts";

/** The conditions of `--where` or `--until`, by topic. */
export class Filter {
  readonly texts: readonly string[];
  readonly #tests = new Map<number, Test>();
  /** The topics whose latest packet does not meet their conditions. */
  readonly #unmet = new Set<number>();

  constructor(texts: readonly string[], catalog: Catalog) {
    this.texts = texts;
    for (const condition of texts.map(parseCondition)) {
      if (condition.measure) {
        throw conditionError(condition.text, `${condition.measure}( ) works only in --expect`);
      }
      const { topic: { key }, path } = subjectOf(catalog, condition);
      const get = getterOf(path.steps),
        test = valueTest(condition, path.type),
        earlier = this.#tests.get(key);
      this.#tests.set(
        key,
        earlier ? (value) => earlier(value) && test(get(value)) : (value) => test(get(value)),
      );
      this.#unmet.add(key);
    }
  }

  get keys(): Iterable<number> {
    return this.#tests.keys();
  }

  /** Whether a value meets all of the conditions on its topic. Undefined if there are none. */
  testFor(key: number | undefined): Test | undefined {
    return this.#tests.get(key!);
  }

  /** Takes a topic's latest value, and says whether every condition now holds. */
  update(key: number, value: unknown): boolean {
    if (this.#tests.get(key)!(value)) this.#unmet.delete(key);
    else this.#unmet.add(key);
    return this.#unmet.size === 0;
  }
}
