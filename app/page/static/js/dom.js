// Building and replacing elements. A string child always becomes a text node.

const TAB_STOPS = "a, input, button:not([tabindex='-1'])";

const present = (children) => children.flat(Infinity).filter(Boolean);

/** `el("p.note.small", {title: "…", onclick}, "text", child)`. Falsy children are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** Replaces the children. If the focus was among them, it goes to the control that takes the same place. */
export function fill(container, ...children) {
  const stops = () => [...container.querySelectorAll(TAB_STOPS)];
  const place = stops().indexOf(document.activeElement);
  container.replaceChildren(...present(children));
  if (place >= 0) (stops()[place] ?? stops().at(-1))?.focus({ preventScroll: true });
}

export const field = (label, control) => el("label.field", {}, el("span", {}, label), control);

export const heading = (title, lede) => el("header.intro", {}, el("h1", {}, title), el("p", {}, lede));

export const notice = (title, ...details) => el("div.notice", {}, el("strong", {}, title), details);

/** A decoration beside a number that is also given as text. */
export const bar = (value, max) => el("progress.bar", { value: Math.max(value, 0), max, "aria-hidden": true });
