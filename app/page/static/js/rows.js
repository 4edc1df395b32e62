// How the reply of POST /home looks: a shelf for each row, or a grid for the one row that was asked for.

import { actions } from "./actions.js";
import { el, item, notice, rule } from "./dom.js";
import { caption, card, cover, distinctTitle, reason } from "./movie.js";
import { linkToAlike, linkToAllRows, linkToRow } from "./open-row.js";
import { place } from "./place.js";
import { rater } from "./stars.js";
import { shortTitleOf, titleOf } from "./text.js";

const BECAUSE = /^(Because you \w+ )(.*)$/s;
const WITH_REASONS = ["for_you", "discover"]; // in any other row, the title is the reason

/** Takes the request's body, the reply, and for an open row {anchor}, the movie that it follows from, if any. */
export function drawRows({ where, rows: asked }, { rows, source }, open, picks, catalog) {
  const { scale, byMovie: said } = picks;
  const view = { catalog, scale, where, personal: source === "personal" };

  const cards = (selector, { kind, items }, name) =>
    el(
      selector,
      { "aria-label": name },
      items.map((movie) =>
        card(movie, view, WITH_REASONS.includes(kind) && reason(movie, "you", scale, said), controls(movie, kind)),
      ),
    );

  const controls = (movie, kind) => actions(movie, kind, picks, linkToAlike(movie.movie));

  function shelf(row) {
    const [, opening, title] = (row.movie && row.title.match(BECAUSE)) || [];
    const cited = opening && distinctTitle({ movie: row.movie, title: said.get(row.movie)?.title ?? title }, said);
    const name = opening ? opening + cited : row.title;
    const genre = row.genre ?? asked?.find(({ title }) => title === row.title)?.genre[0];
    const all = el("a.link", { href: linkToRow({ ...row, genre }), "aria-label": `See all: ${name}` }, "See all →");
    const header = rule(opening ? [opening, el("cite", {}, cited)] : name, all);
    return el("section", {}, header, cards("ol.shelf", row, name));
  }

  function introduce(movie) {
    const text = caption(titleOf(movie), catalog.details(movie), rater(movie, picks, said.get(movie.movie)));
    return item("div.anchor", movie.movie, cover(movie, catalog), text);
  }

  function page([row], { anchor }) {
    const title = place().get("title") ?? [row?.title ?? "This row", ...(asked[0].genre ?? [])].join(": ");
    const name = anchor ? `More like ${shortTitleOf(anchor)}` : title;
    return el(
      "section",
      {},
      rule(name, el("a.link", { href: linkToAllRows() }, "← All rows")),
      anchor && introduce(anchor),
      row ? cards("ol.grid", row, name) : nothing(where),
    );
  }

  if (open) return page(rows, open);
  return rows.length ? rows.map(shelf) : nothing(where);
}

const nothing = (where) =>
  notice("No movie is left to show", el("p", {}, where ? "Widen the filters." : "You have been through them all."));
