// What the visitor has rated so far, newest first, and the way to take the last change back.

import { el, fill, item, longList, rule } from "./dom.js";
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
    const remove = { "aria-label": `Remove ${nameOf(pick)}`, onclick: () => picks.remove(pick) };
    return item(
      "li",
      keyOf(pick),
      caption(nameOf(pick), [TYPES[pick.type]], pick.apart && el("p.warning", {}, "Not counted: not in this catalog")),
      pick.dismissed ? el("span.given", {}, "Not interested") : picks.scale && !pick.apart && rater(pick, picks, pick),
      el("button.remove", remove, "×"),
    );
  }

  const list = longList("ul.rows", FIRST_ROWS, row);

  function draw() {
    const { all } = picks;
    empty.hidden = all.length > 0;
    clear.hidden = !all.length;
    return list(all.reverse());
  }

  picks.addEventListener("change", draw);
  return el("section.picks", { "aria-label": title }, rule(title, clear), empty, draw());
}

/** Says what has changed. On a phone the rows are out of sight, so it also leads to `rows`. */
export function undoBar(picks, rows) {
  const [words, buttons] = [el("p", { role: "status" }), el("div")];
  const bar = el("div.undo", {}, words, buttons);
  const close = () => draw({});

  function draw({ message, undo }) {
    bar.classList.toggle("open", Boolean(message));
    fill(words, message);
    fill(
      buttons,
      message && [
        el("button.link.jump", { onclick: () => rows.scrollIntoView() }, "Your picks"),
        undo && el("button.link", { onclick: undo }, "Undo"),
        el("button.remove", { "aria-label": "Close", onclick: close }, "×"),
      ],
    );
  }

  picks.addEventListener("change", ({ detail }) => draw(detail));
  return bar;
}
