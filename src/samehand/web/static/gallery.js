// Make a gallery, and add, rename and remove its writers.

import { call, inGallery, sendAll } from "./api.js";
import { action, ask, attempt, button, count, failures, field, fill, h, modal, named, notes, screen } from "./dom.js";
import { dropZone, stem } from "./files.js";
import { galleryPicker, onShelf, shelf, useExampleGallery, useGallery } from "./shelf.js";

const SHOWN = 200;
const NAMING = {
  "One person": () => name.value.trim(),
  "Each file is named after its writer": (item) => stem(item.file),
  "Each folder that I chose is named after its writer": (item) => item.folders[0],
  "Each folder inside it is named after its writer": (item) => item.folders[1],
  "I do not know": () => null,
};

const message = h("div");
const outcome = h("div.stack");
const name = h("input", { autocomplete: "off", oninput: showWaiting });
const nameField = field("Writer's name", name);
const naming = h("select", { onchange: showWaiting }, Object.keys(NAMING).map((way) => h("option", {}, way)));
const waitingList = h("div");
const search = h("input", { type: "search", "aria-label": "Find a writer", placeholder: "Find a writer", oninput: showWriters });
const heading = h("h2.grow", { tabindex: -1 });
const writers = h("div");
let waiting = [];

const writerOf = (item) => NAMING[naming.value](item);

function showWaiting() {
  nameField.hidden = naming.selectedIndex > 0;
  const byWriter = Map.groupBy(waiting, (item) => writerOf(item) || "no name");
  fill(waitingList, waiting.length > 0 && h("div.row", {},
    h("p.grow.small", {}, `${count(waiting.length, "file")} ready: `,
      [...byWriter].slice(0, 12).map(([writer, own], index) => [index > 0 && ", ", named(writer), ` (${own.length})`]),
      byWriter.size > 12 && `, and ${byWriter.size - 12} more writers`),
    button("Clear", () => take([]), "quiet")));
}

function take(items) {
  waiting = items;
  showWaiting();
}

export async function enroll(items, writerFor, place) {
  const lines = await sendAll(inGallery(shelf.name, "/enroll"), items, place, { fields: (batch) => ({ writers: batch.map(writerFor) }) });
  await useGallery();
  const added = lines.filter((line) => line.status === "enrolled").length;
  const there = lines.filter((line) => line.status && line.status !== "enrolled").length;
  fill(place, h("p", { role: "status" }, `Added ${count(added, "document")}.`, there > 0 && ` Already in the gallery: ${there}.`),
    notes(lines.flatMap((line) => (line.notes ?? []).map((note) => `${line.path}: ${note}`))),
    failures(lines.filter((line) => line.error)));
}

async function add() {
  if (shelf.isExample) throw new Error("The example is deleted when the workbench stops. Make a new gallery for your own pages.");
  if (!waiting.length) throw new Error("Choose some pages first.");
  if (waiting.some((item) => writerOf(item) !== null && !writerOf(item))) {
    throw new Error(nameField.hidden ? "Some of these files are in no such folder. Check the answer to “Who wrote them?”." : "Type the writer's name first.");
  }
  const items = waiting.map((item) => ({ ...item, writer: writerOf(item) }));
  take([]);
  name.value = "";
  await enroll(items, (item) => item.writer, outcome);
}

async function change(route, body) {
  await call(inGallery(shelf.name, route), body);
  await useGallery();
  setTimeout(() => heading.focus()); // The button that had the focus is gone.
}

function rename(old) {
  const work = async (wanted) => {
    if (wanted === old || !shelf.writers.includes(wanted)) return change("/rename", { old, new: wanted });
    ask({
      title: "Join two writers?",
      text: ["There is a ", named(wanted), " already. Their pages would be taken as one person's, and that cannot be undone."],
      confirm: "Join them",
      work: () => change("/rename", { old, new: wanted, merge: true }),
    });
  };
  ask({ title: "Rename the writer", label: "New name", value: old, confirm: "Rename", work });
}

function remove(what, removal) {
  ask({
    title: "Remove from the gallery?",
    text: [named(what), " will be erased from the gallery's file. Your own scans are not touched."],
    confirm: "Remove",
    work: () => change("/remove", removal),
  });
}

export async function storedPicture(gallery, document, query = "") {
  const { picture } = await call(inGallery(gallery, `/documents/${document}${query}`));
  return h("img.sheet", { src: picture, alt: "The stored writing" });
}

function look(document) {
  const place = h("div");
  const dialog = modal("large", "Stored writing",
    h("div.row", {}, h("h2.grow", {}, named(document.path)), button("Close", () => dialog.close())), place);
  attempt(place, async () => fill(place, await storedPicture(shelf.name, document.id)));
}

function writerRow([writer, documents]) {
  const list = h("div");
  const documentRow = (document) => h("div.row.small", {}, h("span.grow", {}, named(document.path)),
    button("Look", () => look(document), "quiet"), button("Remove", () => remove(document.path, { documents: [document.id] }), "quiet"));
  const show = button(count(documents.length, "document"), () => {
    show.ariaExpanded = String(!list.hasChildNodes());
    fill(list, show.ariaExpanded === "true" && documents.map(documentRow));
  }, "quiet", { "aria-expanded": "false" });
  return h("li", {}, h("div.row", {}, h("b.grow", {}, writer ? named(writer) : "No writer named"), show,
    writer && button("Rename", () => rename(writer), "quiet", { "aria-label": `Rename ${writer}` }),
    writer && button("Remove", () => remove(writer, { writers: [writer] }), "quiet", { "aria-label": `Remove ${writer}` })), list);
}

function showWriters() {
  search.hidden = shelf.writers.length <= 12;
  const wanted = search.hidden ? "" : search.value.toLowerCase();
  const found = [...Map.groupBy(shelf.documents, (document) => document.writer)].filter(([writer]) => (writer ?? "").toLowerCase().includes(wanted));
  heading.textContent = count(shelf.writers.length, "writer");
  fill(writers, notes(shelf.notes), h("ul.list", {}, found.slice(0, SHOWN).map(writerRow)),
    !shelf.documents.length && h("p.soft", {}, "The gallery is empty. Add someone's writing to begin."),
    found.length > SHOWN && h("p.soft.small", {}, `The first ${SHOWN} are shown. Search for the others.`));
}

const adding = h("div");
const contents = h("div.sides", {},
  h("section.card.stack", {}, h("h2", {}, "Add writing"),
    dropZone("pages", (items) => take([...waiting, ...items]), { folders: true }),
    h("div.row.fields", {}, field("Who wrote them?", naming), nameField), waitingList,
    action("Add to the gallery", adding, add, "primary"), adding, outcome),
  h("section.card.stack", {}, h("div.row", {}, heading, search), writers));
const none = h("div.card", {}, h("p", {}, "There is no gallery yet. Make one with New gallery."),
  action("Try a synthetic example", message, useExampleGallery));

onShelf(() => {
  [contents.hidden, none.hidden] = [!shelf.name, Boolean(shelf.name)];
  showWriters();
});

export const galleryScreen = screen(
  "Known writing",
  "A gallery holds writing whose writers you know. Identify and Check a class compare new pages with it. Two or more pages for each person work best.",
  galleryPicker(), none, contents, message,
);
