// Finding movies to rate: by search, or among the popular.

import { send } from "./api.js";
import { el, fill } from "./dom.js";
import { caption, cover } from "./movie.js";
import { Panel } from "./panel.js";
import { rater } from "./stars.js";

const SHOWN = 6;
const WELL_KNOWN = 120;
const TYPING_PAUSE = 120; // milliseconds

/** The same movies, dealt so that neighbors differ in their first genre and every taste finds something early. */
function mixed(movies) {
  const dealt = new Map();
  const rounds = movies.map(({ genres: [genre] }) => dealt.set(genre, (dealt.get(genre) ?? 0) + 1).get(genre));
  return [...movies.keys()].sort((one, other) => rounds[one] - rounds[other]).map((at) => movies[at]);
}

export function picker(picks, popular) {
  const suggestions = mixed(popular.slice(0, WELL_KNOWN));
  const results = new Panel();
  const input = el("input", {
    type: "search",
    placeholder: "Search by title",
    "aria-label": "Search by title",
    maxlength: 200,
    oninput() {
      clearTimeout(pause);
      pause = setTimeout(search, TYPING_PAUSE);
    },
  });
  const others = el("button.link", { onclick: turnPage }, "Show others");
  const list = el("ul.rows", { "aria-label": "Movies to rate" });
  let offset = 0;
  let shown = [];
  let pause;

  function search() {
    const q = input.value.trim();
    others.hidden = Boolean(q) || suggestions.length <= SHOWN;
    const page = { items: suggestions.slice(offset, offset + SHOWN) };
    results.show(
      () => (q ? send({ path: "movies", query: { q, n: SHOWN } }) : page),
      ({ items }) => {
        shown = items;
        drawRows();
        return items.length ? list : el("p.empty", { role: "status" }, q ? `No title matches “${q}”.` : "No movies.");
      },
    );
  }

  function turnPage() {
    offset = offset + SHOWN < suggestions.length ? offset + SHOWN : 0;
    search();
  }

  function drawRows() {
    fill(
      list,
      shown.map((movie) => el("li", {}, cover(movie), caption(movie), rater(movie, picks))),
    );
  }

  picks.addEventListener("change", drawRows);
  search();
  return el(
    "section.picker",
    {},
    el("header.rule", {}, el("h2", {}, picks.scale ? "Rate what you know" : "Mark what you know"), others),
    popular.some(({ title }) => title) && input,
    results.element,
    picks.scale?.isStars === false && el("p.quiet", {}, `The stars span this model's scale, ${picks.scale.range}.`),
  );
}
