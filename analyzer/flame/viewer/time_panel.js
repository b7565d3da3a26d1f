/** Shows time in the way that the view asks for: as the strip, the timeline or the heat map. */

import { hex } from "./colour.js";
import { byId } from "./elements.js";
import { HeatMap } from "./heat_map.js";
import { DOING, Lanes } from "./lanes.js";
import { Strip } from "./strip.js";
import { Timeline } from "./timeline.js";

export class TimePanel {
  /**
   * @param {import("./scene.js").Scene} scene
   * @param {import("./controls.js").Go} go
   */
  constructor(scene, go) {
    const { settings, threads: { profile } } = scene;
    this.go = go;
    this.strip = new Strip(settings, profile, go);
    // These three each cost a pass over the log, so they are made when first shown.
    /** @type {Lanes | null} */
    this.lanes = null;
    /** @type {Timeline | null} */
    this.timeline = null;
    /** @type {HeatMap | null} */
    this.heatMap = null;
    byId("time-views").hidden = !scene.hasLog;
    settings.stateColours.forEach((colour, state) =>
      byId("page").style.setProperty(`--${DOING[state]}`, hex(colour)));
    byId("doings").hidden = !settings.offCpu;
    byId("doings").classList.toggle("off-cpu", !settings.wall);
  }

  /** @param {import("./scene.js").Scene} scene */
  show(scene) {
    const { settings, threads, view: { times } } = scene;
    const { profile } = threads;
    byId("strip").hidden = times !== "strip" || this.strip.count < 2;
    byId("time-panel").hidden = times === "strip";
    byId("time-panel").className = times;
    if (times === "strip" || !profile.log) {
      this.strip.show(scene);
      return;
    }
    this.lanes ??= new Lanes(profile, profile.log, threads, settings);
    if (times === "timeline") {
      (this.timeline ??= new Timeline(this.lanes, scene, this.go)).show();
    } else {
      (this.heatMap ??= new HeatMap(this.lanes, scene, this.go)).show();
    }
  }
}
