import type { Topic } from "./topic.ts";

const topicsOfDomain = new Map<string, Map<number, Topic>>();

/**
 * A name space for topics. It is not part of a key, and never reaches the wire.
 *
 * @example
 * ```ts
 * import { Topic, types } from "@xrpkt/xrpkt";
 *
 * const topic = Topic.create("yaw", types.float32, new Domain("gimbal"));
 * console.log(Topic.find("yaw", new Domain("gimbal")) === topic); // true
 * ```
 */
export class Domain {
  readonly name: string | undefined;
  /** Its topics by key. */
  readonly topics: Map<number, Topic>;

  /** As in LibXR, domains of one name are the same domain. One with no name stands alone. */
  constructor(name?: string) {
    this.name = name;
    this.topics = name !== undefined && topicsOfDomain.get(name) || new Map();
    if (name !== undefined) topicsOfDomain.set(name, this.topics);
  }
}
