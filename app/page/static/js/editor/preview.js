// The page as it is being edited, shown as one user or a newcomer would get it.

import { describe, send } from "../api.js";
import { el, field, notice, rule } from "../dom.js";
import { card } from "../movie.js";
import { Panel } from "../panel.js";
import { amend, place } from "../place.js";
import { terminal } from "../terminal.js";
import { labelOf, nameOf, sentence } from "../text.js";
import { nameOfRow } from "./row-list.js";

const TYPING_PAUSE = 200; // milliseconds
const USUAL_LENGTH = 10; // of a row
const ABSENT = "Not shown, as seen already, filtered out or not yet released";
const OPTIONS = {
  where: "filters",
  n: "movies in a row",
  max_per: "limits",
  pin: "pins",
  boost: "boosts",
  only: "movies",
};

/** The server's "rows[1].where: …" in the editor's terms. */
export function inPlainWords(message) {
  const [, row, option, cause] = message.match(/^(?:rows\[(\d+)\]\.)?(\w+)[^\s:]*: (.*)$/s) ?? [];
  if (!option) return sentence(message);
  const where = [row && `row ${Number(row) + 1}`, OPTIONS[option] ?? labelOf(option).toLowerCase()];
  return `${sentence(where.filter(Boolean).join(", "))}: ${cause}`;
}

/** Returns {element, refresh}. `page` is read anew at each refresh. */
export function preview(page, catalog) {
  const panel = new Panel();
  const oninput = () => {
    amend({ as: user.value.trim() });
    refresh();
  };
  const plain = { maxlength: 128, autocapitalize: "off", spellcheck: false };
  const user = el("input", {
    value: place().get("as") ?? "",
    placeholder: "A newcomer, or give a user's id",
    ...plain,
    oninput,
  });
  let pause;

  async function load() {
    const viewer = user.value.trim() ? { user: user.value.trim() } : {};
    const request = { path: "preview", body: { ...structuredClone(page), ...viewer, fields: catalog.fields() } };
    const reply = await send(request).catch((error) => {
      if (![404, 422].includes(error.status)) throw error;
      return { fault: error.message };
    });
    return { request, reply, absent: reply.rows && (await describe(unshown(request.body, reply.rows))) };
  }

  function draw({ request, reply: { fault, rows, source }, absent }) {
    if (fault)
      return el("div.failed", { role: "alert" }, notice("This page can't be shown", el("p", {}, inPlainWords(fault))));
    const { body } = request;
    const empty = leftOut(body.rows ?? [], rows).map(nameOfRow);
    const cards = ({ items }) => items.map((movie) => card(movie, { catalog }));
    return [
      body.user && source === "popular" && el("p.warning", {}, `Nothing is known of the taste of user “${body.user}”.`),
      empty.length > 0 && el("p.quiet", {}, `Left out, with nothing to show this viewer: ${empty.join(", ")}.`),
      absent.size > 0 && el("p.quiet", {}, `${ABSENT}: ${[...absent.values()].map(nameOf).join(", ")}.`),
      rows.map((row) => el("section", {}, rule(row.title), el("ol.shelf", { "aria-label": row.title }, cards(row)))),
      !rows.length && notice("This viewer would get an empty page", el("p", {}, "Add a row, or widen the filters.")),
      terminal(request),
    ];
  }

  /** The wait is part of the loading, so that an outdated preview is marked as busy at once. */
  function refresh() {
    clearTimeout(pause);
    const paused = new Promise((wake) => (pause = setTimeout(wake, TYPING_PAUSE)));
    panel.show(() => paused.then(load), draw);
  }

  panel.show(load, draw);
  return {
    refresh,
    element: el("section.preview", { "aria-label": "Preview" }, field("Preview as", user), panel.element),
  };
}

/** The reply keeps the order of the rows that were asked for, and lacks the empty ones. */
function leftOut(asked, given) {
  const rest = [...given];
  const isNext = ({ kind, title }) =>
    rest[0]?.kind === kind && (!title || title.includes("{") || title === rest[0].title);
  return asked.filter((row) => !(isNext(row) && rest.shift()));
}

/** The ids of the movies that the page pins or chooses, and that the reply lacks though there was room for them. */
function unshown(page, rows) {
  const shown = new Set(rows.flatMap(({ items }) => items.map(({ movie }) => movie)));
  const named = (part) =>
    ((part.kind === "chosen" ? part.only : part.pin) ?? []).slice(0, part.n ?? page.n ?? USUAL_LENGTH);
  return [page, ...(page.rows ?? [])]
    .flatMap(named)
    .map(String)
    .filter((movie) => !shown.has(movie));
}
