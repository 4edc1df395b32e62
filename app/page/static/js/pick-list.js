// What the visitor has rated so far, newest first.

import { el, fill } from "./dom.js";
import { rater } from "./stars.js";
import { titleOf } from "./text.js";

export function pickList(picks) {
  const title = picks.scale ? "Your ratings" : "Your movies";
  const section = el("section.picks", { "aria-label": title });

  function row(pick) {
    const fault = picks.fault(pick);
    const remove = { "aria-label": `Remove ${titleOf(pick)}`, onclick: () => picks.remove(pick.movie) };
    return el(
      "li",
      {},
      el("div.caption", {}, el("h3", {}, titleOf(pick)), fault && el("p.warning", {}, `Not counted: ${fault}`)),
      picks.scale && !fault && rater(pick, picks),
      el("button.remove", remove, "×"),
    );
  }

  function draw() {
    const any = picks.all.length > 0;
    const clear = el("button.link", { onclick: () => picks.clear() }, "Start over");
    fill(
      section,
      el("header.rule", {}, el("h2", {}, title), any && clear),
      any
        ? el("ul.rows", {}, picks.all.toReversed().map(row))
        : el("p.empty", {}, "None yet. They stay in this browser: the server stores nothing."),
    );
  }

  picks.addEventListener("change", draw);
  draw();
  return section;
}
