import { crc8, crc8AfterZeros } from "./crc.ts";

const BLOCK = 256;

/**
 * CRCs of long ranges that overlap one another, in time linear in the stream.
 *
 * Back-to-back headers that each claim a long payload would otherwise cost that length apiece.
 * The CRC is linear, so a range follows from a running register noted at every block boundary.
 */
export class OverlappingCrc {
  readonly #longestRange: number;
  #marks?: Uint8Array;
  #firstMark = 0;
  #lastMark = -1;

  constructor(longestRange: number) {
    this.#longestRange = longestRange;
  }

  /** The CRC of a range from a register of 0. `base` is the stream offset of the view's byte 0. */
  of(view: DataView, base: number, start: number, end: number): number {
    if (end - start < 4 * BLOCK) return crc8(view, start, end, 0);
    // The scanner steps back by one frame at most, so two frames' worth of marks are in use.
    const marks = this.#marks ??= new Uint8Array(2 * Math.ceil(this.#longestRange / BLOCK) + 4);
    const first = Math.ceil((base + start) / BLOCK);
    const last = Math.floor((base + end) / BLOCK);
    if (first < this.#firstMark || first > this.#lastMark) this.#firstMark = this.#lastMark = first;
    for (let mark = this.#lastMark; mark < last; mark = ++this.#lastMark) {
      const at = mark * BLOCK - base;
      marks[(mark + 1) % marks.length] = crc8(view, at, at + BLOCK, marks[mark % marks.length]);
    }
    const head = crc8(view, start, first * BLOCK - base, 0);
    const middle = marks[last % marks.length] ^
      crc8AfterZeros(head ^ marks[first % marks.length], (last - first) * BLOCK);
    return crc8(view, last * BLOCK - base, end, middle);
  }
}
