// Building and replacing elements. A string child always becomes a text node.

import { recalled, remember } from "./place.js";

const CONTROLS = "a, input, select, button, summary, [tabindex]";
const TYPING_PAUSE = 120; // milliseconds

const present = (children) => children.flat(Infinity).filter(Boolean);

const within = (element, selector) => [...element.querySelectorAll(selector)];

const builder =
  (namespace) =>
  (selector, attributes = {}, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = document.createElementNS(namespace, tag);
    if (classes.length) element.classList.add(...classes);
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else element.setAttribute(name, value);
    }
    element.append(...present(children));
    return element;
  };

/** `el("p.note.small", {title: "…", onclick}, "text", child)`. Falsy children are left out. */
export const el = builder("http://www.w3.org/1999/xhtml");

export const svg = builder("http://www.w3.org/2000/svg");

/** A list item that `fill` can follow from one drawing to the next. */
export const item = (selector, key, ...children) => el(selector, { "data-key": key, tabindex: -1 }, children);

/** Replaces the children, and keeps the focus among them. */
export function fill(container, ...children) {
  const heir = container.contains(document.activeElement) && heirTo(document.activeElement, container);
  container.replaceChildren(...present(children));
  if (heir) heir()?.focus({ preventScroll: true });
}

/**
 * The same control of the same item. Failing that, the item that has moved into its place and never a control of it,
 * which a second Enter would press. From a control after a list, such as "Show more", the first item that was added.
 */
function heirTo(focused, container) {
  const items = within(container, "[data-key]");
  const owner = items.findLast((one) => one.contains(focused));
  const place = within(owner ?? container, CONTROLS).indexOf(focused);
  const earlier = items.filter((one) => one.compareDocumentPosition(focused) === Node.DOCUMENT_POSITION_FOLLOWING);
  return () => {
    const now = within(container, "[data-key]");
    const same = owner && now.find((one) => one.dataset.key === owner.dataset.key);
    if (same) return within(same, CONTROLS)[place] ?? same;
    if (owner || earlier.length) return now[earlier.length] ?? now.at(-1);
    return within(container, CONTROLS)[place];
  };
}

export const field = (label, control) => el("label.field", {}, el("span", {}, label), control);

export const heading = (title, lede) => el("header.intro", {}, el("h1", {}, title), el("p", {}, lede));

export const rule = (title, aside) => el("header.rule", {}, el("h2", { tabindex: -1 }, title), aside);

export const notice = (title, ...details) => el("div.notice", {}, el("strong", {}, title), details);

export const showMore = (onclick) => el("p.more", {}, el("button.link", { onclick }, "Show more"));

/**
 * For entries that are all at hand. Returns the function that draws them, always into the same element. With a `name`,
 * it is as long as before after Back or a reload.
 */
export function longList(selector, first, row, name) {
  const element = el("div");
  let count = (name && recalled(name)) ?? first;

  function draw(entries) {
    const more = () => {
      count *= 4;
      if (name) remember({ [name]: count });
      draw(entries);
    };
    fill(element, el(selector, {}, entries.slice(0, count).map(row)), entries.length > count && showMore(more));
    return element;
  }

  return draw;
}

/** `rows` has an array of cells for each. */
export function table(head, rows) {
  const line = (tag, cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(tag, {}, cell)),
    );
  return el(
    "table",
    {},
    line("th", head),
    rows.map((cells) => line("td", cells)),
  );
}

/** A decoration beside a number that is also given as text. */
export const bar = (value, max) => el("progress.bar", { value: Math.max(value, 0), max, "aria-hidden": true });

/** A box that calls `search` once the typing pauses. */
export function searchBox(label, placeholder, search) {
  let pause;
  function oninput() {
    clearTimeout(pause);
    pause = setTimeout(search, TYPING_PAUSE);
  }
  return el("input", { type: "search", "aria-label": label, placeholder, maxlength: 200, oninput });
}
