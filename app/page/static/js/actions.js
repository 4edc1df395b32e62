// The controls at the foot of a visitor's card. The page has no player, so a press stands for a stretch of playing.

import { el } from "./dom.js";
import { showOf } from "./movie.js";
import { rater } from "./stars.js";
import { nameOf } from "./text.js";

const FIRST_SITTING = 0.4;

/** `kind` is that of the card's row, and `link` leads to more like the movie. */
export function actions(movie, kind, picks, link) {
  const title = showOf(movie);
  const pick = picks.byMovie.get(title.movie);
  const named = (words) => ({ "aria-label": `${words}: ${nameOf(movie)}`, title: words });
  const button = (selector, words, onclick, ...text) => el(selector, { ...named(words), onclick }, text);

  const dismiss = button("button.dismiss", "Not interested", () => picks.dismiss(title));
  const like = el("a.link", { "aria-label": `More like this: ${nameOf(movie)}`, href: link }, "More like this");
  const save =
    pick?.type === "save"
      ? button("button.save.on", "Take off your watchlist", () => picks.remove(pick))
      : !pick && button("button.save", "Save", () => picks.save(movie));

  if (kind === "upcoming") return el("div.actions", {}, like, save);
  if (kind === "continue") {
    const [words, progress] = movie.progress ? ["Finish", 1] : ["Play", FIRST_SITTING];
    const play = button("button.seen", words, () => picks.play(title, movie, progress), words);
    return el("div.actions", {}, play, dismiss);
  }
  const play = button("button.play", "Play", () => picks.play(movie, movie, FIRST_SITTING));
  return el("div.actions", {}, rater(movie, picks, pick), dismiss, like, play, save);
}
