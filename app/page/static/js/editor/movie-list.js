// A list of movies that an editor makes by searching: pins, a row's choice, or what is left out.

import { describe, send } from "../api.js";
import { el, fill, searchBox } from "../dom.js";
import { Panel } from "../panel.js";
import { nameOf } from "../text.js";
import { editableList } from "./controls.js";

const FOUND = 6;

/** `onChange` gets the ids. The search is hidden once the list has `most`. */
export function movieList(ids, onChange, { label, prompt, isOrdered = false, most = Infinity }) {
  const [chosen, found] = [new Panel(), new Panel()];
  const input = searchBox(prompt, prompt, search);
  let movies, list;

  async function load() {
    const known = await describe(ids.map(String));
    return ids.map((movie) => known.get(String(movie)) ?? { movie, isMissing: true });
  }

  function drawChosen(loaded) {
    const draw = (movie) => [
      nameOf(movie),
      movie.isMissing && el("span.warning", {}, " Not in the catalog, or hidden"),
    ];
    const changed = () => {
      input.hidden = movies.length >= most;
      onChange(movies.map(({ movie }) => movie));
    };
    list = editableList((movies = loaded), { label, nameOf, draw, changed, isOrdered });
    input.hidden = movies.length >= most;
    return list.element;
  }

  function search() {
    const q = input.value.trim();
    found.show(
      () => q && send({ path: "movies", query: { q, n: FOUND } }),
      ({ items }) => {
        if (!items) return null;
        if (!items.length) return el("p.empty", { role: "status" }, `Nothing matches “${q}”.`);
        const offer = (movie) => el("li", {}, el("button", { onclick: () => add(movie) }, `+ ${nameOf(movie)}`));
        return el("ul.found", { "aria-label": "Found" }, items.map(offer));
      },
    );
  }

  function add(movie) {
    if (!movies.some((one) => String(one.movie) === movie.movie)) list.add(movie);
    input.value = "";
    input.focus();
    fill(found.element);
  }

  input.hidden = true; // until the list is there to add to
  chosen.show(load, drawChosen);
  return [chosen.element, input, found.element];
}
