/** A function's source lines and instructions, as analyzer/annotate/json.c gives them. */

import { html } from "./elements.js";
import { clean, grouped } from "./text.js";

/**
 * @typedef {object} Annotated a line, or an instruction
 * @property {string} file
 * @property {number} line 0 if it is not known
 * @property {string} text
 * @property {string | string[]} inlined
 * @property {number} self
 * @property {number} self_percent
 * @property {number} calls
 * @property {number} calls_percent
 * @property {number} [address]
 * @property {string} [function] whose symbol holds the instruction
 * @property {string} [module]
 */

/**
 * @typedef {object} Annotation
 * @property {string} name
 * @property {number} self
 * @property {number} calls
 * @property {Annotated[]} lines
 * @property {Annotated[]} instructions
 * @property {string[]} notes
 */

/** In a listing longer than this, rows far from every sample wait behind a button. */
const SHORT_LISTING = 200;
const CONTEXT_ROWS = 5;

/**
 * @param {number} samples
 * @param {number} share in percent
 * @param {string} className
 */
function costCell(samples, share, className) {
  const text = share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
  const cell = html("td", `cost ${className}`, samples > 0 ? text : "");
  cell.title = `${grouped(samples)} sample${samples === 1 ? "" : "s"}`;
  cell.style.setProperty("--part", `${share}%`);
  return cell;
}

/**
 * @param {Annotation} annotation
 * @param {Annotated} entry
 */
function listingRow(annotation, entry) {
  const inlined = [entry.inlined].flat().join(", ");
  const place = entry.address?.toString(16) ?? String(entry.line || "");
  const row = html("tr", entry.self_percent >= 10 ? "hot" : "",
    costCell(entry.self, entry.self_percent, "self"),
    annotation.calls > 0 ? costCell(entry.calls, entry.calls_percent, "faint") : "",
    html("td", "place faint", place),
    html("td", "code", clean(entry.text.replaceAll("\t", "    ")),
      inlined && html("span", "inlined faint", `inlined ${clean(inlined)}`)));
  row.dataset.line = `${entry.file}:${entry.line}`;
  return row;
}

/**
 * @param {Annotation} annotation
 * @param {Annotated[]} entries of one file, or of one symbol
 */
function listingRows(annotation, entries) {
  const isShown = entries.map((_, at) => entries.length <= SHORT_LISTING ||
    entries.slice(Math.max(0, at - CONTEXT_ROWS), at + CONTEXT_ROWS + 1)
      .some(({ self, calls }) => self + calls > 0));
  const rows = [];
  for (let at = 0; at < entries.length;) {
    const end = isShown.indexOf(!isShown[at], at);
    const run = entries.slice(at, end < 0 ? undefined : end);
    const make = () => run.map((entry) => listingRow(annotation, entry));
    if (isShown[at]) {
      rows.push(...make());
    } else {
      const button = html("button", "", `Show ${grouped(run.length)} without samples`);
      const gap = wideRow("gap", button);
      button.addEventListener("click", () => gap.replaceWith(...make()));
      rows.push(gap);
    }
    at += run.length;
  }
  return rows;
}

/**
 * @param {string} className
 * @param {Node | string} content
 */
function wideRow(className, content) {
  const cell = html("td", "", content);
  cell.setAttribute("colspan", "4");
  return html("tr", className, cell);
}

/**
 * @param {Annotation} annotation
 * @param {Annotated[]} entries
 * @param {string[]} headings of the place and of the text
 * @param {(entry: Annotated) => string} partOf the file or the symbol that holds it
 */
function listing(annotation, entries, headings, partOf) {
  const body = html("tbody", "");
  for (const part of new Set(entries.map(partOf))) {
    body.append(wideRow("part", clean(part)),
      ...listingRows(annotation, entries.filter((entry) => partOf(entry) === part)));
  }
  const costs = annotation.calls > 0 ? ["Self", "In calls"] : ["Self"];
  const head = html("tr", "", ...[...costs, ...headings].map((text) => html("th", "", text)));
  const section = html("section", "listing", html("table", "", html("thead", "", head), body));
  section.tabIndex = 0;
  section.setAttribute("aria-label", headings[1]);
  return section;
}

/**
 * Scrolls a listing to the hottest of its rows that the selector finds.
 * @param {Element} section
 * @param {string} selector
 */
export function revealHottest(section, selector) {
  const cells = /** @type {NodeListOf<HTMLElement>} */ (section.querySelectorAll(selector));
  /** @param {HTMLElement} cell */
  const part = (cell) => parseFloat(cell.style.getPropertyValue("--part"));
  const [hottest] = [...cells].sort((one, other) => part(other) - part(one));
  if (hottest) {
    section.scrollTop = hottest.offsetTop - section.clientHeight / 2;
  }
}

/**
 * A click on a line marks its instructions, and one on an instruction marks its line.
 * @param {HTMLElement[]} sections
 */
function linkListings(sections) {
  for (const section of sections) {
    section.addEventListener("click", ({ target }) => {
      const line = /** @type {Element} */ (target).closest("tr")?.dataset.line;
      for (const other of line ? sections : []) {
        other.querySelectorAll("tr")
          .forEach((row) => row.classList.toggle("linked", row.dataset.line === line));
        if (other !== section) {
          revealHottest(other, ".linked .self");
        }
      }
    });
  }
}

/** @param {Annotation} annotation */
export function viewAnnotation(annotation) {
  const { lines, instructions, self, calls, notes } = annotation;
  const sections = [];
  if (lines.length > 0) {
    sections.push(listing(annotation, lines, ["Line", "Source"], ({ file }) => file || "No file"));
  }
  if (instructions.length > 0) {
    sections.push(listing(annotation, instructions, ["Address", "Instruction"],
      (entry) => `${entry.function} in ${entry.module}`));
  }
  linkListings(sections);
  const basis = `Shares are of its ${grouped(self)} own samples` +
    `${calls > 0 ? `, and of the ${grouped(calls)} in its calls,` : ""} in the whole recording.`;
  const skid = instructions.length > 0 ? "Samples usually land after the costly instruction." : "";
  return [...sections, html("p", "faint", [basis, skid, ...notes.map(clean)].join(" "))];
}
