/**
 * Starts the page's script, which a graph carries gzipped: as plain text it would be most of the
 * file. Where that fails, the picture stays.
 */

async function unpackScript() {
  const packed = atob(document.getElementById("packed-script")?.textContent ?? "");
  const bytes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const script = document.createElementNS("http://www.w3.org/2000/svg", "script");
  script.textContent = await new Response(stream).text();
  document.documentElement.append(script);
  script.remove();
}

if (document.documentElement.matches("#flamerig.live")) {
  unpackScript().catch(() => document.documentElement.classList.remove("live"));
}
