/** The time of each sample and wait, as model/time_log.h keeps it. Times are microseconds. */

/** The values of `enum entry_mark`. The writer sets `idle` whether or not it was judged. */
export const MARK = { wait: 1, beganEarlier: 2, unfinished: 4, continues: 8, idle: 16 };
/** The values of `enum waker_flag`. */
export const WAKER = { interrupt: 1, outside: 2 };
const KIND_EVENT_SHIFT = 6;

/** @typedef {{frames: number[], pid: number, tid: number, flags: number}} Waker root first */

/**
 * The TimeLog message of analyzer/pprof/pprof.proto.
 * @typedef {object} StoredLog
 * @property {number} tickNs
 * @property {number} sliceNs
 * @property {Waker[]} wakers
 * @property {Record<string, number[]>} columns
 */

/** @param {number} zigzag */
function signed(zigzag = 0) {
  return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
}

/** The entries of the counted event, by thread and then by time. */
export class TimeLog {
  /**
   * @param {StoredLog} stored
   * @param {number[]} rowOfSample -1 where it has only other events
   */
  constructor({ tickNs, sliceNs, wakers, columns }, rowOfSample) {
    const { sample, gap, duration, weight, kind, wokenBy, threshold } = columns;
    /** The rows are not divided by time, since the entries tell it all. */
    this.holdsSlices = sliceNs > 0;
    /** Lighter entries were kept by chance. */
    this.threshold = threshold[0] ?? 0;
    this.wakers = wakers;
    this.row = new Int32Array(sample.length);
    this.start = new Float64Array(sample.length);
    this.end = new Float64Array(sample.length);
    this.weight = new Float64Array(sample.length);
    this.marks = new Uint8Array(sample.length);
    /** From 1; 0 if it is not known. */
    this.waker = new Int32Array(sample.length);
    this.count = 0;
    for (let i = 0, ticks = 0, sampleWeight = 0; i < sample.length; i++) {
      const at = this.count;
      const isWait = kind[i] & MARK.wait;
      const length = duration[i] ?? 0;
      this.row[at] = rowOfSample[sample[i]];
      this.start[at] = (ticks + signed(gap[i])) * tickNs / 1e3;
      ticks += signed(gap[i]) + length;
      this.end[at] = ticks * tickNs / 1e3;
      this.weight[at] =
        signed(weight[i]) + (isWait ? Math.floor(length * tickNs / 1e3) : sampleWeight);
      sampleWeight = isWait ? sampleWeight : this.weight[at];
      this.marks[at] = kind[i];
      this.waker[at] = wokenBy[i];
      this.count += Number(kind[i] >> KIND_EVENT_SHIFT === 0 && this.row[at] >= 0);
    }
  }

  /**
   * How many entries like it the entry stands for.
   * @param {number} entry
   */
  multiple(entry) {
    return Math.max(1, this.threshold / Math.max(1, this.weight[entry]));
  }

  /**
   * Adds to each row what its entries have between two times. A wait is cut at both.
   * @param {{samples: Float64Array, weight: Float64Array, weighted: boolean}} rows
   * @param {[number, number]} times
   * @param {boolean} countsEarlier a wait that began before them counts as a sample
   */
  addTo({ samples, weight, weighted }, [from, to], countsEarlier) {
    for (let i = 0; i < this.count; i++) {
      const [start, end] = [this.start[i], this.end[i]];
      const part = end > start ? (Math.min(end, to) - Math.max(start, from)) / (end - start) :
        Number(start >= from && start < to);
      if (part > 0) {
        samples[this.row[i]] += Number(start >= from || countsEarlier) * this.multiple(i);
        weight[this.row[i]] += (weighted ? part * this.weight[i] : 1) * this.multiple(i);
      }
    }
  }
}
