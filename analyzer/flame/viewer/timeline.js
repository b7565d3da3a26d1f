/** A lane for each thread. A drag chooses the time that the graph shows, and a click a wait. */

import { byId, html, press, svg } from "./elements.js";
import { LANE_HEIGHT, drawChart, drawLane, drawRuler } from "./lane_drawing.js";
import { grouped } from "./text.js";
import { choiceText, timesOf, viewTime } from "./time_choice.js";
import { cardParts, describeEntry } from "./wait_card.js";

/** @typedef {import("./lanes.js").Lane} Lane */
/** @typedef {{lane: Lane, name: HTMLElement, track: SVGElement, drawn: string}} LaneRow */

const MOST_LANES = 500;
/** In microseconds. */
const SHORTEST_SPAN = 200;
/** In pixels: a pointer that moves no further has clicked, and this is how near it must be. */
const CLICK_REACH = 3;

export class Timeline {
  /**
   * @param {import("./lanes.js").Lanes} lanes
   * @param {import("./scene.js").Scene} scene
   * @param {import("./controls.js").Go} go
   */
  constructor(lanes, scene, go) {
    this.lanes = lanes;
    this.scene = scene;
    this.go = go;
    this.span = { from: 0, to: lanes.length || SHORTEST_SPAN, width: 1 };
    /** The entry whose card is open, or -1. */
    this.picked = -1;
    /** @type {number[] | null} */
    this.longest = null;
    this.chart = svg("svg", { id: "chart", "font-family": scene.settings.font });
    /** @type {(x: number, y: number) => string} */
    this.chartNameAt = () => "";
    const busiest = lanes.all.slice().sort((one, other) => other.busy - one.busy);
    const shown = new Set(busiest.slice(0, MOST_LANES));
    this.rows = lanes.all.filter((lane) => shown.has(lane)).map((lane) => this.addRow(lane));
    if (busiest.length > MOST_LANES) {
      byId("lane-list").append(html("p", "faint",
        `${grouped(busiest.length - MOST_LANES)} less busy threads have no lane.`));
    }
    byId("next-wait").hidden = !scene.settings.offCpu;
    this.listenToButtons();
    this.listenToPointer();
    this.listenToRuler();
  }

  /**
   * @param {Lane} lane
   * @returns {LaneRow}
   */
  addRow(lane) {
    const name = html("button", "", html("span", "", lane.name), html("i", "", String(lane.tid)));
    name.title = `The flame chart of ${lane.name} (tid ${lane.tid})`;
    name.addEventListener("click",
      () => this.go({ chart: this.scene.view.chart === String(lane.tid) ? "" : String(lane.tid) }));
    const track = svg("svg", { height: LANE_HEIGHT });
    byId("lane-list").append(html("div", "lane", name, track));
    return { lane, name, track, drawn: "" };
  }

  listenToButtons() {
    /** @type {(id: string, action: () => void) => void} */
    const onClick = (id, action) => byId(id).addEventListener("click", action);
    const middle = () => (this.span.from + this.span.to) / 2;
    onClick("zoom-in", () => {
      const [from, to] = timesOf(this.scene.view.time, this.scene.settings);
      const fits = this.span.to - this.span.from > 2 * (to - from);
      return fits ? this.frame(from, to, 0.25) : this.zoom(middle(), 1 / 3);
    });
    onClick("zoom-out", () => this.zoom(middle(), 3));
    onClick("zoom-all", () => this.look(0, Infinity));
    onClick("next-wait", () => this.visitNextWait());
    onClick("close-card", () => this.pick(-1));
    onClick("card-time", () => {
      const { start, end } = this.lanes.waitOf(this.picked);
      this.go({ time: viewTime([start, end], this.scene.settings) });
    });
    byId("lane-scroller").addEventListener("scroll", () => this.drawLanes());
  }

  /** @param {{clientX: number}} point */
  timeUnder({ clientX }) {
    const { from, to, width } = this.span;
    const part = (clientX - byId("ruler").getBoundingClientRect().left) / width;
    return from + Math.max(0, Math.min(1, part)) * (to - from);
  }

  /**
   * The lane under the pointer, or that of the chart under it, and the entry there.
   * @param {MouseEvent} event
   */
  entryUnder(event) {
    const row = this.rows.find(({ track }) => {
      const { top, bottom } = (track.parentElement ?? track).getBoundingClientRect();
      return event.clientY >= top && event.clientY < bottom;
    });
    const reach = CLICK_REACH * (this.span.to - this.span.from) / this.span.width;
    return { row, entry: row ? this.lanes.pick(row.lane, this.timeUnder(event), reach) : -1 };
  }

  listenToPointer() {
    const list = byId("lane-list");
    /** @type {PointerEvent | null} */
    let down = null;
    /** @param {Event} event */
    const isOnTrack = ({ target }) => /** @type {Element} */ (target).closest(".lane > svg");
    /** @param {PointerEvent} event */
    const dragged = (event) => down && Math.abs(event.clientX - down.clientX) > CLICK_REACH &&
      [this.timeUnder(down), this.timeUnder(event)].sort((one, other) => one - other);
    list.addEventListener("pointerdown", (event) => {
      if (event.button === 0 && isOnTrack(event)) {
        down = event;
        list.setPointerCapture(event.pointerId);
      }
    });
    list.addEventListener("pointermove", (event) => {
      const times = dragged(event);
      return times ? this.showChoice(times) : this.point(isOnTrack(event) ? event : null);
    });
    list.addEventListener("pointerleave", () => this.point(null));
    list.addEventListener("pointerup", (event) => {
      const times = dragged(event);
      if (times && times[1] - times[0] >= 1) {
        this.go({ time: viewTime(times, this.scene.settings) });
      } else if (down) {
        this.pick(this.entryUnder(event).entry);
      }
    });
    list.addEventListener("lostpointercapture", () => {
      down = null;
      this.showChoice();
    });
    byId("lanes").addEventListener("wheel", (event) => {
      if (event.clientX >= byId("ruler").getBoundingClientRect().left) {
        event.preventDefault();
        this.turnWheel(event);
      }
    }, { passive: false });
  }

  listenToRuler() {
    const ruler = byId("ruler");
    ruler.addEventListener("pointerdown", (event) => ruler.setPointerCapture(event.pointerId));
    let lastX = 0;
    ruler.addEventListener("pointermove", (event) => {
      if (ruler.hasPointerCapture(event.pointerId)) {
        this.pan(lastX - event.clientX);
      }
      lastX = event.clientX;
    });
  }

  /** @param {WheelEvent} event */
  turnWheel(event) {
    const [across, down] = [event.deltaX, event.deltaY]
      .map((delta) => delta * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : 30));
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
      this.pan(across || down);
    } else {
      this.zoom(this.timeUnder(event), 2 ** (down / 150));
    }
  }

  /** @param {number} pixels */
  pan(pixels) {
    const { from, to, width } = this.span;
    this.look(from + pixels * (to - from) / width, to - from);
  }

  /**
   * @param {number} time stays where it is
   * @param {number} factor
   */
  zoom(time, factor) {
    const { from, to } = this.span;
    const length = Math.max(SHORTEST_SPAN, (to - from) * factor);
    this.look(time - (time - from) * length / (to - from), length);
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} margin on each side, as a part of the time between them
   */
  frame(from, to, margin) {
    const length = Math.max(SHORTEST_SPAN, (to - from) * (1 + 2 * margin));
    this.look((from + to - length) / 2, length);
  }

  /**
   * @param {number} from
   * @param {number} wanted length
   */
  look(from, wanted) {
    const whole = this.lanes.length || SHORTEST_SPAN;
    const length = Math.min(wanted, whole);
    this.span.from = Math.max(0, Math.min(from, whole - length));
    this.span.to = this.span.from + length;
    this.show();
  }

  visitNextWait() {
    this.longest ??= this.lanes.longestWaits();
    const entry = this.longest[(this.longest.indexOf(this.picked) + 1) % this.longest.length];
    if (entry === undefined) {
      byId("time-hint").textContent = "Every wait is a thread's normal idling";
      return;
    }
    const { start, end } = this.lanes.waitOf(entry);
    this.pick(entry);
    this.rowOf(entry)?.track.scrollIntoView({ block: "nearest" });
    this.frame(start, end, 1);
  }

  /** @param {number} entry */
  rowOf(entry) {
    return this.rows.find(({ lane }) => entry >= lane.from && entry < lane.to);
  }

  /** @param {number} entry */
  pick(entry) {
    const lane = this.lanes.all.find(({ from, to }) => entry >= from && entry < to);
    this.picked = entry;
    byId("card").hidden = !lane;
    if (lane) {
      const { start, end } = this.lanes.waitOf(entry);
      byId("card-time").hidden = end - start < 1;
      byId("card-body").replaceChildren(
        ...cardParts(this.lanes, lane, entry, this.scene.settings));
    }
    this.show();
  }

  /** @param {PointerEvent | null} event */
  point(event) {
    const { row, entry } = event ? this.entryUnder(event) : { row: undefined, entry: -1 };
    if (!event || !row || entry < 0) {
      this.showChoice();
      return;
    }
    const { left, top } = this.chart.getBoundingClientRect();
    const name = this.chart.isConnected &&
      this.chartNameAt(event.clientX - left, event.clientY - top);
    byId("time-hint").textContent =
      name || `${row.lane.name}: ${describeEntry(this.lanes, entry, this.scene.settings)}`;
  }

  /** @param {number} time */
  xOf(time) {
    const { from, to, width } = this.span;
    return Math.max(-2, Math.min(width + 2, (time - from) * width / (to - from)));
  }

  /** @param {number[]} times that are being dragged over, or else those of the view */
  showChoice([from, to] = timesOf(this.scene.view.time, this.scene.settings)) {
    const { settings } = this.scene;
    const band = byId("time-choice");
    band.hidden = to === Infinity;
    band.style.left = `${this.xOf(from)}px`;
    band.style.width = `${this.xOf(to) - this.xOf(from)}px`;
    byId("time-hint").textContent = band.hidden ?
      `Scroll to zoom, drag to choose a time, click a ${settings.offCpu ? "wait" : "sample"} ` +
        "or a thread's name" :
      choiceText([from, to], this.lanes.length, settings);
  }

  /** Only those that are in sight, and only if they would differ. */
  drawLanes() {
    const { top, bottom } = byId("lane-scroller").getBoundingClientRect();
    const key = [...Object.values(this.span), this.picked].join();
    const inSight = this.rows.filter(({ track }) => {
      const bounds = track.getBoundingClientRect();
      return bounds.bottom > top && bounds.top < bottom;
    });
    for (const row of inSight.filter(({ drawn }) => drawn !== key)) {
      row.drawn = key;
      row.track.replaceChildren(...drawLane(this.lanes, row.lane, this.span));
      if (row === this.rowOf(this.picked)) {
        const { start, end } = this.lanes.waitOf(this.picked);
        const [x, width] = [this.xOf(start), Math.max(1, this.xOf(end) - this.xOf(start))];
        row.track.append(svg("rect", { class: "picked", x, y: 1, width, height: LANE_HEIGHT - 2 }));
      }
    }
  }

  show() {
    const { view, settings } = this.scene;
    const charted = this.rows.find(({ lane }) => String(lane.tid) === view.chart);
    byId("lanes").classList.toggle("charted", charted !== undefined);
    this.span.width = Math.max(1, Math.floor(byId("ruler").getBoundingClientRect().width));
    byId("ruler").replaceChildren(svg("svg", {}, ...drawRuler(this.span, settings)));
    for (const { lane, name } of this.rows) {
      press(name, lane === charted?.lane);
      name.parentElement?.classList.toggle("other", !["", String(lane.tid)].includes(view.thread));
    }
    if (charted) {
      const { elements, height, nameAt } =
        drawChart(this.lanes, charted.lane, this.span, this.scene);
      this.chart.replaceChildren(...elements);
      this.chart.setAttribute("height", String(height));
      this.chartNameAt = nameAt;
      if (this.chart.previousSibling !== charted.track) {
        charted.track.after(this.chart);
      }
    } else {
      this.chart.remove();
    }
    this.drawLanes();
    this.showChoice();
  }
}
