// "Try it": a visitor rates movies, and their home page follows.

import { loadCatalog } from "./catalog.js";
import { el, heading } from "./dom.js";
import { Genres } from "./genres.js";
import { home } from "./home.js";
import { importer } from "./importer.js";
import { pickList } from "./pick-list.js";
import { picker } from "./picker.js";
import { Picks } from "./picks.js";
import { scaleOf } from "./scale.js";
import { undoBar } from "./undo-bar.js";

export async function tryView(manifest, signal) {
  const picks = new Picks(scaleOf(manifest), signal);
  const [catalog] = await Promise.all([loadCatalog(manifest), picks.reconcile()]);
  const genres = new Genres(catalog);
  return () => {
    const rows = home(picks, genres, catalog, manifest.version, signal);
    const yours = [picker(picks, genres, catalog), importer(picks), pickList(picks), undoBar(picks, rows, signal)];
    return [
      heading(
        ["Your next film, ", el("em", {}, "and why.")],
        `${picks.scale ? "Rate" : "Mark"} a few movies that you have seen. The page changes with each one.`,
      ),
      el("div.try", {}, el("div", {}, yours), rows),
    ];
  };
}
