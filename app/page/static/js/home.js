// The visitor's home page: all of its rows, or one of them at length. "More like this" is such a row.

import { DEEPEST, MANIFEST, path, send } from "./api.js";
import { el, notice, showMore } from "./dom.js";
import { filters } from "./filters.js";
import { rememberPlaces } from "./motion.js";
import { Panel, restart } from "./panel.js";
import { place } from "./place.js";
import { drawRows } from "./rows.js";
import { terminal } from "./terminal.js";

const ON_A_SHELF = 10;
const ON_A_PAGE = 20;
const FURTHER_ROWS = [{ kind: "again" }, { kind: "upcoming" }]; // which the usual page lacks

/** The one row that the address names, as the API takes it. Null for the whole page. */
function openRow() {
  const { row: kind, genre, movie } = Object.fromEntries(place());
  return kind ? { kind, ...(genre && { genre: [genre] }), ...(movie && { movie }) } : null;
}

export function home(picks, catalog, version, signal) {
  const panel = new Panel();
  const chosen = filters(catalog.attributes, refresh);
  let length = ON_A_PAGE;

  async function load() {
    const [row, options] = [openRow(), chosen.options()];
    const mistake = chosen.mistake();
    if (mistake) return { mistake };
    const list = { n: row ? length : ON_A_SHELF, explain: true, ...options, fields: catalog.fields(options.where) };
    const request = { path: "home", body: { ...list, ...(row && { rows: [row] }), ratings: picks.ratings } };
    const further = !row && { path: "home", body: { ...request.body, rows: FURTHER_ROWS } };
    const asked = [send(request), row?.movie && send({ path: path`movies/${row.movie}` }), further && send(further)];
    const [reply, anchor, more] = await Promise.all(asked).catch(async (error) => {
      if (error.status === 422 && (await send(MANIFEST)).version !== version) restart(); // another scale or catalog
      throw error;
    });
    if (reply.model !== version) restart();
    if (more) reply.rows.push(...more.rows);
    return { request, further, reply, anchor };
  }

  async function refresh() {
    let slide;
    const shown = await panel.show(load, (loaded) => {
      slide = rememberPlaces(panel.element);
      return draw(loaded);
    });
    if (shown) slide();
    return shown;
  }

  function draw({ mistake, request, further, reply, anchor }) {
    if (mistake) return el("div", { role: "alert" }, notice("No movie can match", el("p", {}, mistake)));
    const { rows, n } = request.body;
    const goesOn = rows && reply.rows[0]?.items.length === n && n < DEEPEST;
    const commands = further ? terminal(further, request) : terminal(request);
    return [drawRows(request.body, reply, anchor, picks, catalog), goesOn && showMore(lengthen), commands];
  }

  function lengthen() {
    length = Math.min(2 * length, DEEPEST);
    refresh();
  }

  /** Back returns to where the visitor was. Any other step starts at the top of the new list. */
  async function arrive() {
    length = history.state?.length ?? ON_A_PAGE;
    chosen.follow();
    if (!(await refresh())) return;
    panel.element.querySelector("h2")?.focus({ preventScroll: true });
    if (history.state) scrollTo(0, history.state.scrollY);
    else element.scrollIntoView();
  }

  const leave = ({ target }) => target.closest("a") && history.replaceState({ scrollY, length }, "");
  const element = el("div.home", { onclick: leave }, chosen.element, panel.element);
  addEventListener("hashchange", arrive, { signal });
  picks.addEventListener("change", refresh);
  chosen.follow();
  refresh();
  return element;
}
