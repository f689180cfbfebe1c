// The gallery in use, which every screen shares.

import { call, inGallery, limits } from "./api.js";
import { ask, attempt, button, fill, h } from "./dom.js";

export const shelf = { names: [], name: null, isExample: false, documents: [], writers: [], notes: [] };
const listeners = [];
let asked = 0;

export const onShelf = (listener) => listeners.push(listener);

/** Read the galleries again, and use the one of this name. */
export async function useGallery(name = shelf.name) {
  const turn = ++asked;
  const { galleries: names, example, upload_megabytes } = await call("/galleries");
  limits.bytes = upload_megabytes * 1e6;
  name = names.includes(name) ? name : names[0] ?? null;
  let contents = { documents: [], notes: [] };
  try {
    if (name) contents = await call(inGallery(name));
  } finally {
    if (turn === asked) {
      const writers = [...new Set(contents.documents.map((document) => document.writer).filter(Boolean))];
      Object.assign(shelf, contents, { names, name, writers, isExample: name === example });
      listeners.forEach((listener) => listener());
    }
  }
}

export const useExampleGallery = async () => useGallery((await call("/example", {})).name);

export function requireWriting() {
  if (!shelf.documents.length) throw new Error("There is no known writing to compare with yet. Add some under Gallery.");
}

export function newGallery(afterwards = () => {}) {
  ask({
    title: "New gallery",
    text: "A gallery is one file of known writing, such as a class's or an archive's.",
    label: "Name",
    confirm: "Make gallery",
    work: async (name) => {
      await useGallery((await call("/galleries", { name })).name);
      setTimeout(afterwards);
    },
  });
}

export function galleryPicker() {
  const message = h("div");
  const select = h("select", { onchange: () => attempt(message, () => useGallery(select.value)) });
  onShelf(() => {
    fill(select, shelf.names.map((name) => h("option", { value: name, selected: name === shelf.name }, name)));
    if (!shelf.name) fill(select, h("option", {}, "None yet"));
    select.disabled = !shelf.name;
  });
  return h("div.picker", {},
    h("div.row.fields", {}, h("label.field", {}, "Gallery", select), button("New gallery", () => newGallery())), message);
}
