import { type Timeline, TopicClock } from "./timeline.ts";

/** The host's clock on a live link, in microseconds since the link was opened. */
export interface HostClock {
  readonly now: number;
}

/** A topic's timing, in microseconds and hertz. A figure that the packets can't give is NaN. */
export interface Timing {
  readonly rate: number;
  readonly longestGap: number;
  /** The standard deviation of the gaps. */
  readonly jitter: number;
}

/** Counts a topic's packets and measures their timing, in constant memory. */
export class TopicStats {
  count = 0;
  restarts = 0;
  smallest = 2 ** 30;
  largest = 0;
  readonly #timeline: Timeline;
  readonly #clock: TopicClock;
  readonly #host: HostClock | undefined;
  #firstSeen = NaN;
  #lastArrival = NaN;
  #longestGap = NaN;
  #restartSilence = 0;
  /** The size of the last packet that closed a gap. */
  #steadySize = -1;
  // Gaps are summed as their distance from the first, which keeps the variance exact enough.
  #firstGap = NaN;
  #deviations = 0;
  #squares = 0;

  constructor(timeline: Timeline, host?: HostClock) {
    this.#timeline = timeline;
    this.#clock = new TopicClock(timeline);
    this.#host = host;
  }

  /** `timestamp` is NaN where there is no time. */
  add(timestamp: number, size: number): void {
    const clock = this.#clock, gap = timestamp - clock.timestamp;
    // In a steady stream one test covers the first packets, restarts, a new longest gap and a new
    // size.
    if (gap >= 0 && gap <= this.#longestGap && size === this.#steadySize) {
      this.#addGap(gap);
      clock.advance(timestamp);
    } else this.#addIrregular(timestamp, gap, size);
    if (this.#host !== undefined) this.#lastArrival = this.#host.now;
    this.count++;
  }

  /** The timing so far, in which silence before the first packet and after the last one counts. */
  timing(): Timing {
    const [start, end] = this.#host
      ? [0, this.#host.now]
      : [this.#timeline.start, this.#timeline.now];
    const edges = [Math.max(0, this.#firstSeen - start), end - this.#lastSeen];
    const gaps = this.count - 1 - this.restarts, meanDeviation = this.#deviations / gaps;
    const period = gaps > 0 ? this.#firstGap + meanDeviation : 0;
    // A steady topic is silent for up to one period at each end, so only the excess lowers its
    // rate.
    const span = edges.reduce(
      (sum, edge) => sum + Math.max(0, edge - period),
      gaps * period + this.#restartSilence,
    );
    const longestGap = Math.max(this.#longestGap || 0, ...edges);
    return {
      rate: span > 0 ? (this.count - 1) * 1e6 / span : NaN,
      longestGap: this.count > 1 || longestGap > 0 ? longestGap : NaN,
      jitter: period >= 0 ? Math.sqrt(Math.max(0, this.#squares / gaps - meanDeviation ** 2)) : NaN,
    };
  }

  /** When the last packet came: by the host on a live link, else on the timeline. */
  get #lastSeen(): number {
    return this.#host ? this.#lastArrival : this.#clock.place;
  }

  #addGap(gap: number): void {
    const deviation = gap - this.#firstGap;
    this.#deviations += deviation;
    this.#squares += deviation * deviation;
  }

  #addIrregular(timestamp: number, gap: number, size: number): void {
    const before = this.#lastSeen;
    const place = this.#clock.advance(timestamp);
    const seen = this.#host?.now ?? place;
    if (this.count === 0) this.#firstSeen = seen;
    else if (gap < 0) {
      this.restarts++;
      this.#restartSilence += gap = seen - before;
    } else {
      if (!(this.#firstGap >= 0)) this.#firstGap = gap;
      this.#addGap(gap);
      this.#steadySize = size;
    }
    if (!(this.#longestGap >= gap)) this.#longestGap = gap;
    this.smallest = Math.min(this.smallest, size);
    this.largest = Math.max(this.largest, size);
  }
}
