// Finding movies to rate: by search, or among the popular.

import { DEEPEST, send } from "./api.js";
import { el, fill, item, rule, showMore } from "./dom.js";
import { caption, cover } from "./movie.js";
import { Panel } from "./panel.js";
import { rater } from "./stars.js";
import { titleOf } from "./text.js";

const SHOWN = 6;
const EXCERPT = 8; // words
const TYPING_PAUSE = 120; // milliseconds

/** The same movies, dealt so that neighbors differ in their first genre and every taste finds something early. */
function mixed(movies) {
  const dealt = new Map();
  const rounds = movies.map(({ genres: [genre] }) => dealt.set(genre, (dealt.get(genre) ?? 0) + 1).get(genre));
  return [...movies.keys()].sort((one, other) => rounds[one] - rounds[other]).map((at) => movies[at]);
}

/** The first attribute that a search matched and the row does not show. Of a plot, the part around a typed word. */
function foundBy({ matched = [] }, query) {
  const starts = query.toLowerCase().match(/\p{L}{4,5}/gu) ?? [];
  function excerpt(text) {
    const words = text.split(" ");
    const at = words.findIndex((word) => starts.some((start) => word.toLowerCase().startsWith(start)));
    const from = words.length > EXCERPT ? Math.max(at - 3, 0) : 0;
    return (from ? "…" : "") + words.slice(from, from + EXCERPT).join(" ") + (from + EXCERPT < words.length ? "…" : "");
  }

  const unseen = matched.filter(({ attribute }) => !["title", "year", "genres"].includes(attribute));
  if (!unseen.length) return "";
  const [{ attribute }] = unseen;
  const values = unseen.filter((one) => one.attribute === attribute).map(({ value }) => excerpt(String(value)));
  return `${attribute.replaceAll("_", " ")}: ${values.join(", ")}`;
}

export function picker(picks, catalog, popular) {
  const suggestions = mixed(popular);
  const results = new Panel();
  const input = el("input", {
    type: "search",
    placeholder: "A title, a name or a topic",
    "aria-label": "Search movies",
    maxlength: 200,
    oninput() {
      clearTimeout(pause);
      pause = setTimeout(search, TYPING_PAUSE, SHOWN);
    },
  });
  const others = el("button.link", { "aria-label": "Show others", onclick: turnPage }, "Others");
  let offset = 0;
  let shown = [];
  let list = el("ul");
  let pause;

  /** Asks for one more than it shows, to learn whether there is more. */
  function search(count) {
    const q = input.value.trim();
    others.hidden = Boolean(q) || suggestions.length <= SHOWN;
    const request = { path: "movies", query: { q, n: Math.min(count + 1, DEEPEST), fields: catalog.fields() } };
    results.show(
      () => (q ? send(request) : { items: suggestions.slice(offset, offset + SHOWN) }),
      ({ items }) => {
        shown = items.slice(0, count);
        if (!items.length) return el("p.empty", { role: "status" }, q ? `Nothing matches “${q}”.` : "No movies.");
        list = el("ul.rows", { "aria-label": "Movies to rate" });
        drawRows();
        return [list, items.length > count && showMore(() => search(3 * count))];
      },
    );
  }

  function turnPage() {
    offset = offset + SHOWN < suggestions.length ? offset + SHOWN : 0;
    search(SHOWN);
  }

  function drawRows() {
    const said = picks.byMovie;
    const facts = ({ year, genres }) => [year, genres.slice(0, 2).join(", ")].filter(Boolean).join(" · ");
    const text = (movie) => caption(titleOf(movie), [facts(movie), foundBy(movie, input.value)]);
    const row = (movie) =>
      item("li", movie.movie, cover(movie, catalog), text(movie), rater(movie, picks, said.get(movie.movie)));
    fill(list, shown.map(row));
  }

  picks.addEventListener("change", drawRows);
  search(SHOWN);
  return el(
    "section.picker",
    {},
    rule("What have you seen?", others),
    popular.some(({ title }) => title) && input,
    results.element,
    picks.scale?.isStars === false && el("p.quiet", {}, `The stars span this model's scale, ${picks.scale.range}.`),
  );
}
