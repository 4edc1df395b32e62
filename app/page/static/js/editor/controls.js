// The editor's small parts. Each changes a part of the page's body in place, and then calls `changed`.

import { el, fill, item } from "../dom.js";

/** Leaves an option out of the body when it is empty. */
export function assign(part, name, value) {
  const isEmpty = value === undefined || value === "" || (typeof value === "object" && !Object.keys(value).length);
  if (isEmpty) delete part[name];
  else part[name] = value;
}

/** `options` are [value, words]. A value that is not among them, as the API may have set, is offered too. */
export function choice(options, value, onChoose, attributes = {}) {
  const all = options.some(([one]) => one === value) ? options : [...options, [value, String(value)]];
  const onchange = () => onChoose(all[select.selectedIndex][0]);
  const select = el(
    "select",
    { ...attributes, onchange },
    all.map(([, words]) => el("option", {}, words)),
  );
  select.selectedIndex = all.findIndex(([one]) => one === value);
  return select;
}

/** `onInput` gets undefined while it is empty. A number out of bounds is passed on, for the server to refuse. */
export function numberInput(value, onInput, attributes) {
  const oninput = ({ target }) => onInput(target.value === "" ? undefined : target.valueAsNumber);
  return el("input", { type: "number", value: value ?? "", ...attributes, oninput });
}

export const group = (title, ...content) => el("fieldset", {}, el("legend", {}, title), content);

let keys = 0;

/**
 * A list of `entries`, which are objects. Each can be removed and, if `isOrdered`, moved. `draw` is called once for
 * each, so that what is open or half typed in it stays. Returns {element, add}.
 */
export function editableList(entries, { label, nameOf, draw, changed, isOrdered }) {
  const element = el(isOrdered ? "ol.entries" : "ul.entries", { "aria-label": label });
  const drawn = new Map();

  function move(entry, by) {
    const at = entries.indexOf(entry);
    if (!entries[at + by]) return;
    entries.splice(at + by, 0, ...entries.splice(at, 1));
    update();
  }

  function remove(entry) {
    entries.splice(entries.indexOf(entry), 1);
    update();
  }

  function line(entry) {
    const button = (verb, sign, onclick) => el("button.remove", { title: verb, onclick }, sign);
    const buttons = [
      ...(isOrdered
        ? [button("Move up", "↑", () => move(entry, -1)), button("Move down", "↓", () => move(entry, 1))]
        : []),
      button("Remove", "×", () => remove(entry)),
    ];
    const name = () => buttons.forEach((one) => (one.ariaLabel = `${one.title}: ${nameOf(entry)}`));
    const drawing = item("li", `entry ${keys++}`, el("div", { oninput: name, onchange: name }, draw(entry)), buttons);
    name();
    return drawing;
  }

  function drawAll() {
    for (const entry of entries) if (!drawn.has(entry)) drawn.set(entry, line(entry));
    fill(
      element,
      entries.map((entry) => drawn.get(entry)),
    );
  }

  function update() {
    drawAll();
    changed();
  }

  /** Returns the element that was drawn for it. */
  function add(entry) {
    entries.push(entry);
    update();
    return drawn.get(entry);
  }

  drawAll();
  return { element, add };
}

/** Adds `blank()` to an `editableList`, and puts the focus in it. */
export const adder = (words, list, blank) =>
  el("button.link", { onclick: () => list.add(blank()).querySelector("select, input").focus() }, `+ ${words}`);
