// Crop or turn a page, and leave words out or put them back. All places are in the page's own pixels.

import { call, form } from "./api.js";
import { attempt, button, count, fill, h, modal, named, notes, problem, svg } from "./dom.js";

const EDGES = ["Left", "Top", "Right", "Bottom"];
const LEAST_CROP = 20;
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

export const noEdits = () => ({ region: null, turns: null, left_out: [], put_back: [] });
export const isEdited = (edits) => JSON.stringify(edits) !== JSON.stringify(noEdits());

class Editor {
  constructor(item, done) {
    this.item = item;
    this.numbers = item.pages.length ? item.pages : Array.from({ length: item.pageCount }, (_, index) => index + 1);
    this.number = this.numbers[0];
    this.cropping = false;
    this.loads = 0;
    this.canvas = h("div.canvas");
    this.message = h("div");
    this.help = h("div");
    this.status = h("span.soft.small.grow", { role: "status" });
    this.cropButton = button("Crop", () => this.toggleCrop(), "", { "aria-pressed": "false" });
    const pages = h("select", { "aria-label": "Page", onchange: () => this.goTo(Number(pages.value)) },
      this.numbers.map((number) => h("option", { value: number }, `Page ${number}`)));
    const dialog = modal("large", "Edit the page",
      h("div.row", {}, h("h2.grow", {}, named(item.file.name)), this.numbers.length > 1 && pages,
        button("Turn left", () => this.turn(1)), button("Turn right", () => this.turn(3)), this.cropButton,
        button("Undo all", () => this.reset()), button("Done", () => dialog.close(), "primary")),
      this.help, this.message, this.canvas,
      h("div.row", {}, this.status, h("div.key", {},
        h("span.used", {}, "Used"), h("span.orange", {}, "Set aside"), h("span.by-hand", {}, "Left out by you"))));
    dialog.addEventListener("close", done);
    this.load();
  }

  get edits() {
    return (this.item.edits[this.number] ??= noEdits());
  }

  goTo(number) {
    this.number = number;
    this.view = null;
    fill(this.canvas);
    this.load();
  }

  turn(quarters) {
    if (!this.view) return;
    this.edits.turns = this.view.turns = (this.view.turns + quarters) % 4;
    this.draw();
    this.load();
  }

  reset() {
    this.item.edits[this.number] = noEdits();
    this.load();
  }

  toggleCrop() {
    this.cropping = !this.cropping;
    this.cropButton.ariaPressed = String(this.cropping);
    this.cropButton.textContent = this.cropping ? "Apply crop" : "Crop";
    if (!this.cropping) this.load();
    else if (this.view) this.draw();
  }

  async load() {
    const turn = ++this.loads;
    this.status.textContent = "Reading the page…";
    this.canvas.inert = true;
    const body = form({ file: this.item.file, page: this.number, edits: this.edits, marks: true });
    const view = await attempt(this.message, () => call("/page", body));
    if (turn !== this.loads) return;
    this.canvas.inert = false;
    this.status.textContent = "";
    if (!view) return;
    this.view = view;
    fill(this.message, view.problem ? problem(view.problem) : this.edits.turns === null && notes(view.notes));
    if (!view.problem) {
      // The report lists these points, so one whose word has been cropped away must go.
      const found = (aside) => view.marks.filter((mark) => Boolean(mark.reason) === aside).flatMap((mark) => mark.toggles);
      Object.assign(this.edits, { left_out: found(false), put_back: found(true) });
    }
    this.draw();
  }

  draw() {
    const { width, height, turns, picture, marks } = this.view;
    const whole = [0, 0, width, height];
    const [left, top, right, bottom] = this.cropping ? whole : this.edits.region ?? whole;
    const [across, down] = turns % 2 ? [bottom - top, right - left] : [right - left, bottom - top];
    const centring = `translate(${-(left + right) / 2} ${-(top + bottom) / 2})`;
    const page = svg("g", { transform: `rotate(${-90 * turns}) ${centring}` },
      svg("image", { href: picture, width, height, preserveAspectRatio: "none" }));
    const frame = svg("svg", { viewBox: `${-across / 2} ${-down / 2} ${across} ${down}`, role: "group", "aria-label": "The page" }, page);
    this.canvas.classList.toggle("cropping", this.cropping);
    fill(this.canvas, frame);
    if (this.cropping) return this.drawCrop(frame, page);
    fill(this.help, h("p.soft.small", {}, "Click a word to leave it out, or an orange one to put it back. By keyboard: arrows to move, space to choose."));
    page.append(...marks.map((mark, index) => this.markShape(mark, index)));
    this.tally();
  }

  tally() {
    const { left_out, put_back } = this.edits;
    this.status.textContent = `${count(left_out.length, "word")} left out, ${put_back.length} put back.`;
  }

  markShape(mark, index) {
    const list = mark.reason ? "put_back" : "left_out";
    const label = mark.reason ? `Set aside as ${mark.reason}` : `Word ${index + 1}`;
    const shape = svg("polygon", { points: mark.outline.join(" "), role: "checkbox", tabindex: index ? -1 : 0, "aria-label": label },
      svg("title", {}, label));
    const show = () => {
      const toggled = mark.toggles.length > 0;
      shape.setAttribute("class", toggled ? list.replace("_", "-") : mark.reason ? "aside" : "");
      shape.setAttribute("aria-checked", String(toggled === Boolean(mark.reason)));
    };
    const toggle = () => {
      const others = this.edits[list].filter((point) => !mark.toggles.includes(point));
      mark.toggles = mark.toggles.length ? [] : [mark.point];
      this.edits[list] = [...others, ...mark.toggles];
      show();
      this.tally();
    };
    shape.addEventListener("click", toggle);
    shape.addEventListener("keydown", (event) => {
      const next = shape.parentNode.querySelectorAll("polygon")[index + STEPS[event.key]];
      if (event.key === " " || event.key === "Enter") toggle();
      else if (!next) return;
      else [shape.tabIndex, next.tabIndex] = [-1, 0];
      next?.focus();
      event.preventDefault();
    });
    show();
    return shape;
  }

  drawCrop(frame, page) {
    const { width, height, turns } = this.view;
    const shade = page.appendChild(svg("path", { class: "shade" }));
    const size = [width, height];
    let region = this.edits.region ?? [0, 0, width, height];
    // A slider is named for its edge as it is seen, which is another edge of a page that has been turned.
    const edgeOf = (seen) => (seen + turns) % 4;
    const inset = (edge, place) => (edge < 2 ? place : size[edge % 2] - place);
    const sliders = EDGES.map((_, seen) => {
      const edge = edgeOf(seen);
      const slider = h("input", { type: "range", max: 100 });
      slider.addEventListener("input", () => set(region.with(edge, inset(edge, slider.value / 100 * size[edge % 2]))));
      return slider;
    });
    const set = (wanted) => {
      const [left, top, right, bottom] = wanted.map((place, edge) => Math.round(Math.min(Math.max(place, 0), size[edge % 2])));
      if (right - left >= LEAST_CROP && bottom - top >= LEAST_CROP) region = [left, top, right, bottom];
      this.edits.region = region.join() === [0, 0, width, height].join() ? null : region;
      shade.setAttribute("d", `M0 0H${width}V${height}H0ZM${region[0]} ${region[1]}H${region[2]}V${region[3]}H${region[0]}Z`);
      sliders.forEach((slider, seen) => {
        slider.value = 100 * inset(edgeOf(seen), region[edgeOf(seen)]) / size[edgeOf(seen) % 2];
      });
    };
    const onPage = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(page.getScreenCTM().inverse());
    let start;
    frame.addEventListener("pointerdown", (event) => {
      start = onPage(event);
      frame.setPointerCapture(event.pointerId);
    });
    frame.addEventListener("pointermove", (event) => {
      if (!frame.hasPointerCapture(event.pointerId)) return;
      const { x, y } = onPage(event);
      set([Math.min(x, start.x), Math.min(y, start.y), Math.max(x, start.x), Math.max(y, start.y)]);
    });
    fill(this.help, h("p.soft.small", {}, "Drag over the part to keep, or move the edges in."),
      h("div.row", {}, sliders.map((slider, seen) => h("label.field.grow", {}, `${EDGES[seen]} edge`, slider))));
    set(region);
  }
}

export const editPages = (item, done) => new Editor(item, done);
