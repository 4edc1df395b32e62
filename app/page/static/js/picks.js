// What the visitor has said of movies, oldest first. It stays in this browser, and outlives models and catalogs.
//
// A pick is {movie, title, year, stars, timestamp?, dismissed?, type?, plays?, apart?}. Its stars are the page's five,
// whatever the model's scale, or null. Its type is like, save or play, and `plays` has the latest {progress, timestamp}
// by the id of the film or episode. One that is apart names a movie that the catalog lacks: its id may now be another's.

import { describe } from "./api.js";
import { recognize } from "./recognize.js";
import { saved } from "./saved.js";
import { counted, nameOf, number } from "./text.js";

const LIKED = 3; // stars
const UNDOABLE = 50; // changes

const store = saved("localStorage", "reelkin.picks");

const isPick = (pick) => typeof pick?.movie === "string" && (pick.title === null || typeof pick.title === "string");

const identity = ({ movie, title, year }) => ({ movie, title, year });

export const keyOf = (pick) => JSON.stringify(identity(pick));

/**
 * The last word on each movie, in the place of the first, since the order counts. Stars come first, as `all` gives
 * them: writing back what was read must change no text, or other tabs would be told of a change.
 */
const merged = (picks) => [...new Map(picks.map((pick) => [keyOf(pick), { stars: null, ...pick }])).values()];

export class Picks extends EventTarget {
  #steps = []; // to undo, the latest last

  constructor(scale, signal) {
    super();
    this.scale = scale;
    const follow = () => {
      this.#steps = []; // an undo would take the other tab's change with it
      this.#tell({});
    };
    addEventListener("storage", ({ key }) => [store.name, null].includes(key) && follow(), { signal });
  }

  /** Read anew each time, since another tab may have written. The first release saved a `rating` in place of stars. */
  get all() {
    const withStars = ({ rating, ...pick }) => ({ stars: this.scale?.starsOf(rating) ?? null, ...pick });
    return [store.read()].flat().filter(isPick).map(withStars);
  }

  /** Those that count, by movie. */
  get byMovie() {
    return new Map(this.all.filter((pick) => !pick.apart).map((pick) => [pick.movie, pick]));
  }

  /** Whether something was liked or watched, and not just turned down. */
  get showsTaste() {
    return [...this.byMovie.values()].some(({ stars, dismissed }) => !dismissed && (stars ?? LIKED) >= LIKED);
  }

  /** As the API takes them. */
  get ratings() {
    const played = ([movie, play]) => ({ movie, type: "play", ...play });
    const said = ({ movie, stars, timestamp, dismissed, type }) => ({
      movie,
      ...(this.scale && stars !== null && { rating: this.scale.ratingOf(stars) }),
      ...(timestamp && { timestamp }),
      ...(type && { type }),
      ...(dismissed && { type: "dismiss" }),
    });
    return [...this.byMovie.values()].flatMap((pick) => [
      ...(pick.type === "play" ? [] : [said(pick)]),
      ...Object.entries(pick.plays ?? {}).map(played),
    ]);
  }

  /** With null stars, a watch. */
  rate(movie, stars) {
    const message = stars ? `${counted(stars, "star")} for ${nameOf(movie)}` : `Seen: ${nameOf(movie)}`;
    this.#change(message, [...this.all, { ...identity(movie), stars }]);
  }

  /** `title` is the film itself, or the episode's show. An opinion of it stays. */
  play(title, movie, progress) {
    const held = this.byMovie.get(title.movie);
    const plays = { ...held?.plays, [movie.movie]: { progress, timestamp: Date.now() / 1000 } };
    const pick = held?.stars || held?.type === "like" ? held : { ...identity(title), stars: null, type: "play" };
    const message = `${progress === 1 ? "Finished" : "Started"} ${nameOf(movie)}`;
    this.#change(message, [...this.all, { ...pick, plays }]);
  }

  save(movie) {
    this.#change(`Saved ${nameOf(movie)}`, [...this.all, { ...identity(movie), stars: null, type: "save" }]);
  }

  dismiss(movie) {
    const pick = { ...identity(movie), stars: null, dismissed: true };
    this.#change(`Not interested in ${nameOf(movie)}`, [...this.all, pick]);
  }

  remove(pick) {
    const others = this.all.filter((other) => keyOf(other) !== keyOf(pick));
    this.#change(`Removed ${nameOf(pick)}`, others);
  }

  clear() {
    this.#change(`Removed all ${number(this.all.length)}`, []);
  }

  /** Takes the ratings that POST /imports gave, and resolves to their count. Nothing weaker erases an opinion. */
  async import(ratings) {
    const movies = await describe(ratings.map(({ movie }) => movie));
    const held = this.byMovie;
    const picks = ratings
      .filter(({ movie }) => movies.has(movie))
      .filter(({ movie, type }) => type !== "save" || !held.has(movie) || held.get(movie).type === "save")
      .sort((one, other) => one.timestamp - other.timestamp)
      .map(({ movie, rating, timestamp, type }) => {
        const stars = this.scale?.starsOf(rating) ?? held.get(movie)?.stars ?? null;
        const liked = held.get(movie)?.type === "like" ? "like" : undefined;
        return { ...identity(movies.get(movie)), stars, timestamp, type: stars ? undefined : (type ?? liked) };
      });
    this.#change(`Imported ${counted(picks.length, "movie")}`, [...this.all, ...picks], { isImport: true });
    return picks.length;
  }

  /** Ties each pick to the catalog being served, or sets it apart. */
  async reconcile() {
    const picks = this.all;
    const movies = await recognize(picks);
    const found = new Map(picks.map((pick) => [keyOf(pick), movies.get(pick) ?? false]));
    const tied = this.all.map((pick) => {
      const movie = found.get(keyOf(pick)) ?? pick; // one that is not there came from another tab meanwhile
      const moved = movie && movie.movie !== pick.movie && pick.plays; // the ids of its episodes are not known
      const plays = moved ? { [movie.movie]: Object.values(pick.plays).at(-1) } : pick.plays;
      return { ...pick, ...(movie && identity(movie)), plays, apart: !movie || undefined };
    });
    store.write(merged(tied));
  }

  /** Takes back the latest change that is not yet taken back. */
  undo() {
    const undone = this.#steps.pop();
    if (!undone) return;
    store.write(undone.before);
    this.#tell({ message: `Undone: ${undone.message}`, undone });
  }

  #change(message, picks, about) {
    const before = this.all;
    store.write(merged(picks));
    if (JSON.stringify(this.all) === JSON.stringify(before)) return;
    this.#steps = [...this.#steps, { message, before, ...about }].slice(-UNDOABLE);
    this.#tell({ message });
  }

  #tell(detail) {
    this.dispatchEvent(new CustomEvent("change", { detail }));
  }
}
