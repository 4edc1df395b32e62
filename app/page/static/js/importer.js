// Bringing a history from Letterboxd or IMDb. The server matches the titles and stores nothing.

import { send } from "./api.js";
import { el, fill, item, longList } from "./dom.js";
import { counted, nameOf, sentence } from "./text.js";

const FIRST_ROWS = 5;

export function importer(picks) {
  const input = el("input", { type: "file", accept: ".zip,.csv,text/csv", onchange: read });
  const [outcome, missed] = [el("p", { role: "status" }), el("div")];

  async function read() {
    const [file] = input.files;
    if (!file) return;
    fill(outcome, "Matching the titles…");
    fill(missed);
    try {
      const { ratings, unmatched } = await send({ path: "imports", query: { filename: file.name }, file });
      const imported = `Imported ${counted(await picks.import(ratings), "movie")}.`;
      const row = (film, at) => item("li", at, nameOf({ ...film, title: film.title || "No title" }));
      fill(outcome, imported, unmatched.length > 0 && ` No sure match for ${counted(unmatched.length, "row")}:`);
      fill(missed, longList("ul.quiet", FIRST_ROWS, row)(unmatched));
    } catch (error) {
      const cause = error.status === 413 ? "the file is too large" : error.message.replace(/^body: /, "");
      fill(outcome, el("span.warning", {}, `Nothing was imported. ${sentence(cause)}.`));
    }
    input.value = ""; // so that choosing the same file again counts as a change
  }

  picks.addEventListener("change", ({ detail: { undone } }) => {
    if (undone?.isImport || !picks.all.length) [outcome, missed].forEach((part) => fill(part));
  });
  return el(
    "section.importer",
    { "aria-label": "Import" },
    el("label.file", {}, "Import from Letterboxd or IMDb", input),
    el("p.quiet", {}, "Letterboxd's whole ZIP file, or IMDb's export of your ratings."),
    outcome,
    missed,
  );
}
