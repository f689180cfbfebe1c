// Group pages by hand, and name a group as a writer.

import { call, inGallery, saveTable, sendAll } from "./api.js";
import { action, ask, attempt, button, count, failures, figures, fill, h, named, notes, screen } from "./dom.js";
import { dropZone, exampleFiles } from "./files.js";
import { enroll, storedPicture } from "./gallery.js";
import { galleryPicker, newGallery, onShelf, shelf, useGallery } from "./shelf.js";

const TONES = { firm: "same", fair: "open", doubtful: "different" };
const AT_FIRST = 40;

const message = h("div");
const outcome = h("div.stack", { tabindex: -1 });
let groupings = 0;

/** The first few of a long list, and a button for more. */
function gradually(holder, items, draw) {
  const more = button("Show more", () => add());
  let shown = 0;
  const add = () => {
    holder.append(...items.slice(shown, (shown += AT_FIRST)).map(draw));
    more.hidden = shown >= items.length;
  };
  add();
  return [holder, more];
}

function memberFigure(member, gallery) {
  const picture = h("div", {}, member.strip ? h("img.sheet", { src: member.strip, alt: "A strip of the writing" }) : h("p.soft", {}, "…"));
  if (member.id) {
    new IntersectionObserver(([entry], observer) => {
      if (!entry.isIntersecting) return;
      observer.disconnect();
      attempt(picture, async () => fill(picture, await storedPicture(gallery, member.id, "?strip=true")));
    }).observe(picture);
  }
  const box = h("input", { type: "checkbox", checked: member.chosen, onchange: () => (member.chosen = box.checked) });
  return h("figure", {}, picture, h("figcaption", {},
    h("label", {}, !member.duplicate_of && box, " ", named(member.path), member.writer && [", labelled ", named(member.writer)]), " ",
    member.duplicate_of ? h("span.tag.open", {}, "duplicate")
      : member.group_size > 1 && h(`span.tag.${TONES[member.firmness]}`, {}, member.firmness)), notes(member.notes));
}

function nameGroup(members, gallery, place) {
  const chosen = members.filter((member) => member.chosen);
  if (!chosen.length) throw new Error("Tick the documents that are by this writer first.");
  if (!gallery && (!shelf.name || shelf.isExample)) return newGallery(() => nameGroup(members, gallery, place));
  const work = async (writer) => {
    if (!gallery) return void attempt(place, () => enroll(chosen.map((member) => member.item), () => writer, place));
    await call(inGallery(gallery, "/label"), { documents: chosen.map((member) => member.id), writer });
    await useGallery();
    fill(place, h("p", { role: "status" }, `${count(chosen.length, "document")} now under `, named(writer), "."));
  };
  const text = [`${count(chosen.length, "document")} will be kept under this name in the gallery `, named(gallery ?? shelf.name), "."];
  ask({ title: "Name the writer", text, label: "Writer's name", confirm: "Save", work });
}

function groupCard(members, gallery) {
  const [place, refusal] = [h("div"), h("div")];
  const { group, group_size } = members[0];
  const title = group_size > 1 ? `Group ${group}` : "Like no other";
  return h("section.card.stack", { "aria-label": title },
    h("div.row", {}, h("h2", {}, title), h("span.soft.grow", {}, count(group_size, "document")),
      action("Name as a writer", refusal, () => nameGroup(members, gallery, place))),
    refusal, place, gradually(h("div.strips"), members, (member) => memberFigure(member, gallery)));
}

async function group(items, gallery = null) {
  const asked = ++groupings;
  const progress = h("div");
  fill(outcome, progress);
  const lines = await sendAll("/groups", items, progress, { fields: () => ({ gallery }), together: true });
  if (asked !== groupings) return;
  const done = lines.filter((line) => !line.error);
  // What is doubtful, or has a writer already, is named only if the user ticks it.
  done.forEach((member) => (member.chosen = !(member.duplicate_of || member.writer || (member.firmness === "doubtful" && member.group_size > 1))));
  const groups = [...Map.groupBy(done, (member) => member.group).values()];
  const alone = groups.filter((members) => members[0].group_size === 1).length;
  const saving = h("div");
  fill(outcome,
    h("div.card.stack", {},
      figures([groups.length - alone, "groups"], [alone, "alone"], [done.filter((member) => member.duplicate_of).length, "duplicates"]),
      h("p", {}, "A group is a lead to examine. One person's hurried writing may form a group of its own, and very alike hands may share one."),
      action("Download the table", saving, () => saveTable(lines, "groups.csv")), saving, failures(lines.filter((line) => line.error))),
    gradually(h("div.stack"), groups, (members) => groupCard(members, gallery)));
  outcome.focus({ preventScroll: true });
}

const ofGallery = action("Group the gallery's documents", message, () => group([], shelf.name));
onShelf(() => (ofGallery.hidden = !shelf.documents.length));

export const groupsScreen = screen(
  "Which pages share a hand?",
  "Give a pile of pages, a file for each document. They are sorted by handwriting, and a page that is like no other stays alone.",
  galleryPicker(),
  h("div.card", {}, dropZone("pages to group", (items) => attempt(message, () => group(items)), { folders: true })),
  h("div.row", {}, ofGallery, action("Try a synthetic example", message, async () => group(await exampleFiles("")), "quiet")),
  message, outcome,
);
