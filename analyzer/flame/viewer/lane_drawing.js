/** The pictures of the timeline: its ruler, a thread's lane, and its flame chart. */

import { COLUMN_WIDTH } from "./drawing.js";
import { svg } from "./elements.js";
import { fitLabel } from "./label.js";
import { DOING, IDLE } from "./lanes.js";
import { MATCH_COLOUR } from "./colour.js";
import { STATE } from "./states.js";
import { moment } from "./time_choice.js";

/** @typedef {import("./lanes.js").Lanes} Lanes */
/** @typedef {import("./lanes.js").Lane} Lane */
/** @typedef {import("./lanes.js").Span} Span */

export const LANE_HEIGHT = 16;
const CHART_ROW = 15;
const CHART_FONT = 10;
const DEEPEST_CHART = 200;
const PIXELS_A_TICK = 90;

/**
 * The least of 1, 2 or 5 times a power of ten that is at least so much.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/**
 * @param {Span} span
 * @param {import("./settings.js").Settings} settings
 */
export function drawRuler({ from, to, width }, settings) {
  const step = roundStep((to - from) * PIXELS_A_TICK / width);
  const offset = Math.round(settings.offsetSeconds * 1e6);
  const ticks = [];
  for (let time = Math.ceil((from + offset) / step) * step - offset; time < to; time += step) {
    const x = Math.round((time - from) * width / (to - from)) + 0.5;
    const label = moment(time, step, settings);
    ticks.push(svg("path", { d: `M${x} 3v15` }),
      svg("text", { x: x + 4, y: 12 }, x + 7 * label.length < width ? label : ""));
  }
  return ticks;
}

/**
 * Each column is stacked from the bottom, so a thread that ran a tenth of the time has a green
 * tenth. Whatever is there at all gets a pixel.
 * @param {Lanes} lanes
 * @param {Lane} lane
 * @param {Span} span
 */
export function drawLane(lanes, lane, span) {
  const parts = lanes.parts(lane, span);
  const bottoms = new Float32Array(span.width).fill(LANE_HEIGHT);
  return DOING.map((doing, index) => {
    let d = "";
    for (let x = 0, left = 0, last = ""; x <= span.width; x++) {
      const part = parts[index][x];
      const height = part > 0.001 ?
        Math.min(bottoms[x], Math.max(1, Math.round(2 * part * LANE_HEIGHT) / 2)) : 0;
      const shape = height ? `${bottoms[x]} ${height}` : "";
      if (shape !== last) {
        const [bottom, tall] = last.split(" ");
        d += last && `M${left} ${bottom}H${x}v-${tall}H${left}z`;
        [left, last] = [x, shape];
      }
      bottoms[x] -= height;
    }
    return svg("path", { d, class: doing });
  });
}

/**
 * A frame that neighbouring columns share, with all its callers.
 * @typedef {{frame: number, depth: number, left: number, right: number, states: number[]}} ChartBox
 */

/**
 * @param {Lanes} lanes
 * @param {Int32Array} entries by column
 */
function chartBoxes(lanes, entries) {
  const { frameSymbols } = lanes.profile;
  /** @type {ChartBox[]} */
  const boxes = [];
  /** @type {ChartBox[]} by depth */
  const open = [];
  for (let left = 0, right = 0; left < entries.length; left = right) {
    const entry = entries[left];
    while (entries[right] === entry) {
      right++;
    }
    const frames = entry < 0 ? [] : lanes.framesOf(entry).slice(0, DEEPEST_CHART);
    const differs = open.findIndex(({ frame }, depth) =>
      frameSymbols[frame] !== frameSymbols[frames[depth]]);
    open.length = differs < 0 ? open.length : differs;
    frames.forEach((frame, depth) => {
      if (depth === open.length) {
        open.push({ frame, depth, left, right, states: [0, 0, 0] });
        boxes.push(open[depth]);
      }
      open[depth].right = right;
      open[depth].states[lanes.doing[entry] === IDLE ? STATE.blocked : lanes.doing[entry]] +=
        right - left;
    });
  }
  return boxes;
}

/**
 * The thread's stacks in the order of time, with the root at the top. Where several share a column
 * of pixels, the longest stands for them.
 * @param {Lanes} lanes
 * @param {Lane} lane
 * @param {Span} span
 * @param {import("./scene.js").Scene} scene
 */
export function drawChart(lanes, lane, span, { painter, search, settings }) {
  const { profile } = lanes;
  const boxes = chartBoxes(lanes, lanes.leading(lane, span));
  /** @type {Map<string, string>} */
  const paths = new Map();
  const labels = [];
  for (const { frame, depth, left, right, states } of boxes) {
    const symbol = profile.symbolOf(frame);
    const own = settings.byState ? painter.stateColour(states) :
      painter.frameColour(profile.frames[frame], symbol);
    const fill = search.matches(symbol) ? MATCH_COLOUR : own;
    const [y, width] = [depth * CHART_ROW, right - left - Number(right - left > 3)];
    paths.set(fill, `${paths.get(fill) ?? ""}M${left} ${y}h${width}v${CHART_ROW - 1}h${-width}z`);
    const label = fitLabel(symbol.name, Math.floor((width - 6) / (CHART_FONT * COLUMN_WIDTH)));
    if (label) {
      labels.push(svg("text", { x: left + 3, y: y + 10.5 }, label));
    }
  }
  const rows = boxes.reduce((most, { depth }) => Math.max(most, depth + 1), 1);
  return {
    elements: [...Array.from(paths, ([fill, d]) => svg("path", { d, fill })), ...labels],
    height: rows * CHART_ROW,
    /** @type {(x: number, y: number) => string} */
    nameAt: (x, y) => profile.frames[boxes.find(({ depth, left, right }) =>
      depth === Math.floor(y / CHART_ROW) && x >= left && x < right)?.frame ?? -1]?.name ?? "",
  };
}
