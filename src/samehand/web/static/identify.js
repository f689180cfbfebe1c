// Rank the gallery's writers for a page.

import { inGallery, sendAll } from "./api.js";
import { examine } from "./compare.js";
import { action, attempt, button, failures, fill, h, named, notes, screen, smallPrint, table, verdictCard } from "./dom.js";
import { dropZone, exampleFiles } from "./files.js";
import { galleryPicker, onShelf, requireWriting, shelf, useExampleGallery } from "./shelf.js";

const message = h("div");
const outcome = h("div.stack", { tabindex: -1 });
let searches = 0;

function card(found) {
  const row = ({ writer, path, ratio, support, conclusion }) => [
    writer ? h("b", {}, named(writer)) : ["Unlabelled: ", named(path)],
    ratio,
    support ?? conclusion,
    writer && button("Examine", () => examine(found.item, writer), "quiet", { "aria-label": `Examine against ${writer}` }),
  ];
  return h("section.card.stack", {}, h("h2", {}, named(found.label)), verdictCard(found.verdict), notes(found.remarks),
    table(["Writer", "#Likelihood ratio", "~In words", ""], found.candidates.map(row)), smallPrint(found));
}

async function identify(items) {
  requireWriting();
  const asked = ++searches;
  const progress = h("div");
  fill(outcome, progress);
  const lines = await sendAll(inGallery(shelf.name, "/identify"), items, progress);
  if (asked !== searches) return;
  fill(outcome, lines.map((line) => (line.error ? failures([line]) : card(line))));
  outcome.focus({ preventScroll: true });
}

async function tryExample() {
  await useExampleGallery();
  await identify(await exampleFiles("questioned/synthetic-note-1"));
}

onShelf(() => {
  searches++;
  fill(outcome);
});

export const identifyScreen = screen(
  "Who wrote this page?",
  "Each file is compared with everyone in the gallery. The answer may be that nobody there fits.",
  galleryPicker(),
  h("div.card", {}, dropZone("pages to identify", (items) => attempt(message, () => identify(items)))),
  action("Try a synthetic example", message, tryExample, "quiet"), message, outcome,
);
