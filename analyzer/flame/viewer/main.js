/** Replaces the picture with the page. If that fails, the picture stays, and says why. */

import { setAppearance } from "./appearance.js";
import { byId, svg } from "./elements.js";
import { listenToKeys } from "./keyboard.js";
import { Page } from "./page.js";
import { readEmbedded } from "./pprof.js";
import { Profile } from "./profile.js";
import { rebuildSides } from "./rebuild.js";
import { readSettings } from "./settings.js";

async function openPage() {
  const settings = readSettings();
  const stored = document.querySelectorAll("metadata profile, metadata before, metadata after");
  const sides = stored.length > 0 && !settings.chart ?
    await Promise.all(Array.from(stored, readEmbedded)) : rebuildSides(byId("frames"), settings);
  const profile = new Profile(sides);
  profile.recallNames(settings.diff?.renamed ?? []);
  profile.joinClones(settings.clones);

  const root = document.documentElement;
  setAppearance(settings);
  root.append(svg("foreignObject", { id: "window", width: "100%", height: "100%" }, byId("page")));
  const page = new Page(settings, profile);
  const box = root.getAttribute("viewBox") ?? "";
  try {
    root.removeAttribute("viewBox");
    page.show();
  } catch (error) {
    root.setAttribute("viewBox", box);
    throw error;
  }
  listenToKeys(page);
  byId("picture").remove();
}

/** @param {unknown} error */
function keepPicture(error) {
  byId("window")?.remove();
  document.documentElement.classList.remove("live");
  const reason = error instanceof Error ? error.message : String(error);
  byId("heading").append(svg("text", { class: "warning", x: 16, y: 11 },
    `Zoom and search are off: the profile in this file cannot be read here (${reason}).`));
}

if (document.documentElement.matches("#flamerig.live")) {
  openPage().catch(keepPicture);
}
