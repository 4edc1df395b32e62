// Draws the view that the address's fragment names.

import { MANIFEST, hasKey, send, setKey } from "./api.js";
import { pagesView } from "./editor/view.js";
import { modelView } from "./model-view.js";
import { Panel } from "./panel.js";
import { amend, place } from "./place.js";
import { resultsView } from "./results-view.js";
import { tryView } from "./try-view.js";
import { userView } from "./user-view.js";

// A view takes the manifest and a signal that it has been left, loads what it needs, and returns what draws it.
const VIEWS = { try: tryView, user: userView, pages: pagesView, model: modelView, results: resultsView };

const main = new Panel(document.querySelector("main"));
const forget = document.getElementById("forget");
let shown = new AbortController();

const viewName = () => (Object.hasOwn(VIEWS, place().get("view")) ? place().get("view") : "try");

function start() {
  if (place().has("key")) {
    setKey(place().get("key"));
    amend({ key: null }); // so that it is not bookmarked or shared
  }
  const view = viewName();
  forget.hidden = !hasKey();
  main.element.dataset.view = view;
  for (const link of document.querySelectorAll("nav [data-view]")) {
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
  }
  shown.abort();
  const { signal } = (shown = new AbortController());

  async function load() {
    const manifest = await send(MANIFEST);
    document.getElementById("simulated").hidden = !manifest.simulated;
    return VIEWS[view](manifest, signal);
  }

  main.show(load, (draw) => draw());
}

/** Nothing that was drawn for another address or another key stays on the screen. */
function startAfresh() {
  main.element.replaceChildren();
  start();
}

addEventListener("hashchange", () => {
  const staysHome = viewName() === "try" && main.element.dataset.view === "try" && !place().has("key");
  if (!staysHome) startAfresh(); // the home page follows its own addresses
});
addEventListener("restart", start);
forget.addEventListener("click", () => {
  setKey("");
  startAfresh();
});

// The second half of a double click would land on whatever the first half has moved under the pointer.
let clicked;
addEventListener(
  "click",
  (event) => {
    const control = event.target.closest("button, a");
    if (event.detail < 2) clicked = control;
    if (!control || control === clicked) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
start();
