// One questioned document against one person's writing.

import { call, form, request } from "./api.js";
import { action, attempt, button, count, field, fill, h, named, notes, problem, save, screen, smallPrint, verdictCard } from "./dom.js";
import { editPages, isEdited, noEdits } from "./editor.js";
import { dropZone, exampleFiles, own } from "./files.js";
import { onShelf, shelf } from "./shelf.js";

const message = h("div");
const outcome = h("div.stack", { tabindex: -1, id: "outcome" });
const facts = { case: h("input"), examiner: h("input"), date: h("input"), remarks: h("textarea", { rows: 2 }) };
let edition = 0;
let reading = Promise.resolve();

/** A result must never stand beside pages other than those that it was made from. */
function changed() {
  edition++;
  fill(outcome);
  fill(message);
}

class Side {
  constructor(what) {
    this.items = [];
    this.list = h("div.files");
    this.zone = dropZone(what, (items) => {
      dropExample();
      this.add(items);
    });
  }

  get usable() {
    return this.items.filter((item) => !item.unreadable);
  }

  add(given) {
    for (const { file, pages = [], isExample } of given) {
      const item = { file, pages, isExample, edits: {}, label: "", card: h("div.file", { role: "group", "aria-label": file.name }) };
      this.items.push(item);
      this.show(item);
    }
    this.refresh();
  }

  set(given) {
    this.items = [];
    this.add(given);
  }

  refresh() {
    fill(this.list, this.items.map((item) => item.card));
    this.zone.classList.toggle("compact", this.items.length > 0);
    changed();
  }

  show(item) {
    const first = item.pages[0] ?? 1;
    const picture = h("div", {}, h("div.sheet.waiting", {}, "Reading…"));
    const about = h("span.soft");
    const edit = button("Edit", () => editPages(item, () => {
      changed();
      read();
    }), "quiet", { disabled: true });
    const remove = button("Remove", () => {
      this.items = this.items.filter((other) => other !== item);
      this.refresh();
      this.zone.querySelector("button").focus();
    }, "quiet");
    // One page at a time, so that a pile of files does not start a pile of workers.
    const read = () => (item.read = reading = reading.then(async () => {
      if (!this.items.includes(item)) return;
      try {
        const view = await call("/page", form({ file: item.file, page: first, edits: item.edits[first] ?? noEdits() }));
        item.pageCount = view.pages;
        edit.disabled = false;
        const pages = item.pages.length || view.pages;
        about.textContent = [pages > 1 && count(pages, "page"), Object.values(item.edits).some(isEdited) && "edited"]
          .filter(Boolean).map((text) => `, ${text}`).join("");
        fill(picture, h("img.sheet", { src: view.picture, alt: "What was read on the page" }),
          view.problem && problem(pages > 1 ? `Page ${first}: ${view.problem}` : view.problem));
      } catch (error) {
        item.unreadable = edit.disabled;
        fill(picture, problem(item.unreadable ? `${error.message} This file is left out.` : error.message));
      }
    }));
    fill(item.card, picture, h("div.row", {}, h("span.name", {}, named(item.file.name), about), edit, remove));
    read();
  }
}

const questioned = new Side("the questioned pages");
const known = new Side("known pages");
const writer = h("select", { onchange: chooseWriter });
const fromGallery = field("Or a writer from the gallery", writer);

function dropExample() {
  for (const side of [questioned, known]) {
    side.items = own(side.items);
    side.refresh();
  }
}

function chooseWriter() {
  known.list.hidden = known.zone.hidden = Boolean(writer.value);
  changed();
}

onShelf(() => {
  const chosen = writer.value;
  fill(writer, h("option", { value: "" }, "None"),
    shelf.writers.map((name) => h("option", { value: name, selected: name === chosen }, name)));
  fromGallery.hidden = !shelf.writers.length;
  if (chosen) chooseWriter();
});

const inUse = () => [...questioned.usable, ...(writer.value ? [] : known.usable)];

function caseForm(more = {}) {
  if (!questioned.usable.length) throw new Error("Add the questioned writing first.");
  if (!writer.value && !known.usable.length) throw new Error("Add some known writing to compare it with.");
  const files = (side) => side.usable.map((item) => item.file);
  return form({
    questioned: files(questioned),
    ...(writer.value ? { gallery: shelf.name, writer: writer.value } : { known: files(known) }),
    choices: inUse().map(({ pages, edits, label }) => ({ pages, edits, label })),
    ...more,
  });
}

function report() {
  return request("/report", caseForm(Object.fromEntries(Object.entries(facts).map(([name, input]) => [name, input.value]))));
}

async function showReport(place) {
  fill(place, h("p.soft", { role: "status" }, "Drawing the evidence…"));
  const frame = h("iframe", { title: "The report", sandbox: "allow-same-origin" });
  frame.srcdoc = await (await report()).text();
  frame.addEventListener("load", () => {
    const page = frame.contentDocument.documentElement;
    new ResizeObserver(() => (frame.style.height = `${page.offsetHeight + 2}px`)).observe(page);
  });
  fill(place, frame);
}

async function compare() {
  await reading;
  const asked = edition;
  const result = await call("/compare", caseForm());
  if (asked !== edition) return;
  const [evidence, saving] = [h("div"), h("div")];
  const label = (item) => field(["Exhibit label for ", named(item.file.name)],
    h("input", { value: item.label, oninput: (event) => (item.label = event.target.value) }));
  fill(outcome, h("div.card.stack", {},
    verdictCard(result.verdict, result.log10_lr), notes(result.remarks), smallPrint(result),
    h("details.small", {}, h("summary", {}, "Case details for the report"), h("div.stack", {},
      h("div.row", {}, field("Case number", facts.case), field("Examiner", facts.examiner), field("Date", facts.date)),
      h("div.row.fields", {}, inUse().map(label)), field("Remarks", facts.remarks))),
    h("div.row", {},
      action("See the evidence", evidence, () => showReport(evidence)),
      action("Save the report", saving, async () => save(await (await report()).blob(), "comparison.html"))),
    saving), evidence);
  outcome.focus({ preventScroll: true });
  outcome.firstChild.scrollIntoView({ block: "nearest" });
}

async function tryExample() {
  if (own([...questioned.items, ...known.items]).length) throw new Error("The example would replace your pages. Remove them first.");
  questioned.set(await exampleFiles("questioned/synthetic-note-1"));
  known.set(await exampleFiles("known/synthetic-b/"));
  writer.value = "";
  chooseWriter();
  await compare();
}

/** Come here from another screen, with a document and one of the gallery's writers. */
export function examine(item, name) {
  questioned.set([item]);
  writer.value = name;
  chooseWriter();
  location.hash = "compare";
  attempt(message, compare);
}

export const compareScreen = screen(
  "Did the same person write these?",
  "Add the writing in question, and writing that you know to be one person's. Three lines or more work best.",
  h("div.sides", {},
    h("section.card.stack", { "aria-label": "Questioned" }, h("h2", {}, "Questioned"), h("p.soft.small", {}, "The pages of one document."), questioned.list, questioned.zone),
    h("section.card.stack", { "aria-label": "Known" }, h("h2", {}, "Known"), h("p.soft.small", {}, "Pages that you are sure one person wrote."), known.list, known.zone, fromGallery)),
  h("div.row", {}, action("Compare", message, compare, "primary"), action("Try a synthetic example", message, tryExample, "quiet")),
  message, outcome,
);
