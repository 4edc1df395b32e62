// "Look into a user": a stored user's history, neighbors and recommendations, side by side.

import { path, send } from "./api.js";
import { bar, el, field, fill, heading, notice } from "./dom.js";
import { card } from "./movie.js";
import { Panel, restart } from "./panel.js";
import { scaleOf } from "./scale.js";
import { terminal } from "./terminal.js";
import { counted, day, titleOf } from "./text.js";

const NEIGHBORS = 15;
const RECOMMENDATIONS = 6;
const FIRST_ROWS = 12;
const MORE_ROWS = 200;

const linkTo = (user) => `#view=user&id=${encodeURIComponent(user)}`;

export function userView(manifest, place) {
  const user = place.get("id")?.trim() || (manifest.simulated ? "1" : "");
  const input = el("input", { value: user, required: "", maxlength: 128, autocapitalize: "off", spellcheck: false });

  function lookUp(event) {
    event.preventDefault();
    const wanted = input.value.trim();
    if (wanted === user) restart();
    else location.hash = linkTo(wanted);
  }

  return () => [
    heading(["One viewer, ", el("em", {}, "and their kin.")], "What they watched, who is nearest, and what follows."),
    el("form.inline", { onsubmit: lookUp }, field("User id", input), el("button.button", {}, "Look up")),
    user ? details(user, scaleOf(manifest)) : el("p.empty", {}, "Give an id as it stands in the ratings file."),
  ];
}

function details(user, scale) {
  const unknown = notice(`No history for “${user}”`, el("p", {}, "Such a user gets the popular movies."));
  if (user === "." || user === "..") return unknown; // never an id, and a browser would resolve it as a path
  const requests = [
    { path: path`users/${user}/ratings` },
    { path: path`users/${user}/neighbors`, query: { n: NEIGHBORS } },
    { path: path`users/${user}/recommendations`, query: { n: RECOMMENDATIONS, explain: true } },
  ].map((request) => ({ ...request, needsKey: true }));

  function draw(replies) {
    const [history, neighbors, recommended] = replies.map((reply) => reply.items);
    if (!history.length) return unknown;
    const ratings = new Map(history.map(({ movie, rating }) => [movie, rating]));
    const viewer = { who: "they", scale, ratingOf: (movie) => ratings.get(movie) ?? null };
    const cards = recommended.map((item, at) => card(item, at + 1, viewer));
    return el(
      "div.user",
      {},
      column("History", counted(history.length, "movie"), historyList(history.toReversed(), scale)),
      column("Nearest neighbors", "similarity", neighbors.length > 0 && neighborList(neighbors)),
      column("Recommendations", "", cards.length > 0 && el("ol.cards", {}, cards)),
    );
  }

  const panel = new Panel();
  panel.show(
    () => Promise.all(requests.map(send)),
    (replies) => [draw(replies), terminal(...requests)],
  );
  return panel.element;
}

function column(title, note, content) {
  const header = el("header.rule", {}, el("h2", {}, title), el("span.quiet", {}, note));
  return el("section", { "aria-label": title }, header, content || el("p.empty", {}, "None."));
}

function historyRow(item, scale) {
  const { rating, timestamp } = item;
  const date = timestamp !== null && el("p.quiet", {}, day(timestamp));
  const given = scale && rating !== null && el("b.given", { "data-liked": scale.isLiked(rating) }, scale.label(rating));
  return el("li", {}, el("div.caption", {}, el("h3", {}, titleOf(item)), date), given);
}

function historyList(history, scale) {
  const row = (item) => historyRow(item, scale);
  const list = el("ul.rows", {}, history.slice(0, FIRST_ROWS).map(row));
  const footer = el("p.more");

  function offerMore() {
    const left = history.length - list.children.length;
    fill(footer, left > 0 && el("button.link", { onclick: showMore }, `Show ${Math.min(left, MORE_ROWS)} more`));
  }

  function showMore() {
    list.append(...history.slice(list.children.length, list.children.length + MORE_ROWS).map(row));
    offerMore();
  }

  offerMore();
  return [list, footer];
}

function neighborList(neighbors) {
  const most = Math.max(1, neighbors[0].similarity);
  const row = ({ user, similarity }) =>
    el(
      "li",
      {},
      el("a", { href: linkTo(user) }, `User ${user}`),
      bar(similarity, most),
      el("b", {}, similarity.toFixed(2)),
    );
  return el("ol.rows.neighbors", {}, neighbors.map(row));
}
