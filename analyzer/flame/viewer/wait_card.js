/** All that is known of one wait or sample: when, where, and who ended it. */

import { html } from "./elements.js";
import { DOING } from "./lanes.js";
import { MARK, WAKER } from "./log.js";
import { KIND } from "./profile.js";
import { duration } from "./text.js";
import { moment } from "./time_choice.js";

/** @typedef {import("./lanes.js").Lanes} Lanes */
/** @typedef {import("./profile.js").Frame} Frame */
/** @typedef {import("./settings.js").Settings} Settings */

/** As analyzer/waits/own_frame.c has them. */
const SYSTEM_MODULE = /(^|\/)(lib(c|pthread|stdc\+\+|c\+\+)[.-]|ld-[^/]*$)/;
const SYSTEM_NAME = /^(__|std::|pthread_|\[)/;

/** @param {Frame[]} frames */
function codeOf(frames) {
  return frames.filter(({ kind }) => kind !== KIND.marker && kind !== KIND.command);
}

/**
 * The innermost frame that is the program's own, or else the innermost that is code.
 * @param {Frame[]} frames
 */
function ownFrame(frames) {
  const code = codeOf(frames);
  const user = code.filter(({ kind }) => kind !== KIND.kernel);
  const own = user.filter(({ module, name, kind }) =>
    kind !== KIND.interpreter && !SYSTEM_MODULE.test(module) && !SYSTEM_NAME.test(name));
  return own.at(-1) ?? user.at(-1) ?? code.at(-1);
}

/**
 * @param {Lanes} lanes
 * @param {number} entry
 * @param {Settings} settings
 * @returns {string} such as "blocked for 50 ms at 1.951 s, in cache_lookup"
 */
export function describeEntry(lanes, entry, settings) {
  const { log, profile, doing } = lanes;
  const { first, last, start, end } = lanes.waitOf(entry);
  const cut = log.marks[first] & MARK.beganEarlier || log.marks[last] & MARK.unfinished;
  /** @param {number} part */
  const lasted = (part) =>
    `${DOING[doing[part]]} for ${duration((log.end[part] - log.start[part]) / 1e6)}`;
  const what = log.marks[entry] & MARK.wait ?
    `${lasted(first)}${last > first ? `, then ${lasted(last)}` : ""}${cut ? " or more" : ""}` :
    "a sample";
  const own = ownFrame(lanes.framesOf(entry).map((frame) => profile.frames[frame]));
  const when = moment(start, Math.min(1000, Math.max(10, end - start)), settings);
  return `${what}, at ${when}${own ? `, in ${own.name}` : ""}`;
}

/**
 * The innermost frame comes first. Those beyond the program's own are folded away.
 * @param {Frame[]} frames from the root
 */
function stackList(frames) {
  const own = ownFrame(frames);
  const code = codeOf(frames).reverse();
  /** @param {Frame} frame */
  const line = (frame) => {
    const place = frame.line ? ` ${frame.file.split("/").at(-1)}:${frame.line}` : "";
    const element = html("div", frame === own ? "frame strong" : "frame", frame.name,
      html("span", "faint", place));
    element.title = frame.name + place;
    return element;
  };
  const beyond = own ? code.indexOf(own) : 0;
  if (beyond < 2) {
    return code.length > 0 ? code.map(line) : [html("div", "faint", "Its stack is not known.")];
  }
  const called = code.slice(0, beyond).reverse().find(({ inlined }) => !inlined) ?? code[0];
  const summary = html("summary", "faint", `${beyond} more, from ${called.name} on`);
  return [html("details", "", summary, ...code.slice(0, beyond).map(line)),
    ...code.slice(beyond).map(line)];
}

/**
 * @param {Lanes} lanes
 * @param {number} entry the first of a wait
 */
function wakerSection({ log, profile }, entry) {
  const waker = log.wakers[log.waker[entry] - 1];
  if (!waker) {
    const unfinished = log.marks[entry] & MARK.unfinished;
    const why = log.wakers.length > 0 ? "Its waker is not known." :
      "Record with --wakers to see who ends a wait.";
    return html("section", "waker faint", unfinished ? "It had not ended." : why);
  }
  const frames = waker.frames.map((frame) => profile.frames[frame]);
  const name = frames[0]?.kind === KIND.command ? frames[0].name : "a thread";
  const id = waker.flags & WAKER.outside ? `pid ${waker.pid}` : `tid ${waker.tid}`;
  const who = waker.flags & WAKER.interrupt ? "an interrupt" : `${name} (${id})`;
  return html("section", "waker", html("h3", "", `Woken by ${who}`), ...stackList(frames));
}

/**
 * @param {Lanes} lanes
 * @param {import("./lanes.js").Lane} lane
 * @param {number} entry
 * @param {Settings} settings
 */
export function cardParts(lanes, lane, entry, settings) {
  const { first } = lanes.waitOf(entry);
  const frames = lanes.framesOf(entry).map((frame) => lanes.profile.frames[frame]);
  const slept = ["blocked", "idle"].includes(DOING[lanes.doing[first]]);
  return [
    html("h3", "subject", `${lane.name} (tid ${lane.tid})`),
    html("p", "", describeEntry(lanes, entry, settings)),
    html("section", "waiter", html("h3", "", "Its stack"), ...stackList(frames)),
    ...(slept ? [wakerSection(lanes, first)] : []),
  ];
}
