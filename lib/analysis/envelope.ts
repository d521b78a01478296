/** What an envelope holds, as columns of equal length. */
export interface Points {
  readonly times: number[];
  /** One list for each series, with NaN where it has no value. */
  readonly series: number[][];
}

/** A bucket holds its first and last time, then a pair for each series. */
const HEADER = 2;

/**
 * Thins time series to a bounded count of points, and keeps every minimum and maximum.
 *
 * Samples share a bucket when they fall in one slice of time. When the buckets run out, the
 * slices double. A bucket keeps each series' two extremes, in the order in which they came.
 */
export class Envelope {
  readonly #stride: number;
  readonly #capacity: number;
  #cells: Float64Array;
  #count = 0;
  #slice = 0;
  /** Samples before this time belong to the last bucket. */
  #sliceEnd = -Infinity;

  constructor(seriesCount: number, capacity: number) {
    this.#stride = HEADER + 2 * seriesCount;
    this.#capacity = capacity;
    this.#cells = new Float64Array(this.#stride);
  }

  /** Whether any samples have been merged. */
  get thinned(): boolean {
    return this.#slice > 0;
  }

  /** Times must not fall. */
  add(time: number, values: Float64Array): void {
    const isNew = time >= this.#sliceEnd && this.#open(time);
    const cells = this.#cells, at = (this.#count - 1) * this.#stride;
    cells[at + 1] = time;
    for (let i = 0, pair = at + HEADER; i < values.length; i++, pair += 2) {
      if (isNew) cells[pair] = cells[pair + 1] = values[i];
      else widen(cells, pair, values[i]);
    }
  }

  points(): Points {
    const cells = this.#cells, times = [];
    const series = Array.from({ length: (this.#stride - HEADER) / 2 }, (): number[] => []);
    for (let at = 0; at < this.#count * this.#stride; at += this.#stride) {
      const varies = series.some((_, i) =>
        !Object.is(cells[at + HEADER + 2 * i], cells[at + HEADER + 2 * i + 1])
      );
      for (const side of varies || cells[at + 1] > cells[at] ? [0, 1] : [0]) {
        times.push(cells[at + side]);
        series.forEach((list, i) => list.push(cells[at + HEADER + 2 * i + side]));
      }
    }
    return { times, series };
  }

  /** Starts a bucket at `time`, unless making room has put `time` into the last one. */
  #open(time: number): boolean {
    while (this.#count === this.#capacity) {
      this.#coarsen();
      if (time < this.#sliceEnd) return false;
    }
    if (this.#cells.length === this.#count * this.#stride) {
      const cells = new Float64Array(Math.min(2 * this.#count, this.#capacity) * this.#stride);
      cells.set(this.#cells);
      this.#cells = cells;
    }
    this.#cells[this.#count++ * this.#stride] = time;
    this.#sliceEnd = this.#endOfSlice(time);
    return true;
  }

  #endOfSlice(time: number): number {
    return this.#slice === 0 ? -Infinity : (Math.floor(time / this.#slice) + 1) * this.#slice;
  }

  #coarsen(): void {
    const cells = this.#cells, stride = this.#stride;
    this.#slice = Math.max(1, 2 * this.#slice);
    let last = 0;
    for (let at = stride; at < this.#count * stride; at += stride) {
      if (cells[at] >= this.#endOfSlice(cells[last])) {
        if ((last += stride) < at) cells.copyWithin(last, at, at + stride);
        continue;
      }
      cells[last + 1] = cells[at + 1];
      for (let i = HEADER; i < stride; i++) widen(cells, last + (i & ~1), cells[at + i]);
    }
    this.#count = last / stride + 1;
    this.#sliceEnd = this.#endOfSlice(cells[last]);
  }
}

/**
 * Takes a later value into a pair of extremes: a new extreme goes last, and the other one first.
 */
function widen(cells: Float64Array, pair: number, value: number): void {
  const first = cells[pair], second = cells[pair + 1];
  if (first !== first) cells[pair] = cells[pair + 1] = value;
  else if (value > first ? value > second : value < first && value < second) {
    cells[pair] = value > first ? Math.min(first, second) : Math.max(first, second);
    cells[pair + 1] = value;
  }
}
