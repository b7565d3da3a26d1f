/** The heading, and the lines that say what is chosen and how much the search holds. */

import { amount } from "./amounts.js";
import { verdictsOf } from "./change_figures.js";
import { hex } from "./colour.js";
import { byId, html } from "./elements.js";
import { fitLabel } from "./label.js";
import { percent, points } from "./text.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** @param {import("./settings.js").Settings} settings */
export function showHeading({ lines, legend, colours }) {
  const back = document.querySelector("#heading a");
  if (back) {
    const link = html("a", "", back.textContent ?? "");
    link.setAttribute("href", back.getAttribute("href") ?? "");
    byId("masthead").append(link);
  }
  // The page has switches and buttons in place of these lines.
  const replaced = ["widths", "folded", "listed"];
  for (const { role, text } of lines.filter((line) => !replaced.includes(line.role))) {
    const parent = role.endsWith("title") ? "masthead" : "lines";
    byId(parent).append(html(role === "title" ? "h1" : "p", role, text));
  }
  const entries = legend.map(({ label, ramp, style }) => {
    const swatch = html("i", ramp.from === colours.noise ? "swatch noise" : "swatch");
    swatch.style.background = `linear-gradient(90deg, ${hex(ramp.from)}, ${hex(ramp.to)})`;
    return style ? html("span", style, label) : html("span", "", swatch, label);
  });
  byId("masthead").append(html("div", "legend", ...entries));
}

/**
 * @param {Scene} scene
 * @param {import("./tree.js").TreeNode} node
 * @param {string[]} unseen by side, why it cannot show the matches, or ""
 */
function matchedShare({ tree, search }, node, unseen) {
  const shares = tree.shares(search.sum(node, tree.profile.weight), node);
  const texts = unseen.map((reason, side) => (reason ? "n/a" : percent(shares[side])));
  return html("b", "", texts.join(" \u2192 "));
}

/**
 * A frame that was left out could have added a sample, or taken one out of a group.
 * @param {import("./search.js").Search} search
 */
function boundOf({ group }) {
  return group?.kind === "user" ? "at most" : group?.canBeLeft ? "about" : "at least";
}

/**
 * @param {Scene} scene
 * @param {number[]} shares
 */
function matchedVerdict({ painter: { changes }, search, settings }, shares) {
  if (!changes) {
    return [];
  }
  const judgement = changes.ofSearch(search, shares);
  if (judgement.share === "n/a" || (settings.partial && !search.group)) {
    return [];
  }
  const [onShare, onTime] = verdictsOf(changes, judgement);
  const change = changes.timeChangeText(shares);
  const time = `${changes.timeName} ${changes.timesText(shares)}${change && ` (${change})`}`;
  return [", ", html("span", "strong", onShare), changes.diff.time ? ` \u00b7 ${time}` : "",
    onTime && ", ", html("span", "strong", onTime)];
}

/**
 * @param {Scene} scene
 * @returns {(Node | string)[]}
 */
function matchedText(scene) {
  const { tree, search, settings, focus } = scene;
  if (search.group?.unavailable) {
    return [`${search.group.name}: n/a, since ${search.group.unavailable}`];
  }
  if (!search.active) {
    return [search.fault];
  }
  const weights = search.sum(tree.root, tree.profile.weight);
  const samples = search.sum(tree.root, tree.profile.samples);
  if (samples[0] + samples[1] === 0) {
    const blindness = settings.blindness.find((reason) => reason);
    return [
      settings.partial ? "No match among the frames that this graph kept" : "No match",
      blindness ? ` (${blindness})` : "",
    ];
  }
  const [before, after] = tree.shares(weights);
  const unseen = settings.blindness.map((reason, side) =>
    (reason && samples[side] === 0 && search.findsOnlyKernel() ? reason : ""));
  const size = unseen.join("") || (settings.diff ? `${points(after - before)} points` :
    amount(settings, samples[0], weights[0]));
  const busy = scene.busyShare(tree.root, search.holds);
  const remark = search.group?.meaning ??
    (search.otherNames.length > 0 ? `here called ${search.otherNames.join(", ")}` : "");
  return [
    settings.partial ? `Matched: ${boundOf(search)} ` : "Matched: ",
    matchedShare(scene, tree.root, unseen),
    ` (${size})`,
    ...matchedVerdict(scene, [before, after]),
    ...(busy >= 0 ? [", ", html("b", "", percent(busy)), " of busy time"] : []),
    ...(focus.parent ? [", ", matchedShare(scene, focus, unseen), " of the zoom"] : []),
    search.findsFolded ? html("span", "faint", " \u00b7 with the interpreter's folded frames") : "",
    remark && html("span", "faint", ` \u00b7 ${remark}`),
  ];
}

/** @param {Scene} scene */
function chosenText({ tree, view, focus, settings }) {
  const { profile, root } = tree;
  const parts = [];
  if (root.to === 0) {
    return "No samples in this choice of time, thread and CPU";
  }
  if (root.to < profile.rowCount || view.time) {
    const whole = profile.wholeWeight;
    const chosen = amount(settings, tree.sum(root, profile.samples)[0], root.first);
    parts.push(`Shares are of the chosen ${chosen}, ${percent(root.first / whole)} of all`);
  }
  if (focus.symbol) {
    const shares = tree.shares(focus.weights).slice(0, profile.sideCount);
    parts.push(`Zoom: ${fitLabel(focus.symbol.name, 40)}, ${shares.map(percent).join(" \u2192 ")}`);
  } else if (view.zoom) {
    parts.push("No sample here reaches the frame that was zoomed on");
  }
  return parts.join(" \u00b7 ");
}

/** @param {Scene} scene */
export function showStatus(scene) {
  byId("matched").replaceChildren(...matchedText(scene));
  byId("matched").className = scene.search.fault ? "fault" : "";
  byId("field").classList.toggle("invalid", scene.search.fault !== "");
  byId("search").setAttribute("aria-invalid", String(scene.search.fault !== ""));
  const chosen = chosenText(scene);
  byId("chosen").textContent = chosen;
  const { zoom, time, thread, cpu, colours } = scene.view;
  byId("reset").hidden = zoom === "";
  byId("show-all").hidden = time + thread + cpu === "";
  if (scene.settings.diff?.time) {
    const labels = colours === "time" ? ["More time", "Less time"] : ["Share grew", "Share shrank"];
    const entries = document.querySelectorAll("#masthead .legend span");
    labels.forEach((label, at) => entries[at].lastChild?.replaceWith(label));
  }
  byId("hint").hidden = chosen !== "" || scene.view.s !== "";
}
