// The visitor's ratings, oldest first. They stay in this browser, and may have been given under another model.

import { path, send } from "./api.js";
import { saved } from "./saved.js";

const savedPicks = saved("localStorage", "reelkin.picks");

const isText = (value) => typeof value === "string";
const isPick = (pick) =>
  isText(pick?.movie) &&
  (pick.title === null || isText(pick.title)) &&
  (pick.rating === null || Number.isFinite(pick.rating));

/** Other data may use the same id for another movie, so the title has to match too. */
async function isInCatalog(pick) {
  try {
    return (await send({ path: path`movies/${pick.movie}` })).title === pick.title;
  } catch (error) {
    if (error.status === 404 || error.status === 422) return false;
    throw error;
  }
}

export class Picks extends EventTarget {
  #picks;
  #strangers;

  static async restore(scale) {
    const picks = [savedPicks.read()].flat().filter(isPick);
    const found = await Promise.all(picks.map(isInCatalog));
    return new Picks(scale, picks, new Set(picks.filter((_, at) => !found[at])));
  }

  constructor(scale, picks, strangers) {
    super();
    this.scale = scale;
    this.#picks = picks;
    this.#strangers = strangers;
  }

  get all() {
    return this.#picks;
  }

  /** Those that the model can use, as the API takes them. */
  get ratings() {
    return this.#picks
      .filter((pick) => !this.fault(pick))
      .map(({ movie, rating }) => (this.scale && rating !== null ? { movie, rating } : { movie }));
  }

  /** Why the model can't use a pick, or null. */
  fault(pick) {
    if (this.#strangers.has(pick)) return "not in this model";
    if (this.scale && pick.rating !== null && !this.scale.holds(pick.rating)) return "off this model's scale";
    return null;
  }

  find(movie) {
    return this.#picks.find((pick) => pick.movie === movie && !this.fault(pick));
  }

  /** A null rating is a watch. A changed rating keeps its place, since the order counts. */
  rate({ movie, title }, rating) {
    const pick = { movie, title, rating };
    const at = this.#picks.findIndex((other) => other.movie === movie);
    this.#replace(at < 0 ? [...this.#picks, pick] : this.#picks.with(at, pick));
  }

  remove(movie) {
    this.#replace(this.#picks.filter((pick) => pick.movie !== movie));
  }

  clear() {
    this.#replace([]);
  }

  #replace(picks) {
    this.#picks = picks;
    savedPicks.write(picks);
    this.dispatchEvent(new Event("change"));
  }
}
