import type { Message } from "./message_queue.ts";
import type { Server } from "./server.ts";
import type { Topic } from "./topic.ts";

/** A message, and the topic that it came on. */
export interface TopicMessage extends Message<unknown> {
  readonly topic: Topic;
}

/**
 * Turns a byte stream into the messages of a server's registered topics.
 *
 * @example
 * ```ts
 * import { Server, Topic, types } from "@xrpkt/xrpkt";
 *
 * const topic = Topic.create("current", types.float32);
 * const server = new Server(512);
 * server.register(topic);
 * const bytes = ReadableStream.from([topic.packData(2.5)]);
 * for await (const { topic, value } of bytes.pipeThrough(new MessageStream(server))) {
 *   console.log(topic.name, value); // current 2.5
 * }
 * ```
 */
export class MessageStream extends TransformStream<Uint8Array, TopicMessage> {
  constructor(server: Server) {
    const unsubscribers: (() => void)[] = [];
    const close = () => unsubscribers.forEach((unsubscribe) => unsubscribe());
    // Set only while the server reads this stream, as others may publish to the same topics.
    let output: TransformStreamDefaultController<TopicMessage> | undefined;
    const read = (controller: typeof output, step: () => void) => {
      for (const topic of server.topics.slice(unsubscribers.length)) {
        unsubscribers.push(topic.registerCallback((value, timestamp) => {
          output?.enqueue({ topic, value, timestamp });
        }));
      }
      output = controller;
      try {
        step();
      } catch (error) {
        close();
        throw error;
      } finally {
        output = undefined;
      }
    };
    super({
      transform: (chunk, controller) => read(controller, () => server.parseData(chunk)),
      flush(controller) {
        read(controller, () => server.end());
        close();
      },
      cancel: close,
    });
  }
}
