import { getterOf } from "../../lib/payload/paths.ts";
import { plainPrinterOf, printed } from "../../lib/payload/printer.ts";
import { type Test, valueTest } from "../../lib/analysis/comparison.ts";
import { conditionError, parseCondition } from "../../lib/analysis/condition.ts";
import type { Catalog } from "../catalog.ts";
import { subjectOf } from "./subjects.ts";

/** The conditions of `--where` or `--until`, by topic. */
export class Filter {
  readonly #tests = new Map<number, Test>();
  /** The topics whose latest packet does not meet their conditions. */
  readonly #unmet = new Set<number>();
  readonly #describers: (() => string)[] = [];

  constructor(texts: readonly string[], catalog: Catalog) {
    for (const condition of texts.map(parseCondition)) {
      if (condition.measure) {
        throw conditionError(condition.text, `${condition.measure}( ) works only in --expect`);
      }
      const { topic: { key }, path } = subjectOf(catalog, condition);
      const get = getterOf(path.steps),
        test = valueTest(condition, path.type),
        earlier = this.#tests.get(key);
      let last: unknown;
      const own: Test = (value) => test(last = get(value) ?? null);
      this.#tests.set(key, earlier ? (value) => [earlier(value), own(value)].every(Boolean) : own);
      this.#unmet.add(key);
      // Bytes were only borrowed, so they can't be shown later.
      const found = () =>
        last === undefined
          ? "its topic never came"
          : path.type.kind === "bytes"
          ? "other bytes came"
          : `last ${printed(plainPrinterOf(path.type), last)}`;
      this.#describers.push(() => `${condition.text} (${found()})`);
    }
  }

  get keys(): Iterable<number> {
    return this.#tests.keys();
  }

  /** Each condition, with the last value that it saw. */
  get unmetText(): string {
    return this.#describers.map((describe) => describe()).join(" and ");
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
