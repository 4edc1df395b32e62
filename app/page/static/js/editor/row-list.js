// The rows of a page, to add, order, remove and set.

import { el, field, fill } from "../dom.js";
import { counted, labelOf } from "../text.js";
import { kindOf } from "./conditions.js";
import { assign, choice, editableList, group } from "./controls.js";
import { KINDS } from "./kinds.js";
import { movieList } from "./movie-list.js";
import { options } from "./options.js";
import { conditionsOf } from "./where.js";

const TO_START_FROM = ["continue", "for_you", "saved", "because", "taste", "trending", "discover", "new"];
const NEEDED = { chosen: { only: [] }, sorted: { sort: "popular" } };
const CHARTS = [
  ["popular", "Most watched"],
  ["trending", "Trending"],
  ["top_rated", "Top rated"],
  ["new", "Newest"],
];
const ENDS = { number: ["highest", "lowest"], date: ["latest", "earliest"] };

export const nameOfRow = ({ kind, title }) => title || KINDS[kind].name;

/** `redraw` is for a change that other controls show too. */
export function rowList(page, attributes, changed, redraw) {
  function setRows(rows) {
    assign(page, "rows", rows);
    redraw();
    changed();
  }

  /** With the limit that the usual rows have. */
  function chooseRows() {
    if (attributes.some(({ name }) => name === "series")) page.max_per ??= { series: 2 };
    setRows(TO_START_FROM.map((kind) => ({ kind })));
  }

  function own() {
    const draw = (row) => rowEditor(row, attributes, changed);
    const list = editableList(page.rows, { label: "Rows", nameOf: nameOfRow, draw, changed, isOrdered: true });
    const kinds = el(
      "select",
      {},
      Object.entries(KINDS).map(([value, { name }]) => el("option", { value }, name)),
    );

    function add(event) {
      event.preventDefault();
      const added = list.add({ kind: kinds.value, ...structuredClone(NEEDED[kinds.value]) });
      added.querySelector("summary").click();
    }

    return [
      list.element,
      el("form.inline", { onsubmit: add }, field("Kind of row", kinds), el("button.button", {}, "Add row")),
      el("button.link", { onclick: () => setRows(undefined) }, "Go back to the usual rows"),
    ];
  }

  const usual = () => [
    el("p.empty", {}, "This page has the usual rows, which are chosen for each viewer."),
    el("button.button", { onclick: chooseRows }, "Choose the rows"),
  ];
  return page.rows ? own() : usual();
}

/** Its controls are made when it is first opened, since they ask the server for titles. */
function rowEditor(row, attributes, tell) {
  const summary = el("summary");
  const details = el("details.row", {}, summary);

  function summarize() {
    const counts = {
      movie: row.only?.length,
      filter: conditionsOf(row).length,
      pin: row.pin?.length,
      boost: row.boost?.length,
    };
    const set = Object.entries(counts).map(([noun, count]) => count && counted(count, noun));
    fill(
      summary,
      nameOfRow(row),
      el("span.quiet", {}, [row.title && KINDS[row.kind].name, ...set].filter(Boolean).join(" · ")),
    );
  }

  function changed() {
    summarize();
    tell();
  }

  function controls() {
    const { about, holds } = KINDS[row.kind];
    const oninput = ({ target }) => {
      assign(row, "title", target.value.trim());
      changed();
    };
    const title = el("input", { value: row.title ?? "", maxlength: 200, placeholder: "The usual title", oninput });
    return [
      el("p.quiet", {}, about, holds && ` Its title may hold ${holds}.`),
      field("Title", title),
      ofItsKind(row, attributes, changed),
      options(row, attributes, changed, "As the page"),
    ];
  }

  details.addEventListener("toggle", () => details.append(el("div.settings", {}, controls())), { once: true });
  summarize();
  return details;
}

function ofItsKind(row, attributes, changed) {
  const set = (change) => {
    Object.assign(row, change);
    changed();
  };
  if (row.kind === "chosen") {
    const words = { label: "Chosen", prompt: "Search for a movie to add", isOrdered: true };
    return group(
      "Movies",
      movieList(row.only ?? [], (only) => set({ only }), words),
    );
  }
  if (row.kind === "because") {
    const words = { label: "Follows from", prompt: "Search, or leave it to each viewer's likes", most: 1 };
    return group(
      "Follows from",
      movieList(row.movie ? [row.movie] : [], ([movie]) => set({ movie }), words),
    );
  }
  const sorts = ({ name, ...attribute }) =>
    (ENDS[kindOf(attribute)] ?? []).map((end, at) => [at ? name : `-${name}`, `${labelOf(name)}, ${end} first`]);
  const order = () => choice([...CHARTS, ...attributes.flatMap(sorts)], row.sort ?? "popular", (sort) => set({ sort }));
  return row.kind === "sorted" && field("Order", order());
}
