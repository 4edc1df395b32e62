// What the visitor has rated so far, newest first.

import { el, item, longList, rule } from "./dom.js";
import { caption } from "./movie.js";
import { keyOf } from "./picks.js";
import { rater } from "./stars.js";
import { nameOf } from "./text.js";

const FIRST_ROWS = 6;
const TYPES = { like: "Liked", save: "On your watchlist", play: "Played" };

export function pickList(picks) {
  const title = picks.scale ? "Your ratings" : "Your movies";
  const clear = el("button.link", { onclick: () => picks.clear() }, "Start over");
  const empty = el("p.empty", {}, "None yet. They stay in this browser: the server stores nothing.");

  function row(pick) {
    return item(
      "li",
      keyOf(pick),
      caption(nameOf(pick), [TYPES[pick.type]], pick.apart && el("p.warning", {}, "Not counted: not in this catalog")),
      pick.dismissed ? el("span.given", {}, "Not interested") : picks.scale && !pick.apart && rater(pick, picks, pick),
      remover(pick, picks),
    );
  }

  const list = longList("ul.rows", FIRST_ROWS, row, "picks");

  function draw() {
    const { all } = picks;
    empty.hidden = all.length > 0;
    clear.hidden = !all.length;
    return list(all.reverse());
  }

  picks.addEventListener("change", draw);
  return el("section.picks", { "aria-label": title }, rule(title, clear), empty, draw());
}

/** Takes back all that the visitor has said of a movie. */
export const remover = (pick, picks) =>
  el("button.remove", { "aria-label": `Remove ${nameOf(pick)}`, onclick: () => picks.remove(pick) }, "×");

/** What the visitor has said, where stars don't show it. */
export const standing = (pick) => pick && (pick.dismissed ? "Not interested" : TYPES[pick.type]);
