// Building the page. Text only ever goes in as text, never as markup.

function filled(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** An element from "tag.class.class", its attributes and listeners, and its children. */
export function h(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  return filled(document.createElement(tag), { class: classes.join(" ") || null, ...properties }, children);
}

export function svg(tag, properties = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

/** A name from a user, kept apart so that right-to-left text cannot reorder what is around it. */
export const named = (text) => h("bdi", {}, text);
export const problem = (text) => h("p.problem", { role: "alert" }, text);
export const field = (label, control) => h("label.field.grow", {}, label, control);
export const notes = (lines) => lines.length > 0 && h("ul.small", {}, lines.map((line) => h("li", {}, named(line))));
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const figures = (...pairs) =>
  h("div.figures", {}, pairs.map(([number, words]) => h("span", {}, h("b", {}, number), words)));
export const failures = (lines) => lines.map((line) => problem([named(line.path), ": ", line.error]));

export function screen(title, intro, ...children) {
  return h("section", {}, h("h1", { tabindex: -1 }, title), h("p.intro", {}, intro), h("div.stack", {}, children));
}

export function button(label, onclick, kind = "", properties = {}) {
  return h(`button${kind && "."}${kind}`, { type: "button", onclick, ...properties }, label);
}

/** Do some work, and say in `place` why if it fails. */
export async function attempt(place, work) {
  fill(place);
  try {
    return await work();
  } catch (error) {
    if (error.name !== "AbortError") fill(place, problem(error.message));
  }
}

/** A button whose work runs once at a time. It is not disabled meanwhile, which would lose the focus. */
export function action(label, place, work, kind = "", properties = {}) {
  const element = button(label, async () => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    await attempt(place, work);
    element.ariaBusy = "false";
  }, kind, properties);
  return element;
}

export function modal(kind, label, ...children) {
  const dialog = h(`dialog${kind && "."}${kind}`, { "aria-label": label }, h("div.stack", {}, children));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Ask for a name, or with no `label` for a yes. The dialog stays open until `work` succeeds. */
export function ask({ title, text, label, value = "", confirm, work }) {
  const input = h("input", { value, required: true, autofocus: true, autocomplete: "off" });
  const message = h("div");
  const go = action(confirm, message, async () => {
    if (label && !input.reportValidity()) return;
    await work(input.value.trim());
    dialog.close();
  }, "primary");
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    go.click();
  });
  const dialog = modal("", title, h("h2", {}, title), text && h("p", {}, text), label && field(label, input), message,
    h("div.row", {}, go, button("Cancel", () => dialog.close(), "", { autofocus: !label })));
  input.select();
}

export function verdictCard(verdict, log10Lr = null) {
  const marker = h("b");
  marker.style.left = `${Math.min(Math.max(50 + 12.5 * log10Lr, 0), 100)}%`;
  return h(`div.verdict.${verdict.tone}`, {},
    h("p.headline", {}, verdict.headline),
    h("p", {}, verdict.explanation),
    log10Lr !== null && h("div.scale", { "aria-hidden": "true" },
      h("div.bands", {}, Array.from({ length: 8 }, () => h("i")), marker),
      h("div.ends", {}, ["Different writers", "Inconclusive", "Same writer"].map((end) => h("span", {}, end)))));
}

export function smallPrint({ propositions, population }) {
  return [h("p.soft.small", {}, `Reference population: ${population}`), h("details.small", {}, h("summary", {}, "What the likelihood ratio means"),
    h("p", {}, "It says how much better the first of these explains the likeness than the second does. It is not the chance that someone wrote the page."),
    h("ol", {}, h("li", {}, propositions.same), h("li", {}, propositions.different)))];
}

/** A table. A heading that starts with "#" is for numbers, and one with "~" is dropped on a narrow screen. */
export function table(headings, rows) {
  const kind = (column) => ({ "#": ".number", "~": ".on-wide" })[headings[column][0]] ?? "";
  return h("div.wide", {}, h("table", {},
    h("thead", {}, h("tr", {}, headings.map((text, column) => h(`th${kind(column)}`, {}, text.replace(/^[#~]/, ""))))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, column) => h(`td${kind(column)}`, {}, cell)))))));
}

export function save(blob, name) {
  const address = URL.createObjectURL(blob);
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
