/** Folds an interpreter's own frames into their callers, as analyzer/flame/tree.c does. */

import { KIND } from "./profile.js";

/** @typedef {import("./profile.js").Profile} Profile */

/**
 * The same rows without those frames; null if there are none.
 * @param {Profile} profile
 * @returns {Profile | null}
 */
export function foldInterpreter(profile) {
  const isFolded = Uint8Array.from(profile.frames, ({ kind }) => Number(kind === KIND.interpreter));
  if (!isFolded.includes(1)) {
    return null;
  }
  const starts = new Int32Array(profile.starts.length);
  const path = new Int32Array(profile.path.length);
  const symbolPath = new Int32Array(profile.path.length);
  for (let row = 0; row < profile.rowCount; row++) {
    let next = starts[row] + 1;
    for (let at = profile.starts[row] + 1; at < profile.starts[row + 1]; at++) {
      if (!isFolded[profile.path[at]]) {
        path[next] = profile.path[at];
        symbolPath[next++] = profile.symbolPath[at];
      }
    }
    starts[row + 1] = next;
  }
  return Object.assign(Object.create(profile), { starts, path, symbolPath, unfolded: profile });
}
