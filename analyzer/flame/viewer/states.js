/** Whether a thread was running, runnable or blocked, as model/thread_state.c tells it. */

import { KIND } from "./profile.js";

/** The values of `enum thread_state`. */
export const STATE = { running: 0, runnable: 1, blocked: 2 };
export const STATE_WORDS = ["Running", "Runnable", "Blocked"];

const MARKER_STATES = new Map([
  ["[blocked]", STATE.blocked],
  ["[already blocked]", STATE.blocked],
  ["[runnable]", STATE.runnable],
  ["[preempted]", STATE.runnable],
]);

/**
 * @param {import("./profile.js").Profile} profile
 * @param {number} row
 * @param {import("./settings.js").Settings} settings
 */
export function stateOfRow({ frames, path, starts }, row, { offCpu, wall }) {
  const leaf = starts[row + 1] > starts[row] + 1 ? frames[path[starts[row + 1] - 1]] : null;
  return (leaf?.kind === KIND.marker ? MARKER_STATES.get(leaf.name) : undefined) ??
    (offCpu && !wall ? STATE.blocked : STATE.running);
}

/**
 * The node's weight in each state.
 * @param {import("./tree.js").Tree} tree
 * @param {import("./tree.js").TreeNode} node
 * @param {import("./settings.js").Settings} settings
 */
export function stateWeights({ order, profile }, node, settings) {
  const weights = [0, 0, 0];
  for (let i = node.from; i < node.to; i++) {
    weights[stateOfRow(profile, order[i], settings)] += profile.weight[order[i]];
  }
  return weights;
}
