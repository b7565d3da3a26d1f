/**
 * Runs before the picture is parsed. Laying out thousands of boxes that the page is about to
 * replace would double the time to open. Inside another page's own markup, it stays a picture.
 */

if (document.documentElement.id === "flamerig") {
  document.documentElement.classList.add("live");
}
