// The genres that a newcomer starts from. They choose the movies to rate, and the rows until something is liked.

import { el } from "./dom.js";
import { saved } from "./saved.js";

const OFFERED = 16; // the commonest
const FURTHER_ROWS = [{ kind: "trending" }, { kind: "top_rated" }, { kind: "new" }];

const store = saved("localStorage", "reelkin.genres");

export class Genres extends EventTarget {
  constructor(catalog) {
    super();
    const known = catalog.attributes.find(({ name }) => name === "genres")?.values ?? [];
    this.offered = known
      .slice(0, OFFERED)
      .map(({ value }) => value)
      .sort();
    this.chosen = [store.read()].flat().filter((genre) => this.offered.includes(genre));
  }

  /** For POST /home, with the latest choice first. Null if none is chosen. */
  get rows() {
    const row = (genre) => ({ kind: "for_you", genre: [genre], title: `Popular in ${genre}` });
    return this.chosen.length ? [...this.chosen.map(row), ...FURTHER_ROWS] : null;
  }

  toggle(genre) {
    this.chosen = this.chosen.includes(genre) ? this.chosen.filter((one) => one !== genre) : [genre, ...this.chosen];
    store.write(this.chosen);
    this.dispatchEvent(new Event("change"));
  }
}

export function genreChoice(genres, isOpen) {
  function chip(genre) {
    const onclick = () => {
      genres.toggle(genre);
      button.ariaPressed = genres.chosen.includes(genre);
    };
    const button = el("button.chip", { "aria-pressed": genres.chosen.includes(genre), onclick }, genre);
    return button;
  }

  const chips = el("div.chips", { role: "group", "aria-label": "Your tastes" }, genres.offered.map(chip));
  const summary = el("summary", {}, "Start from what you like");
  return genres.offered.length > 1 && el("details.genres", { ...(isOpen && { open: "" }) }, summary, chips);
}
