/** The threads and CPUs of a profile, and the frames that stand for threads at a stack's root. */

import { KIND } from "./profile.js";

/** @typedef {{id: number, label: string, weight: number}} Choice */

export class Threads {
  /** @param {import("./profile.js").Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** By row: the frame of its command's name, or -1. */
    this.commands = new Int32Array(profile.rowCount).fill(-1);
    /** @type {Map<string, number>} */
    this.threadFrames = new Map();
    /** @type {Map<number, Choice>} */
    const threads = new Map();
    /** @type {Map<number, Choice>} */
    const cpus = new Map();
    for (let row = 0; row < profile.rowCount; row++) {
      const first = profile.starts[row] + 1;
      if (first < profile.starts[row + 1] &&
          profile.frames[profile.path[first]].kind === KIND.command) {
        this.commands[row] = profile.path[first];
      }
      const tid = profile.tid[row];
      const cpu = profile.cpu[row];
      const thread = threads.get(tid) ?? { id: tid, label: "", weight: 0 };
      thread.weight += profile.weight[row];
      thread.label ||= this.label(row);
      threads.set(tid, thread);
      if (cpu >= 0) {
        const choice = cpus.get(cpu) ?? { id: cpu, label: `CPU ${cpu}`, weight: 0 };
        choice.weight += profile.weight[row];
        cpus.set(cpu, choice);
      }
    }
    // The two sides of a diff share no thread ids.
    const comparable = profile.sideCount === 1;
    this.threads = comparable ? [...threads.values()].sort((a, b) => b.weight - a.weight) : [];
    this.cpus = comparable ? [...cpus.values()].sort((a, b) => a.id - b.id) : [];
    this.named = this.commands.some((frame) => frame >= 0);
  }

  /** @param {number} row */
  label(row) {
    const name = this.profile.frames[this.commands[row]]?.name ?? "thread";
    return `${name} (tid ${this.profile.tid[row]})`;
  }

  /** @param {number} row */
  threadFrame(row) {
    const name = this.label(row);
    let frame = this.threadFrames.get(name);
    if (frame === undefined) {
      frame = this.profile.addFrame(
        { name, kind: KIND.command, inlined: false, module: "", file: "", line: 0 });
      this.threadFrames.set(name, frame);
    }
    return frame;
  }

  /**
   * Puts the right frame at the row's root, and returns the index at which the row then starts.
   * @param {import("./profile.js").Profile} profile ours, or one with the same rows
   * @param {number} row
   * @param {string} mode "named", "merged" or "apart"
   */
  arrange(profile, row, mode) {
    const command = this.commands[row];
    const code = profile.starts[row] + (command >= 0 ? 2 : 1);
    const root = mode === "apart" ? this.threadFrame(row) : command;
    if (mode === "merged" || root < 0) {
      // In a diff, a renamed command is followed by its other name.
      const renamed = profile.sideCount > 1 && code < profile.starts[row + 1] &&
        profile.frames[profile.path[code]].kind === KIND.command;
      return code + Number(renamed);
    }
    profile.path[code - 1] = root;
    profile.symbolPath[code - 1] = profile.frameSymbols[root];
    return code - 1;
  }
}
