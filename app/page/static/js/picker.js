// Finding movies to rate: by search, or among those on offer.

import { DEEPEST, send } from "./api.js";
import { el, fill, item, rule, searchBox, showMore } from "./dom.js";
import { genreChoice } from "./genres.js";
import { caption, cover } from "./movie.js";
import { offers } from "./offers.js";
import { Panel } from "./panel.js";
import { remover, standing } from "./pick-list.js";
import { rater } from "./stars.js";
import { titleOf } from "./text.js";

const SHOWN = 6;
const EXCERPT = 8; // words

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

export function picker(picks, genres, catalog) {
  const results = new Panel();
  const input = searchBox("Search movies", "A title, a name or a topic", () => search(SHOWN));
  const others = el("button.link", { "aria-label": "Show others", onclick: turnPage }, "Others");
  const starters = el("div", {}, genreChoice(genres, !picks.showsTaste));
  let offered = null;
  let page = 0;
  let shown = [];
  let list = el("ul");

  /** Asks for one more than it shows, to learn whether there is more. */
  function search(count) {
    const q = input.value.trim();
    others.hidden = starters.hidden = Boolean(q);
    const request = { path: "movies", query: { q, n: Math.min(count + 1, DEEPEST), fields: catalog.fields() } };
    results.show(
      () => (q ? send(request) : offer()),
      ({ items }) => {
        shown = items.slice(0, count);
        if (!items.length) return el("p.empty", { role: "status" }, q ? `Nothing matches “${q}”.` : "No movies.");
        list = el("ul.rows", { "aria-label": "Movies to rate" });
        drawRows();
        return [list, items.length > count && showMore(() => search(3 * count))];
      },
    );
  }

  /** The offers are kept, so that they hold still while they are rated. What had been rated before is not among them. */
  async function offer() {
    const said = picks.byMovie;
    offered ??= offers(genres.chosen, catalog.fields()).then((movies) =>
      movies.filter(({ movie }) => !said.has(movie)),
    );
    const movies = await offered.catch((error) => {
      offered = null;
      throw error;
    });
    input.hidden = movies.length > 0 && !movies.some(({ title }) => title);
    const start = SHOWN * (page % Math.ceil(movies.length / SHOWN));
    return { items: movies.slice(start, start + SHOWN) };
  }

  function turnPage() {
    page += 1;
    search(SHOWN);
  }

  function startAnew() {
    [offered, page] = [null, 0];
    search(SHOWN);
  }

  function drawRows() {
    const said = picks.byMovie;
    const facts = ({ year, genres }) => [year, genres.slice(0, 2).join(", ")].filter(Boolean).join(" · ");
    const text = (movie) =>
      caption(titleOf(movie), [facts(movie), foundBy(movie, input.value), standing(said.get(movie.movie))]);
    const controls = (movie, pick) => [rater(movie, picks, pick), pick && input.value.trim() && remover(pick, picks)];
    const row = (movie) =>
      item("li", movie.movie, cover(movie, catalog), text(movie), controls(movie, said.get(movie.movie)));
    fill(list, shown.map(row));
  }

  picks.addEventListener("change", drawRows);
  genres.addEventListener("change", startAnew);
  search(SHOWN);
  return el(
    "section.picker",
    {},
    rule("What have you seen?", others),
    input,
    starters,
    results.element,
    picks.scale?.isStars === false && el("p.quiet", {}, `The stars span this model's scale, ${picks.scale.range}.`),
  );
}
