// The control that rates one movie. Choosing the same answer again changes nothing.

import { el } from "./dom.js";
import { counted, nameOf, number } from "./text.js";

const STARS = [1, 2, 3, 4, 5];
const MOVES = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/** `pick` is what the visitor has said of the movie so far, if anything. */
export function rater(movie, picks, pick) {
  if (picks.scale) return stars(movie, picks, pick?.stars ?? 0);
  const attributes = {
    "aria-label": `Seen it: ${nameOf(movie)}`,
    "aria-pressed": Boolean(pick && !pick.dismissed && !["save", "play"].includes(pick.type)),
    onclick: () => picks.rate(movie, pick?.stars ?? null),
  };
  return el("button.seen", attributes, "Seen it");
}

/** One tab stop. Not radio buttons, whose arrow keys would give every rating on the way to the one meant. */
function stars(movie, picks, given) {
  const { scale } = picks;
  const halves = Math.round(2 * given) / 2;
  const buttons = STARS.map((star, at) => {
    const name = counted(star, "star") + (scale.isStars ? "" : ` (${number(scale.ratingOf(star))})`);
    return el(star <= halves ? "button.lit" : star - 0.5 === halves ? "button.half" : "button", {
      title: name,
      "aria-label": name,
      "aria-pressed": star === halves || (star - 0.5 === halves && "mixed"),
      tabindex: star === Math.max(Math.ceil(halves), 1) ? 0 : -1,
      onfocus: () => buttons.forEach((button, other) => (button.tabIndex = other === at ? 0 : -1)),
      onkeydown: (event) => move(event, at),
      onclick: () => picks.rate(movie, star),
    });
  });

  function move(event, from) {
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    buttons[Math.min(Math.max(from + MOVES[event.key], 0), buttons.length - 1)].focus();
  }

  return el("div.stars", { role: "toolbar", "aria-label": `Rate ${nameOf(movie)}` }, buttons);
}
