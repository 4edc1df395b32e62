// "Try it": a visitor rates movies, and their home page follows.

import { send } from "./api.js";
import { loadCatalog } from "./catalog.js";
import { el, heading } from "./dom.js";
import { home } from "./home.js";
import { importer } from "./importer.js";
import { pickList, undoBar } from "./pick-list.js";
import { picker } from "./picker.js";
import { Picks } from "./picks.js";
import { scaleOf } from "./scale.js";

const WELL_KNOWN = 120;

export async function tryView(manifest, signal) {
  const picks = new Picks(scaleOf(manifest), signal);
  const [catalog] = await Promise.all([loadCatalog(manifest), picks.reconcile()]);
  const { items: popular } = await send({ path: "movies", query: { n: WELL_KNOWN, fields: catalog.fields() } });
  return () => {
    const rows = home(picks, catalog, manifest.version, signal);
    const yours = [picker(picks, catalog, popular), importer(picks), pickList(picks), undoBar(picks, rows)];
    return [
      heading(
        ["Your next film, ", el("em", {}, "and why.")],
        `${picks.scale ? "Rate" : "Mark"} a few movies that you have seen. The page changes with each one.`,
      ),
      el("div.try", {}, el("div", {}, yours), rows),
    ];
  };
}
