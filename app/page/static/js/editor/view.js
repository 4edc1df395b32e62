// "Pages": an editor changes a stored home page, and sees the result before saving it.

import { DEFAULT_PAGE } from "../api.js";
import { loadCatalog } from "../catalog.js";
import { el, field, fill, heading, rule } from "../dom.js";
import { Panel } from "../panel.js";
import { linkTo, linkWith, place } from "../place.js";
import { Draft, draftNames } from "./draft.js";
import { options } from "./options.js";
import { inPlainWords, preview } from "./preview.js";
import { rowList } from "./row-list.js";
import { saveBar } from "./save-bar.js";

addEventListener("beforeunload", (event) => draftNames().length && event.preventDefault());

export async function pagesView(manifest) {
  const name = place().get("page")?.trim() || DEFAULT_PAGE;
  const [catalog, first] = await Promise.all([loadCatalog(manifest), Draft.open(name)]);
  const panel = new Panel();

  async function reopen(news) {
    const shown = await panel.show(
      () => Draft.open(name),
      (draft) => editor(draft, catalog, reopen, news),
    );
    if (shown) panel.element.querySelector(".save-bar").focus({ preventScroll: true });
  }

  panel.element.append(editor(first, catalog, reopen));
  return () => [
    heading(["Your pages, ", el("em", {}, "your rules.")], "Viewers see no change until you save."),
    panel.element,
  ];
}

function editor(draft, catalog, reopen, news) {
  const shown = preview(draft.body, catalog);
  const bar = saveBar(draft, shown.element, reopen, news);

  function changed() {
    draft.keep();
    bar.draw();
    shown.refresh();
  }

  const section = (title, ...content) => el("section", { "aria-label": title }, rule(title), content);
  const parts = el("div");
  const draw = () =>
    fill(
      parts,
      section("Rows", rowList(draft.body, catalog.everyAttribute, changed, redraw)),
      section("The whole page", el("div.settings", {}, options(draft.body, catalog.everyAttribute, changed, "Usual"))),
    );
  const redraw = () => {
    draw();
    parts.querySelector("summary, button").focus();
  };
  draw();

  const use =
    draft.name === DEFAULT_PAGE
      ? "Your site gets this page unless it asks for another."
      : ["Your site gets this page by asking for ", el("code", {}, `page=${draft.name}`), "."];
  const fault = draft.listed?.fault;
  const controls = [
    pageList(draft),
    el("p.quiet", {}, use),
    fault && el("p.warning", { role: "alert" }, `Viewers can't get the saved page. ${inPlainWords(fault)}.`),
    parts,
  ];
  return el("div.editor", {}, el("div.controls", {}, controls), shown.element, bar.element);
}

function pageList({ name: open, pages }) {
  const unsaved = draftNames();
  const names = new Set([DEFAULT_PAGE, ...pages.map(({ name }) => name), ...unsaved, open]);

  function link(name) {
    const isBroken = pages.some((page) => page.name === name && page.fault);
    const note = isBroken ? " (broken)" : name !== open && unsaved.includes(name) && " (unsaved)";
    const href = linkTo({ view: "pages", page: name, as: place().get("as") });
    const keepViewer = ({ currentTarget }) => (currentTarget.href = linkWith({ page: name }));
    return el("li", {}, el("a.chip", { href, onclick: keepViewer, "aria-current": name === open }, name, note));
  }

  const name = el("input", { required: "", maxlength: 128, pattern: "(?!\\s*\\.{0,2}\\s*$).*", autocapitalize: "off" });

  function create(event) {
    event.preventDefault();
    location.hash = linkWith({ page: name.value.trim() });
  }

  return [
    el("ul.chips", { "aria-label": "Pages" }, [...names].map(link)),
    el(
      "details",
      {},
      el("summary", {}, "New page"),
      el("form.inline", { onsubmit: create }, field("Its name", name), el("button.button", {}, "Create")),
    ),
  ];
}
