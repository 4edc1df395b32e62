// "Look into a user": a stored user's history, neighbors and recommendations, side by side.

import { DEEPEST, path, send } from "./api.js";
import { loadCatalog } from "./catalog.js";
import { bar, el, field, heading, item, longList, notice, rule, showMore } from "./dom.js";
import { caption, card, reason } from "./movie.js";
import { Panel, restart } from "./panel.js";
import { linkTo, place, recalled, remember, returner } from "./place.js";
import { scaleOf } from "./scale.js";
import { terminal } from "./terminal.js";
import { counted, day, nameOf, percent } from "./text.js";

const FIRST_ROWS = 12;
const FIRST_CARDS = 6;
const VIEWING_ROWS = [{ kind: "continue" }, { kind: "saved", title: "Watchlist" }];
const FINISHED = 0.9; // of a movie
const EVENTS = { like: "Liked", dislike: "Disliked", save: "Saved", dismiss: "Not interested" };

const linkToUser = (id) => linkTo({ view: "user", id });

export async function userView(manifest) {
  const user = place().get("id")?.trim() || (manifest.simulated ? "1" : "");
  const input = el("input", { value: user, required: "", maxlength: 128, autocapitalize: "off", spellcheck: false });
  const view = { catalog: await loadCatalog(manifest), scale: scaleOf(manifest) };

  function lookUp(event) {
    event.preventDefault();
    const wanted = input.value.trim();
    if (wanted === user) restart();
    else location.hash = linkToUser(wanted);
  }

  return () => [
    heading(["One viewer, ", el("em", {}, "and their kin.")], "What they watched, who is nearest, and what follows."),
    el("form.inline", { onsubmit: lookUp }, field("User id", input), el("button.button", {}, "Look up")),
    user ? details(user, view) : el("p.empty", {}, "Give an id as it stands in the ratings file."),
  ];
}

function details(user, view) {
  // These are never ids, and a browser would resolve them as paths.
  if (user === "." || user === "..") return nobody(user, false);
  const panel = new Panel();

  const shelf = ({ title, items }) =>
    el(
      "section",
      {},
      rule(title),
      el(
        "ol.shelf",
        {},
        items.map((movie) => card(movie, view)),
      ),
    );

  function show(n) {
    remember({ cards: n });
    const requests = [
      { path: path`users/${user}/ratings`, query: { details: true } },
      { path: path`users/${user}/neighbors` },
      { path: "preview", body: { user, rows: VIEWING_ROWS, fields: view.catalog.fields() } },
      { path: path`users/${user}/recommendations`, query: { n, explain: true, fields: view.catalog.fields() } },
    ];
    const draw = ([history, neighbors, , list]) => {
      if (!history.items.length) return nobody(user, history.erased);
      const more = list.items.length === n && n < DEEPEST && showMore(() => show(Math.min(3 * n, DEEPEST)));
      return el(
        "div.user",
        {},
        column("History", counted(history.items.length, "movie"), historyList(history.items, view.scale)),
        column("Nearest neighbors", "similarity", neighborList(neighbors.items)),
        column("Recommendations", "", [recommendations(list, history.items, view), more]),
      );
    };
    return panel.show(
      () => Promise.all(requests.map(send)),
      (replies) => [draw(replies), replies[2].rows.map(shelf), terminal(...requests)],
    );
  }

  show(recalled("cards") ?? FIRST_CARDS).then(returner());
  return panel.element;
}

/** The server leaves `erased` out while its database is down. */
function nobody(user, erased) {
  const unknown = "Whether this user was erased can't be checked now, because the database is down.";
  const [title, why] = erased
    ? [`User “${user}” was erased`, "Their history is gone for good."]
    : [
        `No history for “${user}”`,
        erased === false ? "The id is mistyped, or this user has not rated anything yet." : unknown,
      ];
  return notice(title, el("p", {}, `${why} They get the popular list.`));
}

const column = (title, note, content) =>
  el("section", { "aria-label": title }, rule(title, el("span.quiet", {}, note)), content);

function historyList(history, scale) {
  function row(entry) {
    const { rating, timestamp } = entry;
    const given =
      scale && rating !== null
        ? el("b.given", { "data-liked": scale.isLiked(rating) }, scale.label(rating))
        : el("span.given", {}, eventOf(entry));
    return item("li", `seen ${entry.movie}`, caption(nameOf(entry), [timestamp !== null && day(timestamp)]), given);
  }

  return longList("ul.rows", FIRST_ROWS, row, "history")(history.toReversed());
}

function eventOf({ type, progress = 1, rewatched }) {
  return EVENTS[type] ?? (progress >= FINISHED || rewatched ? "Watched" : `Played to ${percent(progress)}`);
}

function neighborList(neighbors) {
  if (!neighbors.length) return el("p.empty", {}, "None.");
  const most = Math.max(1, neighbors[0].similarity);
  const row = ({ user, similarity }) =>
    item(
      "li",
      `user ${user}`,
      el("a", { href: linkToUser(user) }, `User ${user}`),
      bar(similarity, most),
      el("b", {}, similarity.toFixed(2)),
    );
  return longList("ol.rows.neighbors", FIRST_ROWS, row, "neighbors")(neighbors);
}

function recommendations({ items, source }, history, view) {
  if (!items.length) return el("p.empty", {}, "None.");
  const personal = source === "personal";
  const entries = new Map(history.map((entry) => [entry.movie, entry]));
  const cards = items.map((movie) => card(movie, { ...view, personal }, reason(movie, "they", view.scale, entries)));
  const why = "The model knows too little of the movies in this history to make a personal one.";
  return [!personal && notice("This is the popular list", el("p", {}, why)), el("ol.stack", {}, cards)];
}
