// The screens, and moving between them. Each keeps its work while another is shown.

import { takeToken } from "./api.js";
import { classScreen } from "./class.js";
import { compareScreen } from "./compare.js";
import { attempt, fill, h } from "./dom.js";
import { galleryScreen } from "./gallery.js";
import { groupsScreen } from "./groups.js";
import { identifyScreen } from "./identify.js";
import { useGallery } from "./shelf.js";

const SCREENS = [
  ["compare", "Compare", compareScreen],
  ["gallery", "Gallery", galleryScreen],
  ["identify", "Identify", identifyScreen],
  ["class", "Check a class", classScreen],
  ["groups", "Groups", groupsScreen],
];

const message = h("div");
const links = SCREENS.map(([name, label]) => h("a", { href: `#${name}` }, label));

function show() {
  const current = Math.max(SCREENS.findIndex(([name]) => location.hash === `#${name}`), 0);
  SCREENS.forEach(([, , screen], place) => {
    screen.hidden = place !== current;
    links[place].ariaCurrent = place === current ? "page" : null;
  });
  document.title = `${SCREENS[current][1]} · samehand`;
  return SCREENS[current][2];
}

takeToken();
fill(document.querySelector("nav"), links);
fill(document.querySelector("main"), message, SCREENS.map(([, , screen]) => screen));
show();
attempt(message, useGallery);

addEventListener("hashchange", () => {
  if (takeToken()) attempt(message, useGallery);
  show().querySelector("h1").focus();
  scrollTo(0, 0);
});
// A file dropped beside its place would otherwise replace the page, and all the work on it.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
