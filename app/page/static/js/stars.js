// The control that rates one movie. Choosing the same answer again takes it back.

import { el } from "./dom.js";
import { counted, number, titleOf } from "./text.js";

const MOVES = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

export function rater(movie, picks) {
  const pick = picks.find(movie.movie);
  if (picks.scale) return stars(movie, picks, pick?.rating ?? null);
  const attributes = {
    "aria-label": `Seen it: ${titleOf(movie)}`,
    "aria-pressed": Boolean(pick),
    onclick: (event) => answer(event, movie, picks, null),
  };
  return el("button.seen", attributes, "Seen it");
}

function answer(click, movie, picks, rating) {
  if (click.detail > 1) return; // the rest of a double click would land on the card that has moved up
  const pick = picks.find(movie.movie);
  if (pick && (rating === null || rating === pick.rating)) picks.remove(movie.movie);
  else picks.rate(movie, rating);
}

/** One tab stop. Not radio buttons, whose arrow keys would give every rating on the way to the one meant. */
function stars(movie, picks, given) {
  const { steps, isStars } = picks.scale;
  const lit = given === null ? 0 : steps.filter((step) => step <= given).length;
  const buttons = steps.map((step, at) => {
    const name = counted(at + 1, "star") + (isStars ? "" : ` (${number(step)})`);
    return el(at < lit ? "button.lit" : "button", {
      title: name,
      "aria-label": name,
      "aria-pressed": step === given,
      tabindex: at === Math.max(lit - 1, 0) ? 0 : -1,
      onfocus: () => buttons.forEach((button, other) => (button.tabIndex = other === at ? 0 : -1)),
      onkeydown: (event) => move(event, at),
      onclick: (event) => answer(event, movie, picks, step),
    });
  });

  function move(event, from) {
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    buttons[Math.min(Math.max(from + MOVES[event.key], 0), buttons.length - 1)].focus();
  }

  return el("div.stars", { role: "toolbar", "aria-label": `Rate ${titleOf(movie)}` }, buttons);
}
