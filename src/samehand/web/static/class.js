// Check a class's scripts, each against the student whose name is on it.

import { call, form, inGallery, saveTable, sendAll } from "./api.js";
import { examine } from "./compare.js";
import { action, attempt, button, count, failures, field, figures, fill, h, modal, named, notes, screen, smallPrint, table, verdictCard } from "./dom.js";
import { dropZone, exampleFiles, own, stem } from "./files.js";
import { storedPicture } from "./gallery.js";
import { galleryPicker, onShelf, requireWriting, shelf, useExampleGallery, useGallery } from "./shelf.js";

const WORDS = { same: "agrees", different: "differs", inconclusive: "unclear", duplicate: "same sheet", "not-comparable": "not comparable" };
const EXAMPLE_CLAIMS = ["synthetic-b", "synthetic-d", "synthetic-a"];

const message = h("div");
const progress = h("div");
const outcome = h("div.stack", { tabindex: -1 });
const list = h("div");
const students = h("datalist", { id: "students" });
const pagesEach = h("input", { type: "number", min: 1 });
const roster = h("textarea", { rows: 4 });
const longFile = h("details.small", {}, h("summary", {}, "The whole class is in one long file"),
  h("div.stack", {}, field("Pages in each script", pagesEach), field("The students, one a line, in the order of the scan", roster)));
const zone = dropZone("scripts", (items) => take([...own(scripts), ...items]), { folders: true });
let scripts = [];

/** The one student whose whole name is in the file's name or its folder's. Anything less sure is left to the user. */
function studentOf({ file, folders }) {
  const spaced = (text) => ` ${text.normalize().toLowerCase().split(/[^\p{L}\p{M}\p{N}]+/u).filter(Boolean).join(" ")} `;
  const names = [stem(file), ...folders.slice(-1)].map(spaced);
  const exact = shelf.writers.filter((writer) => names.includes(spaced(writer)));
  const found = exact.length ? exact : shelf.writers.filter((writer) => names.some((name) => name.includes(spaced(writer))));
  return found.length === 1 ? found[0] : "";
}

function take(items) {
  scripts = items;
  scripts.forEach((script) => (script.writer ||= studentOf(script)));
  zone.classList.toggle("compact", scripts.length > 0);
  const row = (script) => [named([...script.folders.slice(-1), script.file.name].join("/")), h("input", {
    list: "students", value: script.writer, placeholder: "Type or choose", "aria-label": `Student for ${script.file.name}`,
    oninput: (event) => (script.writer = event.target.value),
  })];
  fill(list, scripts.length > 0 && [
    h("div.row", {}, h("h2.grow", {}, count(scripts.length, "file")), button("Clear", () => take([]), "quiet")),
    h("div.scroll", {}, table(["Script", "Handed in by"], scripts.map(row))),
  ]);
}

onShelf(() => {
  fill(students, shelf.writers.map((writer) => h("option", { value: writer })));
  take(scripts);
});

function urgency(line) {
  if (line.error) return 4;
  if (line.conclusion === "different") return 0;
  return line.odd_pages.length || line.more_like ? 1 : line.doubtful ? 2 : 3;
}

/** Go through scripts one at a time, each beside its student's known writing. */
function review(lines, place, gallery) {
  const [body, position] = [h("div.stack"), h("span.soft", { role: "status" })];
  const step = (by) => {
    place = (place + by + lines.length) % lines.length;
    const line = lines[place];
    const [script, known] = [h("div"), h("div")];
    const odd = line.odd_pages[0]?.number;
    const documents = gallery.documents.filter((document) => document.writer === line.writer);
    const chooser = (label, choices, picture, holder) => {
      const show = () => attempt(holder, async () => {
        const chosen = select.value;
        const image = await picture(chosen);
        if (chosen === select.value) fill(holder, image);
      });
      const select = h("select", { "aria-label": label, hidden: choices.length < 2, onchange: show },
        choices.map(([value, text, selected]) => h("option", { value, selected }, text)));
      show();
      return h("div.stack", {}, h("div.row", {}, h("h3.grow", {}, label), select), holder);
    };
    const scriptPicture = async (page) => h("img.sheet", { src: (await call("/page", form({ file: line.item.file, page }))).picture, alt: "The script" });
    position.textContent = `${place + 1} of ${lines.length}`;
    fill(body, h("h2", {}, named(line.writer), ": ", named(line.label)), verdictCard(line.verdict), notes(line.remarks),
      line.more_like && h("p.small", {}, "It is more like the writing of ", named(line.more_like.writer ?? line.more_like.path), "."),
      h("div.sides", {},
        chooser("The script", line.pages.map((page) => [page, `Page ${page}`, page === odd]), scriptPicture, script),
        chooser("Known writing", documents.map(({ id, path }) => [id, path]), (id) => storedPicture(gallery.name, id), known)));
  };
  const open = async () => {
    const { item, pages, writer } = lines[place];
    await useGallery(gallery.name);
    if (!shelf.writers.includes(writer)) throw new Error("That student is no longer in the gallery under this name.");
    dialog.close();
    examine({ ...item, pages }, writer);
  };
  const refusal = h("div");
  const dialog = modal("large", "Side by side", h("div.row", {},
    button("Previous", () => step(-1), "", { disabled: lines.length < 2 }), position,
    button("Next", () => step(1), "", { disabled: lines.length < 2, autofocus: true }), h("span.grow.on-wide"),
    button("Close", () => dialog.close()), action("Examine and report", refusal, open)), refusal, body);
  step(0);
}

function show(lines, gallery) {
  lines.sort((a, b) => urgency(a) - urgency(b) || (a.log10_lr ?? 0) - (b.log10_lr ?? 0));
  const failed = lines.filter((line) => line.error);
  failed.forEach((line) => (line.writer = line.item?.writer));
  const done = lines.filter((line) => !line.error);
  const doubtful = done.filter((line) => line.doubtful);
  const claimed = new Set(lines.map((line) => line.writer));
  const absent = gallery.writers.filter((writer) => !claimed.has(writer));
  const saving = h("div");
  const row = (line, place) => [
    h("b", {}, named(line.writer)), named(line.label), line.verdict.ratio,
    [h(`span.tag.${line.verdict.tone}`, {}, WORDS[line.conclusion]), line.odd_pages.length > 0 && [" ", h("span.tag.different", {}, "pages disagree")],
      line.more_like && h("div.soft.small", {}, "More like ", named(line.more_like.writer ?? line.more_like.path))],
    button("Look", () => review(done, place, gallery), "quiet", { "aria-label": `Look at ${line.label}` }),
  ];
  fill(outcome, h("section.card.stack", {},
    figures([done.length - doubtful.length, "agree"], [doubtful.length, "to look at"], [failed.length, "not checked"]),
    h("p", {}, "A doubtful script is a reason to look, not proof. Haste, illness and little writing all make honest work look different."),
    h("div.row", {},
      doubtful.length > 0 && button("Go through the doubtful ones", () => review(doubtful, 0, gallery), "primary"),
      action("Download the table", saving, () => saveTable(lines, "class.csv"))), saving, failures(failed),
    done.length > 0 && [table(["Student", "~Script", "#Likelihood ratio", "Result", ""], done.map(row)), smallPrint(done[0])],
    absent.length > 0 && h("details.small", {}, h("summary", {}, `No script from ${count(absent.length, "student")}`), named(absent.join(", ")))));
  outcome.focus({ preventScroll: true });
  outcome.scrollIntoView({ block: "start" });
}

async function check() {
  requireWriting();
  if (!scripts.length) throw new Error("Choose the scripts first.");
  const split = longFile.open && Boolean(pagesEach.value || roster.value.trim());
  if (split && !(pagesEach.value && roster.value.trim())) throw new Error("For one long file, give both the pages in each script and the students.");
  const gallery = { ...shelf };
  const items = scripts.map((script) => ({ ...script, writer: split ? null : script.writer.trim() }));
  const unnamed = items.filter((item) => item.writer === "");
  const fields = (batch) => (split ? { split_every: pagesEach.value, roster: roster.value } : { writers: batch.map((item) => item.writer) });
  fill(outcome);
  const lines = await sendAll(inGallery(gallery.name, "/verify"), items.filter((item) => item.writer !== ""), progress, { fields, together: split });
  show([...lines, ...unnamed.map((item) => ({ path: item.file.name, error: "Say who handed it in, and check again." }))], gallery);
}

async function tryExample() {
  if (own(scripts).length) throw new Error("The example would replace your scripts. Clear them first.");
  await useExampleGallery();
  longFile.open = false;
  take((await exampleFiles("questioned/")).map((item, place) => ({ ...item, writer: EXAMPLE_CLAIMS[place] })));
  await check();
}

export const classScreen = screen(
  "Did each student write their own script?",
  "Each script is compared with that student's known writing in the gallery. Name each file after its student, or say below whose it is.",
  galleryPicker(),
  h("div.card.stack", {}, list, zone, longFile, students),
  h("div.row", {}, action("Check the scripts", message, check, "primary"), action("Try a synthetic example", message, tryExample, "quiet")),
  message, progress, outcome,
);
