/** The rows of a differential graph's tooltip. */

import { amount } from "./amounts.js";
import { wholeWeights } from "./figures.js";
import { percent, points } from "./text.js";

/** @typedef {import("./changes.js").Changes} Changes */
/** @typedef {import("./settings.js").Judgement} Judgement */

/**
 * Only a function is gone or new. A path that one side lacks has moved, if its function still runs.
 * @param {Changes} changes
 * @param {Judgement} judgement
 * @param {number[]} shares of the box
 * @param {number[]} wholes of its function
 */
function changeWord(changes, judgement, shares, wholes) {
  if (judgement.share === "appeared" || judgement.share === "vanished") {
    return judgement.share === "appeared" ? ", new" : ", gone";
  }
  if (shares.includes(0)) {
    const moved = !wholes.includes(0) && changes.direction(judgement, shares, false) !== 0;
    return moved ? `, moved ${shares[0] === 0 ? "here" : "away"}` : "";
  }
  return `, \u00d7${Number((shares[1] / shares[0]).toPrecision(3))}`;
}

/**
 * The verdicts of `profile diff`, on the share and, where it gives one, on the time.
 * @param {Changes} changes
 * @param {Judgement} judgement
 */
export function verdictsOf({ diff }, { share, time }) {
  return [share || "not significant", diff.time?.hasVerdicts ? time || "not significant" : ""];
}

/**
 * @param {import("./scene.js").Scene} scene
 * @param {Changes} changes
 * @param {import("./tree.js").TreeNode} node
 * @param {number[]} selves its own weight, by side
 * @returns {{box: string[][], whole: string[][]}} `whole` is empty if the box is all its function
 */
export function changeRows(scene, changes, node, selves) {
  const { settings, tree } = scene;
  const { symbol, weights } = node;
  const counts = tree.sum(node, tree.profile.samples, (row) => !tree.standsIn(row, node));
  const shares = tree.shares(weights);
  const judgement = changes.of(symbol);
  const comparable = judgement.share !== "n/a";
  const box = ["Before", "After"].map((label, side) => (!comparable && weights[side] === 0 ?
    [label, "n/a", settings.blindness[side]] :
    [label, percent(shares[side]), amount(settings, counts[side], weights[side]),
      `self ${percent(tree.shares(selves)[side])}`]));
  if (!comparable) {
    return { box: [...box, ["Change", "n/a", "not comparable"]], whole: [] };
  }
  const wholes =
    symbol ? tree.shares(wholeWeights(scene).totals.map((side) => side[symbol.lead.id])) : shares;
  box.push(["Change", points(shares[1] - shares[0]),
    `points${changeWord(changes, judgement, shares, wholes)}`,
    changes.noiseWord(judgement, shares, false)]);
  const [onShare, onTime] = verdictsOf(changes, judgement);
  const whole = [["Share", points(wholes[1] - wholes[0]), wholes.map(percent).join(" \u2192 "),
    onShare]];
  if (changes.diff.time) {
    box.push([changes.timeName, changes.timeChangeText(shares), changes.timesText(shares),
      changes.noiseWord(judgement, shares, true)]);
    whole.push([changes.timeName, changes.timeChangeText(wholes), changes.timesText(wholes),
      onTime]);
  }
  return { box, whole: wholes.every((share, side) => share === shares[side]) ? [] : whole };
}
