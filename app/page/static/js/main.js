// Draws the view that the address's fragment names.

import { send, setKey } from "./api.js";
import { MANIFEST, modelView } from "./model-view.js";
import { Panel } from "./panel.js";
import { tryView } from "./try-view.js";
import { userView } from "./user-view.js";

// A view takes the manifest and the fragment, loads what it needs, and returns the function that draws it.
const VIEWS = { try: tryView, user: userView, model: modelView };

const main = new Panel(document.querySelector("main"));

/** Takes a key out of the address, so that it is not bookmarked or shared with it. */
function readFragment() {
  const place = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")); // a key may hold a plus
  if (place.has("key")) {
    setKey(place.get("key"));
    place.delete("key");
    const rest = place.toString().replaceAll("+", "%20");
    history.replaceState(null, "", location.pathname + location.search + (rest && `#${rest}`));
  }
  return place;
}

function start() {
  const place = readFragment();
  const view = Object.hasOwn(VIEWS, place.get("view")) ? place.get("view") : "try";
  for (const link of document.querySelectorAll("nav [data-view]")) {
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
  }

  async function load() {
    const manifest = await send(MANIFEST);
    document.getElementById("simulated").hidden = !manifest.simulated;
    return VIEWS[view](manifest, place);
  }

  main.show(load, (draw) => draw());
}

addEventListener("hashchange", start);
addEventListener("restart", start);
start();
