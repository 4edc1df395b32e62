// What the catalog has for this caller: its attributes, and which of them a card shows.

import { send } from "./api.js";
import { labelOf } from "./text.js";

const PLACEHOLDER = /\{([^{}]+)\}/g;
const ON_CARDS = ["director", "directors", "certification", "runtime"];

export async function loadCatalog({ poster_url: template }) {
  const { items: attributes } = await send({ path: "attributes" });
  const ofPoster = [...(template ?? "").matchAll(PLACEHOLDER)].map(([, name]) => name);
  const known = (names) => {
    const extra = attributes.map(({ name }) => name).filter((name) => name !== "genres" && name !== "year");
    return [...new Set(names)].filter((name) => extra.includes(name));
  };

  return {
    attributes: attributes.filter(({ name }) => !ofPoster.includes(name) || name === "year"),

    /** What to ask for with a list: the poster's parts, the usual details, and whatever `where` filters by. */
    fields: (where = {}) => known([...ofPoster, ...ON_CARDS, ...Object.keys(where)]),

    /** Null if the site has no posters, or the movie lacks a part of the address. */
    poster(movie) {
      const parts = { ...movie, ...movie.attributes };
      if (!template || !ofPoster.every((name) => parts[name])) return null;
      return template.replace(PLACEHOLDER, (_, name) => parts[name]);
    },

    /** Of a list that is filtered by, which may be long, only the value that was asked for. */
    details({ attributes: values = {} }, where = {}) {
      return known([...ON_CARDS, ...Object.keys(where)])
        .filter((name) => name in values)
        .map((name) => {
          const value = values[name];
          if (Array.isArray(value)) return ON_CARDS.includes(name) ? value.join(", ") : where[name];
          if (typeof value === "string") return value;
          if (typeof value === "boolean") return `${labelOf(name)}: ${value ? "yes" : "no"}`;
          return name === "runtime" ? `${value}\u00a0min` : `${labelOf(name)}: ${value}`;
        });
    },
  };
}
