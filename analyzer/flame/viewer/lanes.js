/** The log, thread by thread: what each was doing, as a part of each column of pixels. */

import { MARK } from "./log.js";
import { KIND } from "./profile.js";
import { STATE, stateOfRow } from "./states.js";

/** What a lane shows: the states, with idling told from being blocked. */
export const DOING = ["running", "runnable", "blocked", "idle"];
export const IDLE = 3;
const MICROSECONDS_IN = new Map([["nanoseconds", 1e-3], ["microseconds", 1]]);
/** A lane of wall time is whole if its weights cover this much of its life. */
const WHOLE_LIFE = 0.9;

/**
 * One thread's entries of the log, from `from` up to `to`.
 * @typedef {object} Lane
 * @property {number} tid
 * @property {string} name its last
 * @property {number} from
 * @property {number} to
 * @property {number} busy its time that is not idle
 * @property {boolean} whole what lies between its waits is known to be time on the CPU
 */

/** @typedef {{from: number, to: number, width: number}} Span microseconds, over so many pixels */

export class Lanes {
  /**
   * @param {import("./profile.js").Profile} profile
   * @param {import("./log.js").TimeLog} log
   * @param {import("./threads.js").Threads} threads
   * @param {import("./settings.js").Settings} settings
   */
  constructor(profile, log, threads, settings) {
    this.profile = profile;
    this.log = log;
    this.threads = threads;
    /** Microseconds in a unit of weight; 0 where that is not time. */
    this.scale = MICROSECONDS_IN.get(settings.unit) ?? 0;
    this.usualGap = this.scale ? 0 : this.findUsualGap();
    this.doing = Uint8Array.from(log.marks.subarray(0, log.count), (marks, entry) =>
      (marks & MARK.idle ? IDLE : stateOfRow(profile, log.row[entry], settings)));
    /** @type {Lane[]} */
    this.all = [];
    this.length = settings.seconds * 1e6;
    for (let from = 0, to = 0; from < log.count; from = to) {
      while (to < log.count && profile.tid[log.row[to]] === profile.tid[log.row[from]]) {
        this.length = Math.max(this.length, log.end[to++]);
      }
      this.all.push(this.newLane(from, to, settings.wall));
    }
  }

  /** A sample that weighs no time is drawn as long as the median time between two. */
  findUsualGap() {
    const { start, count } = this.log;
    const gaps = start.subarray(1, count).map((time, i) => time - start[i])
      .filter((gap) => gap > 0);
    return gaps.sort()[gaps.length >> 1] ?? 1000;
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {boolean} wall
   * @returns {Lane}
   */
  newLane(from, to, wall) {
    const { log, profile } = this;
    let [total, busy] = [0, 0];
    for (let entry = from; entry < to; entry++) {
      total += this.timeOf(entry);
      busy += this.doing[entry] === IDLE ? 0 : this.timeOf(entry);
    }
    const row = log.row[to - 1];
    const life = log.end[to - 1] - log.start[from];
    const name = profile.frames[this.threads.commands[row]]?.name ?? "thread";
    const whole = wall && log.threshold === 0 && total >= WHOLE_LIFE * life;
    return { tid: profile.tid[row], name, from, to, busy, whole };
  }

  /**
   * The time that an entry stands for.
   * @param {number} entry
   */
  timeOf(entry) {
    const { log, scale } = this;
    return scale ? log.weight[entry] * scale * log.multiple(entry) : this.usualGap;
  }

  /**
   * A wait that stands only for itself is exact. Anything else is an estimate, and covers the time
   * that it stands for, up to its end.
   * @param {number} entry
   */
  extentOf(entry) {
    const [start, end, time] = [this.log.start[entry], this.log.end[entry], this.timeOf(entry)];
    const exact = end > start && (time <= end - start + 1 || !this.scale);
    return { from: exact ? start : end - time, to: end, exact };
  }

  /**
   * Calls `visit` with each column that an entry covers, and the part of it that it covers.
   * @param {{from: number, to: number}} entries
   * @param {Span} span
   * @param {(entry: number, column: number, part: number, exact: boolean) => void} visit
   */
  cover(entries, span, visit) {
    const scale = span.width / (span.to - span.from);
    for (let entry = entries.from; entry < entries.to; entry++) {
      if (this.log.end[entry] < span.from) {
        continue;
      }
      const { from, to, exact } = this.extentOf(entry);
      const left = Math.max(0, (from - span.from) * scale);
      const right = Math.min(span.width, (to - span.from) * scale);
      for (let column = Math.floor(left); column < right; column++) {
        visit(entry, column, Math.min(right, column + 1) - Math.max(left, column), exact);
      }
    }
  }

  /**
   * By what it was doing, the part of each column. Estimates share the room that exact waits leave.
   * @param {Lane} lane
   * @param {Span} span
   */
  parts(lane, span) {
    const [known, estimated] = [0, 1].map(() => DOING.map(() => new Float32Array(span.width)));
    this.cover(lane, span, (entry, column, part, exact) => {
      (exact ? known : estimated)[this.doing[entry]][column] += part;
    });
    const [born, gone] = [this.log.start[lane.from], this.log.end[lane.to - 1]]
      .map((time) => (time - span.from) * span.width / (span.to - span.from));
    for (let column = 0; column < span.width; column++) {
      /** @param {Float32Array[]} parts */
      const sum = (parts) => parts[0][column] + parts[1][column] + parts[2][column] +
        parts[IDLE][column];
      const [room, wanted] = [Math.max(0, 1 - sum(known)), sum(estimated)];
      const fills = lane.whole && column >= born && column + 1 <= gone;
      const scale = wanted > 0 && (fills || wanted > room) ? room / wanted : 1;
      for (let doing = 0; doing < DOING.length; doing++) {
        known[doing][column] += scale * estimated[doing][column];
      }
      known[STATE.running][column] += fills && wanted === 0 ? room : 0;
    }
    return known;
  }

  /**
   * For each column, the entry that covers most of it, or -1.
   * @param {Lane} lane
   * @param {Span} span
   */
  leading(lane, span) {
    const entries = new Int32Array(span.width).fill(-1);
    const most = new Float32Array(span.width);
    this.cover(lane, span, (entry, column, part, exact) => {
      const claim = exact ? part : part / 2;
      if (claim > most[column]) {
        [entries[column], most[column]] = [entry, claim];
      }
    });
    return entries;
  }

  /**
   * What a click near a time means: a wait that held the thread up before a sample, a sample before
   * idling, and of each the longest.
   * @param {Lane} lane
   * @param {number} time
   * @param {number} reach
   */
  pick(lane, time, reach) {
    let [picked, best] = [-1, -1];
    const near = { from: time - reach, to: time + reach, width: 1 };
    this.cover(lane, near, (entry, _, part, exact) => {
      const holdsUp = exact && this.doing[entry] !== IDLE;
      const claim = part * (holdsUp ? 4 : exact ? 1 : 0.5);
      [picked, best] = claim > best ? [entry, claim] : [picked, best];
    });
    return picked;
  }

  /**
   * The whole wait that an entry is a part of: its blocked part, then its runnable one. After
   * idling, the runnable part is a wait of its own.
   * @param {number} entry
   */
  waitOf(entry) {
    const { marks, start, end, count } = this.log;
    /** @param {number} at */
    const continues = (at) => at < count && marks[at] & MARK.continues &&
      start[at] === end[at - 1] && !(marks[at - 1] & MARK.idle);
    const first = continues(entry) ? entry - 1 : entry;
    const last = continues(first + 1) ? first + 1 : first;
    return { first, last, start: start[first], end: end[last] };
  }

  /** The waits that are not idling, the longest first. */
  longestWaits() {
    const waits = [];
    for (let entry = 0; entry < this.log.count; entry++) {
      const { first, start, end } = this.waitOf(entry);
      if (this.log.marks[entry] & MARK.wait && this.doing[entry] !== IDLE && first === entry) {
        waits.push({ entry, lost: end - start });
      }
    }
    return waits.sort((one, other) => other.lost - one.lost).map(({ entry }) => entry);
  }

  /**
   * An entry's frames from the root, without its thread's name.
   * @param {number} entry
   */
  framesOf(entry) {
    const { path, starts, frames } = this.profile;
    const row = this.log.row[entry];
    return Array.from(path.subarray(starts[row] + 1, starts[row + 1]))
      .filter((frame) => frames[frame].kind !== KIND.command);
  }
}
