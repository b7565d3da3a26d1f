/** Names and numbers as the page spells them. */

// eslint-disable-next-line no-control-regex
const UNSHOWABLE = /[\u0000-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069\ufffe\uffff]/g;
const ENCODER = new TextEncoder();

/**
 * The same replacements as markup_clean makes in the picture.
 * @param {string} text
 */
export function clean(text) {
  return text.replace(UNSHOWABLE, (character) =>
    character < " " ? String.fromCharCode(0x2400 + character.charCodeAt(0)) : "\ufffd");
}

/**
 * FNV-1a of the UTF-8 bytes.
 * @param {string} text
 */
export function hashText(text) {
  const bytes = /[^ -~]/.test(text) ? ENCODER.encode(text) : null;
  const length = (bytes ?? text).length;
  let hash = 0x811c9dc5;
  for (let i = 0; i < length; i++) {
    hash = Math.imul(hash ^ (bytes ? bytes[i] : text.charCodeAt(i)), 0x01000193);
  }
  return hash;
}

/** @param {number} count */
export function grouped(count) {
  return count.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * A share that is not nothing never reads as nothing.
 * @param {number} fraction
 */
export function percent(fraction) {
  return fraction > 0 && fraction < 0.00005 ? "<0.01%" : `${(100 * fraction).toFixed(2)}%`;
}

/**
 * A difference of shares, in percentage points.
 * @param {number} fraction
 */
export function points(fraction) {
  const size = Math.abs(100 * fraction).toFixed(2);
  return size === "0.00" ? size : (fraction < 0 ? "\u2212" : "+") + size;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds >= 1 || seconds === 0) {
    return `${Number(seconds.toFixed(3))} s`;
  }
  const inMilliseconds = seconds >= 0.001;
  const amount = Number((seconds * (inMilliseconds ? 1e3 : 1e6)).toPrecision(3));
  return `${amount} ${inMilliseconds ? "ms" : "\u00b5s"}`;
}
