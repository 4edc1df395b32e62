// The visitor's home page: all of its rows, or one of them at length. "More like this" is such a row.

import { DEEPEST, MANIFEST, path, send } from "./api.js";
import { el, notice, showMore } from "./dom.js";
import { filters } from "./filters.js";
import { rememberPlaces } from "./motion.js";
import { linkToAllRows, openRow } from "./open-row.js";
import { Panel, restart } from "./panel.js";
import { amend, recalled, remember, returner } from "./place.js";
import { drawRows } from "./rows.js";
import { terminal } from "./terminal.js";

const ON_A_SHELF = 10;
const ON_A_PAGE = 20;
const NO_PINS = { pin: [] }; // those of a stored page would lead any open row
const FURTHER_ROWS = [{ kind: "again" }, { kind: "upcoming" }]; // which the usual page lacks

export function home(picks, genres, catalog, version, signal) {
  const panel = new Panel();
  const chosen = filters(catalog.attributes, () => {
    amend({ first: null }); // an open row's first movies were those of other filters
    refresh();
  });
  const length = () => recalled("length") ?? ON_A_PAGE;

  async function load() {
    const [row, options] = [openRow(), chosen.options()];
    const mistake = chosen.mistake();
    if (mistake) return { mistake };
    const list = { n: row ? length() : ON_A_SHELF, explain: true, ...options, fields: catalog.fields(options.where) };
    const rows = row ? [{ ...row, n: list.n }] : !picks.showsTaste && genres.rows;
    const request = {
      path: "home",
      body: { ...list, ...(rows && { rows }), ...(row && NO_PINS), ratings: picks.ratings },
    };
    const further = !row && { path: "home", body: { ...request.body, rows: FURTHER_ROWS } };
    const asked = [send(request), row?.movie && send({ path: path`movies/${row.movie}` }), further && send(further)];
    const [reply, anchor, more] = await Promise.all(asked).catch(async (error) => {
      if (error.status === 422 && (await send(MANIFEST)).version !== version) restart(); // another scale or catalog
      if (row && [404, 422].includes(error.status)) return [];
      throw error;
    });
    if (!reply) return { isLost: true };
    if (reply.model !== version) restart();
    if (more) reply.rows.push(...more.rows.filter(({ kind }) => !reply.rows.some((one) => one.kind === kind)));
    return { request, further, reply, anchor, row };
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

  function draw({ mistake, isLost, request, further, reply, anchor, row }) {
    if (isLost) return lost();
    if (mistake) return el("div", { role: "alert" }, notice("No movie can match", el("p", {}, mistake)));
    const goesOn = row && reply.rows[0]?.items.length === length() && length() < DEEPEST;
    const commands = further ? terminal(further, request) : terminal(request);
    return [drawRows(request.body, reply, row && { anchor }, picks, catalog), goesOn && showMore(lengthen), commands];
  }

  function lengthen() {
    remember({ length: Math.min(2 * length(), DEEPEST) });
    refresh();
  }

  /** Back returns to where the visitor was. Any other step starts at the top of the new list. */
  async function arrive() {
    const goBack = returner();
    chosen.follow();
    if (!(await refresh())) return;
    panel.element.querySelector("h2")?.focus({ preventScroll: true });
    if (!goBack()) element.scrollIntoView();
  }

  const element = el("div.home", {}, chosen.element, panel.element);
  addEventListener("hashchange", arrive, { signal });
  picks.addEventListener("change", refresh);
  genres.addEventListener("change", refresh);
  chosen.follow();
  refresh().then(returner());
  return element;
}

function lost() {
  const why = el("p", {}, "It names a movie or a row that this site doesn't have.");
  const home = el("a", { href: linkToAllRows() }, "Go to the home page");
  return el("div", { role: "alert" }, notice("This link leads nowhere", why, home));
}
