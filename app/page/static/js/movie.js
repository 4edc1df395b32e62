// How a movie looks: its cover, its caption, and its card in a list of recommendations.

import { el } from "./dom.js";
import { counted, titleOf } from "./text.js";

const PALETTES = 8; // as many as movies.css defines
const MOTIFS = 7;
const GENRES_SHOWN = 3;
const LEAST_SHARE = 0.25; // of the strongest reason, for another to be named

const lists = new Intl.ListFormat("en-GB");

const hash = (text) => [...text].reduce((sum, letter) => (sum * 131 + letter.codePointAt(0)) % 1_000_003, 7);

/** In place of a poster. Movies with the same genres share their colors. */
export function cover(movie, ...children) {
  const palette = hash(movie.genres.join() || movie.movie) % PALETTES;
  const motif = hash(titleOf(movie)) % MOTIFS;
  return el("div.cover", { "data-palette": palette, "data-motif": motif, "aria-hidden": true }, children);
}

export function caption(movie) {
  const facts = [movie.year, movie.genres.slice(0, GENRES_SHOWN).join(", ")].filter(Boolean);
  return el("div.caption", {}, el("h3", {}, titleOf(movie)), el("p.quiet", {}, facts.join(" · ")));
}

/** `viewer` is {who: "you" or "they", scale, ratingOf(id)}. `actions` go at the foot. */
export function card(item, rank, viewer, ...actions) {
  const predicted = viewer.scale && Number.isFinite(item.predicted_rating);
  return el(
    "li.card",
    { "data-movie": item.movie },
    cover(item, el("span", {}, String(rank))),
    el(
      "div.card-text",
      {},
      caption(item),
      predicted && el("p.predicted", {}, el("b", {}, viewer.scale.estimate(item.predicted_rating)), " predicted"),
      because(item, viewer),
      actions.length > 0 && el("div.actions", {}, actions),
    ),
  );
}

/** Always names the strongest reason. One that was not rated high is called watched, never liked. */
function because({ because: reasons = [], neighbors }, { who, scale, ratingOf }) {
  if (!reasons.length) return neighbors > 0 && el("p.because", {}, `Seen by ${counted(neighbors, "similar viewer")}`);
  const strong = reasons.filter(({ contribution }) => contribution >= LEAST_SHARE * reasons[0].contribution);
  const verbFor = ({ movie }) => (scale?.isLiked(ratingOf(movie)) ? "liked" : "watched");
  const verb = verbFor(reasons[0]);
  const named = strong.filter((reason) => verbFor(reason) === verb);
  const titles = lists
    .formatToParts(named.slice(0, 2).map(titleOf))
    .map(({ type, value }) => (type === "element" ? el("cite", {}, value) : value));
  return el("p.because", {}, `Because ${who} ${verb} `, titles);
}
