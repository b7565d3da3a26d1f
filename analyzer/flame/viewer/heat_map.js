/**
 * Seconds across, and the fractions of each second down, so that work with a period makes a line.
 * A drag chooses the time that the graph shows.
 */

import { byId, svg } from "./elements.js";
import { roundStep } from "./lane_drawing.js";
import { IDLE } from "./lanes.js";
import { duration } from "./text.js";
import { choiceText, moment, timesOf, viewTime } from "./time_choice.js";

const HEAT = { rows: 50, rowHeight: 3, left: 56, top: 16, narrowest: 3, widest: 200, shades: 10 };

export class HeatMap {
  /**
   * @param {import("./lanes.js").Lanes} lanes
   * @param {import("./scene.js").Scene} scene
   * @param {import("./controls.js").Go} go
   */
  constructor(lanes, scene, go) {
    this.lanes = lanes;
    this.scene = scene;
    this.picture = svg("svg", { height: HEAT.top + HEAT.rows * HEAT.rowHeight + 1 });
    this.choice = svg("path", { class: "choice" });
    /** Of a column, in microseconds: a second, unless there is no room for so many. */
    this.period = 1e6;
    this.columnWidth = 1;
    /** In the order of time: the mean number of threads that were busy. */
    this.cells = new Float64Array(0);
    byId("heat").append(this.picture);
    this.listen(go);
  }

  /** @param {number} cell */
  timeAt(cell) {
    return cell * this.period / HEAT.rows;
  }

  /** @param {PointerEvent} event */
  cellUnder({ clientX, clientY }) {
    const { left, top } = this.picture.getBoundingClientRect();
    const column = Math.max(0, Math.floor((clientX - left - HEAT.left) / this.columnWidth));
    const row = Math.max(0, Math.floor((clientY - top - HEAT.top) / HEAT.rowHeight));
    return Math.min(this.cells.length - 1, column * HEAT.rows + Math.min(HEAT.rows - 1, row));
  }

  /** @param {import("./controls.js").Go} go */
  listen(go) {
    const { picture } = this;
    let anchor = -1;
    /** @param {PointerEvent} event */
    const dragged = (event) => {
      const here = this.cellUnder(event);
      return [this.timeAt(Math.min(anchor, here)), this.timeAt(Math.max(anchor, here) + 1)];
    };
    picture.addEventListener("pointerdown", (event) => {
      if (event.button === 0) {
        picture.setPointerCapture(event.pointerId);
        anchor = this.cellUnder(event);
      }
    });
    picture.addEventListener("pointermove", (event) =>
      (anchor < 0 ? this.point(this.cellUnder(event)) : this.showChoice(dragged(event))));
    picture.addEventListener("pointerleave", () => this.showChoice());
    picture.addEventListener("pointerup", (event) => {
      if (anchor >= 0) {
        go({ time: viewTime(dragged(event), this.scene.settings) });
      }
    });
    picture.addEventListener("lostpointercapture", () => {
      anchor = -1;
      this.showChoice();
    });
  }

  /** @param {number} cell */
  point(cell) {
    const { settings } = this.scene;
    const [from, to] = [cell, cell + 1].map((at) => moment(this.timeAt(at), 1000, settings));
    const time = this.cells[cell] * this.timeAt(1);
    const size = this.lanes.scale ? duration(time / 1e6) :
      `${Math.round(time / this.lanes.usualGap)} samples`;
    byId("time-hint").textContent = `${from} to ${to}: ${size}`;
  }

  /**
   * The part of each column from one time to another.
   * @param {number} from in cells
   * @param {number} to
   */
  shape(from, to) {
    let d = "";
    for (let column = Math.floor(from / HEAT.rows); column * HEAT.rows < to; column++) {
      const [top, bottom] = [from, to].map((cell) =>
        HEAT.top + HEAT.rowHeight * Math.max(0, Math.min(HEAT.rows, cell - column * HEAT.rows)));
      const x = HEAT.left + column * this.columnWidth;
      d += `M${x} ${top}h${this.columnWidth - Number(this.columnWidth > 8)}V${bottom}H${x}z`;
    }
    return d;
  }

  /** @param {number[]} times that are being dragged over, or else those of the view */
  showChoice([from, to] = timesOf(this.scene.view.time, this.scene.settings)) {
    const { settings, search } = this.scene;
    const [first, past] = [from, to]
      .map((time) => Math.max(0, Math.min(this.cells.length, time / this.timeAt(1))));
    this.choice.setAttribute("d", to === Infinity ? "" : this.shape(first, past));
    const subject = search.active ? "the matches" : settings.offCpu ? "time that is not idle" :
      "samples";
    byId("time-hint").textContent = to === Infinity ?
      `Colour shows ${subject}. Drag to choose a time` :
      choiceText([from, to], this.lanes.length, settings);
  }

  /** Of the chosen thread and CPU, and of the matches if there is a search. */
  weighCells() {
    const { lanes, scene: { tree, search } } = this;
    const { log } = lanes;
    const counts = new Uint8Array(tree.profile.rowCount);
    tree.anyTime.forEach((row) => {
      counts[row] = search.active ? search.holds[row] : 1;
    });
    const width = Math.max(1, Math.ceil(lanes.length / this.timeAt(1)));
    this.cells = new Float64Array(width);
    lanes.cover({ from: 0, to: log.count }, { from: 0, to: this.timeAt(width), width },
      (entry, cell, part) => {
        const isShown = search.active || lanes.doing[entry] !== IDLE;
        this.cells[cell] += isShown ? counts[log.row[entry]] * part : 0;
      });
  }

  drawAxes() {
    const { settings } = this.scene;
    const labels = [];
    const step = roundStep(Math.max(1, 50 / this.columnWidth));
    for (let column = 0; column * HEAT.rows < this.cells.length; column += step) {
      labels.push(svg("text", { x: HEAT.left + column * this.columnWidth, y: 11 },
        moment(column * this.period, settings.offsetSeconds % 1 ? 1000 : 1e6, settings)));
    }
    for (let row = 0; row < HEAT.rows; row += HEAT.rows / 5) {
      const y = HEAT.top + row * HEAT.rowHeight + 9;
      labels.push(svg("text", { x: HEAT.left - 6, y, "text-anchor": "end" },
        row ? `+${duration(this.timeAt(row) / 1e6)}` : "+0"));
    }
    return labels;
  }

  show() {
    const room = Math.max(HEAT.narrowest, byId("heat").clientWidth - HEAT.left);
    const seconds = Math.max(1, Math.ceil(this.lanes.length / 1e6));
    this.period = 1e6 * roundStep(Math.max(1, seconds * HEAT.narrowest / room));
    const columns = Math.ceil(1e6 * seconds / this.period);
    this.columnWidth = Math.max(1, Math.min(HEAT.widest, Math.floor(room / columns)));
    this.weighCells();
    const most = this.cells.reduce((one, other) => Math.max(one, other), 0) || 1;
    const shades = Array.from({ length: HEAT.shades + 1 }, () => "");
    this.cells.forEach((busy, cell) => {
      shades[Math.ceil(HEAT.shades * (busy / most))] += this.shape(cell, cell + 1);
    });
    const kind = this.scene.search.active ? "matched" : "hot";
    this.picture.replaceChildren(
      svg("path", { d: this.shape(0, this.cells.length), class: "ground" }),
      ...shades.map((d, shade) =>
        svg("path", { d, class: kind, "fill-opacity": shade / HEAT.shades })),
      this.choice, ...this.drawAxes());
    this.showChoice();
  }
}
