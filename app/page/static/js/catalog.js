// What the catalog has for this caller: its attributes, and which of them a card shows.

import { send } from "./api.js";
import { labelOf } from "./text.js";

const PLACEHOLDER = /\{([^{}]+)\}/g;
const ON_CARDS = [["year", "certification", "runtime"], ["genres"], ["director", "directors"]]; // line by line

export async function loadCatalog({ poster_url: template }) {
  const { items: attributes } = await send({ path: "attributes" });
  const ofPoster = [...(template ?? "").matchAll(PLACEHOLDER)].map(([, name]) => name);
  const known = (names) => {
    const extra = attributes.map(({ name }) => name).filter((name) => name !== "genres" && name !== "year");
    return [...new Set(names)].filter((name) => extra.includes(name));
  };

  return {
    everyAttribute: attributes,

    /** Those that a visitor could filter by. */
    attributes: attributes.filter(({ name, values }) => name === "year" || (values.length && !ofPoster.includes(name))),

    /** What to ask for with a list: the poster's parts, the usual details, and whatever `where` filters by. */
    fields: (where = {}) => known([...ofPoster, ...ON_CARDS.flat(), "release_date", ...Object.keys(where)]),

    /** Null if the site has no posters, or the movie lacks a part of the address. */
    poster(movie) {
      const parts = { ...movie, ...movie.attributes };
      if (!template || !ofPoster.every((name) => parts[name])) return null;
      return template.replace(PLACEHOLDER, (_, name) => parts[name]);
    },

    /** Lines of text. Of a list that is filtered by, which may be long, only the value that was asked for. */
    details(movie, where = {}) {
      const values = { ...movie, ...movie.attributes };
      const filtered = known(Object.keys(where)).filter((name) => !ON_CARDS.flat().includes(name));
      const part = (name) =>
        filtered.includes(name)
          ? `${labelOf(name)}: ${textOf(name, Array.isArray(values[name]) ? where[name] : values[name])}`
          : textOf(name, values[name]);
      return [...ON_CARDS, filtered].map((names) => names.map(part).filter(Boolean).join(" · ")).filter(Boolean);
    },
  };
}

function textOf(name, value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return name === "runtime" && typeof value === "number" ? `${value}\u00a0min` : [value].flat().join(", ");
}
