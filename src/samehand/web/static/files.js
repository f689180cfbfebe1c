// Taking files from the user.

import { call } from "./api.js";
import { button, h } from "./dom.js";

const CLUTTER = /^\.|^(thumbs\.db|desktop\.ini)$/i;

/** The files in what was dropped, each with the folders that it was in. */
async function walk(entry, folders = []) {
  if (CLUTTER.test(entry.name)) return [];
  if (entry.isFile) return [{ file: await new Promise((resolve, reject) => entry.file(resolve, reject)), folders }];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
    for (const inner of some) found.push(...await walk(inner, [...folders, entry.name]));
  }
  return found;
}

/** A place to drop or choose files. `take` gets a list of {file, folders}, in the order of their names. */
export function dropZone(what, take, { folders = false } = {}) {
  const name = (item) => [...item.folders, item.file.name].join("/");
  const give = (items) => items.length && take(items.sort((a, b) => name(a).localeCompare(name(b), "en", { numeric: true })));
  const chooser = (label, properties) => {
    const input = h("input", { type: "file", multiple: true, hidden: true, ...properties });
    input.addEventListener("change", () => {
      const files = [...input.files].filter((file) => !CLUTTER.test(file.name));
      give(files.map((file) => ({ file, folders: file.webkitRelativePath.split("/").slice(0, -1) })));
      input.value = "";
    });
    return [button(label, () => input.click()), input];
  };
  const zone = h("div.drop", {}, h("p", {}, "Drop scans, photos or PDFs here"),
    h("div.row.centre", {}, chooser(`Choose ${what}`), folders && chooser("Choose a folder", { webkitdirectory: true })));
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", async (event) => {
    zone.classList.remove("over");
    const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? walk(entry) : [{ file: item.getAsFile(), folders: [] }];
    });
    give((await Promise.all(dropped)).flat());
  });
  return zone;
}

/** The example makes way for real pages, and is never weighed together with them. */
export const own = (items) => items.filter((item) => !item.isExample);

export const stem = (file) => file.name.replace(/\.[^.]*$/, "");

let example;

/** The synthetic pages whose names start so. */
export async function exampleFiles(start) {
  example ??= await call("/example");
  return Object.entries(example).filter(([name]) => name.startsWith(start)).map(([name, content]) => ({
    file: new File([Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0))], name.split("/").at(-1)),
    folders: [],
    isExample: true,
  }));
}
