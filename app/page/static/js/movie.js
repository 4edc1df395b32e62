// How a movie looks: its cover, its caption, and its card in a list of recommendations.

import { bar, el, item } from "./dom.js";
import { counted, day, labelOf, nameOf, percent, shortTitleOf, titleOf } from "./text.js";

const PALETTES = 8; // as many as covers.css defines
const MOTIFS = 7;
const LEAST_SHARE = 0.5; // of the strongest reason, for another to be named
const VERBS = { like: "liked", save: "saved", dismiss: "passed on" };
const REASONS = { trending: "Trending now", popular: "Popular with other viewers", new: "New here" };
const TASTES = [
  [/^directors?$/, "movies by "],
  [/^(cast|actors)$/, "movies with "],
  [/^countr(y|ies)$/, "movies from "],
  [/^languages?$/, "movies in "],
  [/^keywords$/, "movies about "],
  [/^(genres|series)$/, ""],
];

const lists = new Intl.ListFormat("en-GB");

const hash = (text) => [...text].reduce((sum, letter) => (sum * 131 + letter.codePointAt(0)) % 1_000_003, 7);

/** The site's poster, over a drawn one that shows while it loads, if it fails, and where there is none. */
export function cover(movie, catalog) {
  const [title, src] = [shortTitleOf(movie), catalog.poster(movie)];
  const look = { "data-palette": hash(nameOf(movie)) % PALETTES, "data-motif": hash(title) % MOTIFS };
  return el(
    "div.cover",
    { ...look, "data-title": title, "aria-hidden": true },
    src && el("img", { loading: "lazy", alt: "", src, onerror: (event) => event.target.remove() }),
  );
}

export function caption(title, lines, ...more) {
  const details = lines.filter(Boolean).map((line) => el("p.quiet", {}, line));
  return el("div.caption", {}, el("h3", {}, title), details, more);
}

/** The show of an episode in a list, and any other movie as it is. */
export const showOf = (movie) => (movie.show ? { ...movie.show, attributes: movie.attributes } : movie);

/** `view` is {catalog, scale, where, personal}. `more` goes at the foot. */
export function card(movie, { catalog, scale, where, personal }, ...more) {
  const estimate = scale && Number.isFinite(movie.predicted_rating) && scale.estimate(movie.predicted_rating);
  const isUnderWay = "progress" in movie;
  const text = caption(
    titleOf(showOf(movie)),
    isUnderWay ? placeIn(movie) : catalog.details({ ...movie, year: due(movie) || movie.year }, where),
    !isUnderWay && estimate && el("p.predicted", {}, el("b", {}, estimate), personal ? " predicted" : " typical"),
  );
  const picture = [cover(showOf(movie), catalog), isUnderWay && bar(movie.progress, 1)];
  return item("li.card", movie.movie, picture, el("div.card-text", {}, text, more));
}

function placeIn({ show, season, episode, progress }) {
  const numbered = season === 0 || episode === null ? "Special" : `Season ${season ?? 1}, episode ${episode}`;
  return [show && numbered, progress ? `${percent(progress)} watched` : "Up next"];
}

function due({ attributes }) {
  const release = Date.parse(attributes?.release_date);
  return release > Date.now() && `Out on ${day(release / 1000)}`;
}

/**
 * Names the strongest reason, if the API has one. A movie that was not rated high is called watched, never liked.
 * `history` has, by movie, the viewer's entries: {title, year, type}.
 */
export function reason({ reason: kind, because, neighbors, attribute, value }, who, scale, history) {
  if (kind === "taste") {
    const [, words] = TASTES.find(([names]) => names.test(attribute)) ?? [
      null,
      `this ${labelOf(attribute).toLowerCase()}: `,
    ];
    return el("p.because", {}, `Because ${who} like ${words}`, el("cite", {}, value));
  }
  if (!because.length) {
    const words = kind === "neighbors" ? `Seen by ${counted(neighbors, "similar viewer")}` : REASONS[kind];
    return words && el("p.because", {}, words);
  }
  const verbFor = ({ movie, rating }) =>
    VERBS[history.get(movie)?.type] ?? (scale?.isLiked(rating) ? "liked" : "watched");
  const verb = verbFor(because[0]);
  const strong = because.filter(({ contribution }) => contribution >= LEAST_SHARE * because[0].contribution);
  const named = strong.filter((cause) => verbFor(cause) === verb);
  const titles = lists
    .formatToParts(named.slice(0, 2).map((cause) => distinctTitle(cause, history)))
    .map(({ type, value }) => (type === "element" ? el("cite", {}, value) : value));
  return el("p.because", {}, `Because ${who} ${verb} `, titles);
}

/** Short, but in full and with its year if the history has another movie of that short title. */
export function distinctTitle(cause, history) {
  const short = shortTitleOf(cause);
  const isShared = [...history.values()].some((other) => other.movie !== cause.movie && shortTitleOf(other) === short);
  return isShared ? nameOf({ ...cause, year: history.get(cause.movie)?.year }) : short;
}
