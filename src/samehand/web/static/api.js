// Talking to the workbench's server.

import { button, fill, h, save } from "./dom.js";

const FILES_AT_ONCE = 32;
export const limits = { bytes: Infinity };

/** Move the token out of the address, where it would be seen and copied. Says whether there was one. */
export function takeToken() {
  const token = location.hash.match(/^#token=([\w-]+)$/)?.[1];
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", "/");
  }
  return Boolean(token);
}

/** A form from fields, files and lists of files. What is not text or a file is sent as JSON. */
export function form(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value == null || value === "") continue;
    if (value instanceof File) body.append(name, value);
    else if (value[0] instanceof File) value.forEach((file) => body.append(name, file));
    else body.append(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  return body;
}

function checkSize(body) {
  const bytes = [...body.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  if (bytes > limits.bytes) {
    throw new Error(`That is over the limit of ${limits.bytes / 1e6} MB at once. Use fewer or smaller files, or start the workbench with a higher --max-upload.`);
  }
}

export async function request(path, body, signal) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  if (body instanceof FormData) checkSize(body);
  else if (body) [headers["Content-Type"], body] = ["application/json", JSON.stringify(body)];
  const response = await fetch(`/api${path}`, { method: body ? "POST" : "GET", headers, body, signal }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("The workbench did not answer. Check that it is still running, and that the files have not moved or changed.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const call = async (...given) => (await request(...given)).json();
export const inGallery = (gallery, rest = "") => `/galleries/${encodeURIComponent(gallery)}${rest}`;

export async function saveTable(lines, name) {
  const rows = lines.map((line) => line.row ?? { path: line.path, writer: line.writer ?? null, error: line.error });
  save(await (await request("/table", { rows })).blob(), name);
}

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read; !(read = await reader.read()).done;) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function inBatches(items) {
  const batches = [];
  let room = 0;
  for (const item of items) {
    if (item.file.size > room || batches.at(-1)?.length % FILES_AT_ONCE === 0 || !batches.length) {
      batches.push([]);
      room = limits.bytes / 4;
    }
    batches.at(-1).push(item);
    room -= item.file.size;
  }
  return batches;
}

/**
 * Send items, each with a `file`, showing progress in `place`. Gives a line for each document, with its `item`.
 * A batch that fails or is stopped gives each of its files a line that says so, and loses no other's.
 */
export async function sendAll(path, items, place, { fields = () => ({}), together = false } = {}) {
  const stop = new AbortController();
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const words = h("span.grow", { role: "status" }, "Sending…");
  fill(place, h("div.card", {}, h("div.row", {}, words, button("Stop", () => stop.abort())), bar));
  const results = [];
  let sent = 0;
  try {
    for (const batch of together ? [items] : inBatches(items)) {
      const answered = new Set();
      try {
        const files = batch.length ? batch.map((item) => item.file) : null;
        for await (const line of jsonLines(await request(path, form({ files, ...fields(batch) }), stop.signal))) {
          if (line.progress) {
            const { label, done, total } = line.progress;
            if (!together && label !== "Reading") continue;
            const [reached, all] = together ? [done, total] : [sent + done, items.length];
            bar.value = reached / all;
            words.textContent = `${label}: ${reached} of ${all}`;
          } else if (line.path === undefined) {
            throw new Error(line.error);
          } else {
            results.push({ ...line, item: batch[line.file] });
            answered.add(batch[line.file]);
          }
        }
      } catch (error) {
        if (together) throw error;
        const reason = error.name === "AbortError" ? "It was stopped before this file was finished." : error.message;
        results.push(...batch.filter((item) => !answered.has(item)).map((item) => ({ path: item.file.name, error: reason, item })));
      }
      sent += batch.length;
    }
  } finally {
    fill(place);
  }
  return results;
}
