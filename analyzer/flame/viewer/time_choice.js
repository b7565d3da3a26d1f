/** The seconds that a view keeps, as analyzer/transform/time_range.c keeps them. */

import { duration } from "./text.js";

/** @typedef {import("./settings.js").Settings} Settings */
/** @typedef {import("./profile.js").Profile} Profile */

/**
 * A view's time in microseconds from the profile's own start.
 * @param {string} time
 * @param {Settings} settings
 * @returns {[number, number]}
 */
export function timesOf(time, { offsetSeconds }) {
  const [from, to] = time.split("-")
    .map((text) => Math.round((Number(text) - offsetSeconds) * 1e6));
  return time ? [from, to] : [0, Infinity];
}

/**
 * The other way.
 * @param {number[]} times
 * @param {Settings} settings
 */
export function viewTime(times, { offsetSeconds }) {
  return times.map((time) => Number((offsetSeconds + time / 1e6).toFixed(6))).join("-");
}

/**
 * A moment as users see it, with as many decimals as tell steps of this size apart.
 * @param {number} time
 * @param {number} step
 * @param {Settings} settings
 */
export function moment(time, step, { offsetSeconds }) {
  const decimals = Math.max(0, Math.min(6, Math.ceil(6 - Math.log10(step) - 1e-9)));
  return `${(offsetSeconds + time / 1e6).toFixed(decimals)} s`;
}

/**
 * The profile with only the samples and weight that its rows have in the view's time. Without a
 * log that is whole slices. A log that has thinned out is needed only for the ends.
 * @param {Profile} profile
 * @param {string} time
 * @param {Settings} settings
 * @returns {Profile}
 */
export function profileDuring(profile, time, settings) {
  if (!time) {
    return profile;
  }
  const { log, rowCount } = profile;
  const part = Object.assign(Object.create(profile),
    { samples: new Float64Array(rowCount), weight: new Float64Array(rowCount) });
  const [from, to] = timesOf(time, settings);
  const slice = Math.round(settings.sliceSeconds * 1e6);
  const [first, past] = log ? [Math.ceil(from / slice), Math.floor(to / slice)] :
    [Math.floor(from / slice), Math.ceil(to / slice)];
  if (log && (log.threshold === 0 || first >= past)) {
    log.addTo(part, [from, to], true);
    return part;
  }
  for (let row = 0; row < rowCount; row++) {
    if (profile.slice[row] >= first && profile.slice[row] < past) {
      part.samples[row] = profile.samples[row];
      part.weight[row] = profile.weight[row];
    }
  }
  log?.addTo(part, [from, first * slice], true);
  log?.addTo(part, [past * slice, to], false);
  return part;
}

/**
 * What a choice of time covers, in words.
 * @param {number[]} times
 * @param {number} length of the profile
 * @param {Settings} settings
 */
export function choiceText([from, to], length, settings) {
  /** @param {number} time */
  const short = (time) => `${Number((settings.offsetSeconds + time / 1e6).toFixed(6))} s`;
  if (from >= length || to <= 0 || to <= from) {
    return `${short(from)} to ${short(to)} lies outside the recording`;
  }
  const [first, past] = [Math.max(0, from), Math.min(length, to)];
  const step = Math.min(1000, (past - first) / 10);
  return `${moment(first, step, settings)} to ${moment(past, step, settings)}, ` +
    duration((past - first) / 1e6);
}
