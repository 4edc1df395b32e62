// The visitor's list: recommendations, or the movies like one that they chose.

import { path, send } from "./api.js";
import { el, fill, notice } from "./dom.js";
import { filters } from "./filters.js";
import { rememberPlaces } from "./motion.js";
import { card } from "./movie.js";
import { Panel, restart } from "./panel.js";
import { rater } from "./stars.js";
import { terminal } from "./terminal.js";
import { titleOf } from "./text.js";

export function recommendations(picks, popular, version) {
  const viewer = { who: "you", scale: picks.scale, ratingOf: (movie) => picks.find(movie)?.rating ?? null };
  const panel = new Panel();
  const chosen = filters(popular, refresh);
  const title = el("h2", { tabindex: -1 }, "For you");
  const back = el("button.link", { hidden: "", onclick: () => showLike(null) }, "← Back to your list");
  const ticker = el("div.ticker", { role: "status" });
  let like = null;

  function showLike(movie) {
    like = movie;
    refresh();
    jumpToList();
  }

  function jumpToList() {
    title.focus({ preventScroll: true });
    title.scrollIntoView();
  }

  async function refresh() {
    const { ratings } = picks;
    const request = like
      ? { path: path`movies/${like.movie}/similar`, query: chosen.options() }
      : { path: "recommendations", body: { ratings, explain: ratings.length > 0, ...chosen.options() } };
    const slide = rememberPlaces(panel.element);
    back.hidden = !like;
    const shown = await panel.show(
      () => send(request),
      (reply) => [draw(reply), terminal(request)],
    );
    if (shown) slide();
  }

  function draw({ items, source, model }) {
    if (model !== version) restart();
    const titles = { personal: "For you", popular: "Popular, to start with", similar: like && `Like ${titleOf(like)}` };
    title.textContent = titles[source];
    const jump = (item) => el("button", { onclick: jumpToList }, "Top pick: ", el("cite", {}, titleOf(item)));
    fill(ticker, source === "personal" && items.slice(0, 1).map(jump));
    if (items.length) return el("ol.cards", { "aria-label": "Recommendations" }, items.map(drawCard));
    return notice("No movie is left to show", el("p", {}, "Widen the filters, or remove a movie of yours."));
  }

  function drawCard(item, at) {
    const more = { "aria-label": `More like this: ${titleOf(item)}`, onclick: () => showLike(item) };
    return card(item, at + 1, viewer, rater(item, picks), el("button.link", more, "More like this"));
  }

  // On a phone the list starts below the screen, so until it is in sight the ticker shows what a rating changed.
  new IntersectionObserver((entries) => ticker.classList.toggle("needed", !entries.at(-1).isIntersecting)).observe(
    panel.element,
  );
  picks.addEventListener("change", () => {
    like = null;
    refresh();
  });
  refresh();
  return el("section.recommendations", {}, el("header.rule", {}, title, back), chosen.element, panel.element, ticker);
}
