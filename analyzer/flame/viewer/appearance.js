/** Fits the page to the device, and to the background that the graph was drawn with. */

import { byId, html } from "./elements.js";

/** @param {import("./settings.js").Settings} settings */
export function setAppearance({ background, darkBackground }) {
  // Without this, a phone lays the page out as a desktop would, and shrinks it.
  const viewport = html("meta", "");
  viewport.setAttribute("name", "viewport");
  viewport.setAttribute("content", "width=device-width, initial-scale=1");
  byId("page").prepend(viewport);

  const { style } = byId("page");
  style.setProperty("--light-page", background);
  if (darkBackground) {
    style.setProperty("--page", background);
    style.colorScheme = "dark";
    for (const rule of [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules])) {
      if (rule instanceof CSSMediaRule && rule.media.mediaText.includes("dark")) {
        rule.media.mediaText = "all";
      }
    }
  }
}
