/** The view, kept in the URL's query so that a link shows what its sender saw. */

/**
 * Each is a parameter of the address, and is left out while it has its default.
 * @typedef {object} View
 * @property {string} s the search
 * @property {string} case "match" or "ignore"
 * @property {string} zoom a node's id, from Tree.idOf
 * @property {string} root "callers" or "callees"
 * @property {string} shape "flame" or "icicle"
 * @property {string} interpreter "fold" or "show"
 * @property {string} threads "named", "merged" or "apart"
 * @property {string} thread a thread's id, or ""
 * @property {string} cpu
 * @property {string} time seconds, as "FROM-TO", or ""
 * @property {string} times "strip", "timeline" or "heat"
 * @property {string} chart the id of the thread whose flame chart the timeline shows, or ""
 * @property {string} widths "both", "before" or "after"
 * @property {string} colours "time" or "share"
 * @property {string} list "all", "grew", "shrank", "new" or "gone": the table's rows in a diff
 * @property {string} fn the key of the chosen function, or "" for the one that was zoomed on
 * @property {string} details "calls", "code" or "hide"
 * @property {string} table "show", "hide", or "" to let the window's width decide
 * @property {string} sort a column of the table, with "-" before it for the other direction
 */

/** @type {Partial<Record<keyof View, RegExp>>} */
const ALLOWED = {
  case: /^(match|ignore)$/,
  root: /^(callers|callees)$/,
  shape: /^(flame|icicle)$/,
  interpreter: /^(fold|show)$/,
  threads: /^(named|merged|apart)$/,
  thread: /^\d+$/,
  cpu: /^\d+$/,
  time: /^\d+(\.\d+)?-\d+(\.\d+)?$/,
  times: /^(strip|timeline|heat)$/,
  chart: /^\d+$/,
  widths: /^(both|before|after)$/,
  colours: /^(time|share)$/,
  list: /^(all|grew|shrank|new|gone)$/,
  details: /^(calls|code|hide)$/,
  table: /^(show|hide)$/,
};

/**
 * @param {import("./settings.js").Settings} settings
 * @returns {View}
 */
export function defaultView(settings) {
  return {
    s: "",
    case: "match",
    zoom: "",
    root: settings.reversed ? "callees" : "callers",
    shape: settings.inverted ? "icicle" : "flame",
    interpreter: settings.withInterpreter ? "show" : "fold",
    threads: "named",
    thread: "",
    cpu: "",
    time: "",
    times: settings.offCpu ? "timeline" : "strip",
    chart: "",
    widths: "both",
    colours: settings.diff?.time ? "time" : "share",
    list: "all",
    fn: "",
    details: "calls",
    table: "",
    sort: "",
  };
}

/** @param {View} view */
function parametersOf(view) {
  return /** @type {(keyof View)[]} */ (Object.keys(view));
}

/** @param {View} defaults */
export function readAddress(defaults) {
  // A "+" typed into an expression is a plus, as it is for flamegraph.pl.
  const parameters = new URLSearchParams(location.search.replaceAll("+", "%2B"));
  const view = { ...defaults };
  for (const name of parametersOf(view)) {
    const value = parameters.get(name);
    if (value !== null && (ALLOWED[name]?.test(value) ?? true)) {
      view[name] = value;
    }
  }
  return view;
}

/**
 * @param {View} view
 * @param {View} defaults
 * @param {boolean} replace the latest step of the history, and add none
 */
export function writeAddress(view, defaults, replace) {
  const others = location.search.slice(1).split("&")
    .filter((pair) => pair && !Object.hasOwn(view, pair.split("=")[0]));
  try {
    const ours = parametersOf(view).filter((name) => view[name] !== defaults[name])
      .map((name) => `${name}=${encodeURIComponent(view[name])}`);
    const address = new URL(location.href);
    address.search = [...others, ...ours].join("&");
    history[replace ? "replaceState" : "pushState"](null, "", address);
  } catch {
    // A sandboxed frame has no address that it may change. The view works without one.
  }
}
