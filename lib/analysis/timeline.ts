/** Stamps this near the newest one, in microseconds, are taken to come from the same clock. */
const SAME_CLOCK = 100_000;

/**
 * One rising time axis for a capture, in microseconds. It starts at the first timestamp, and runs
 * on where a device restarts. A topic on another clock joins it where it first appears.
 */
export class Timeline {
  start = NaN;
  /** The latest place that any packet had. */
  now = NaN;
  /** What turns the current run's timestamps into places. */
  shift = 0;
  /** Counts the restarts. */
  run = 0;
}

/** Places one topic's timestamps on a timeline. */
export class TopicClock {
  readonly #timeline: Timeline;
  #shift = 0;
  #run = -1;
  /** The last timestamp. */
  timestamp = NaN;

  constructor(timeline: Timeline) {
    this.#timeline = timeline;
  }

  /** Where the last timestamp lies. */
  get place(): number {
    return this.timestamp + this.#shift;
  }

  advance(timestamp: number): number {
    const timeline = this.#timeline;
    if (this.#run !== timeline.run || timestamp < this.timestamp) this.#realign(timestamp);
    const place = timestamp + this.#shift;
    if (place > timeline.now) timeline.now = place;
    this.timestamp = timestamp;
    return place;
  }

  #realign(timestamp: number): void {
    const timeline = this.#timeline, isNew = this.#run < 0;
    if (Number.isNaN(timeline.start)) timeline.start = timeline.now = timestamp;
    const shared = timestamp + timeline.shift;
    const joins = this.#run !== timeline.run && !(shared < this.place) &&
      Math.abs(shared - timeline.now) <= SAME_CLOCK;
    if (joins) this.#shift = timeline.shift;
    else if (isNew) this.#shift = timeline.now - timestamp;
    else if (timestamp < this.timestamp && this.#run !== timeline.run) {
      this.#shift = timeline.now - timestamp;
    } else if (timestamp < this.timestamp) {
      // A rebooted device was silent for at least its new uptime. The step back bounds that, so
      // two packets that only swapped places invent no long silence.
      const silence = Math.min(timestamp, this.timestamp - timestamp);
      this.#shift = timeline.shift = timeline.now + silence - timestamp;
      timeline.run++;
    }
    this.#run = timeline.run;
  }
}
