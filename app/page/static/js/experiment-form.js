// Starts an experiment with two variants. The API takes more.

import { DEFAULT_PAGE, path } from "./api.js";
import { el, field } from "./dom.js";

const OWN = "Your site's own system";
const NOTE =
  "Users of your own system get a reply with no rows, which your site must fill itself. " +
  "Pages to choose from are made in the Pages view.";

/** `act` sends a request, and resolves to whether it worked. */
export function experimentForm(stored, act) {
  const pages = [...new Set([DEFAULT_PAGE, ...stored])];
  const choice = (...more) =>
    el(
      "select",
      {},
      pages.map((page) => el("option", { value: page }, page)),
      more,
    );
  const own = () => el("option", { value: "" }, OWN);
  const name = el("input", { required: "", maxlength: 64, autocapitalize: "off", spellcheck: false });
  const [page, control, challenger] = [choice(), choice(own()), choice(own())];
  const share = el("input", { type: "number", min: 1, max: 99, value: 50, required: "" });
  challenger.selectedIndex = Math.min(1, pages.length - 1);

  async function start(event) {
    event.preventDefault();
    const variant = ({ value }, percent) => ({ name: value || "own system", share: percent, page: value || null });
    const variants = [variant(control, 100 - share.value), variant(challenger, Number(share.value))];
    if (variants[0].name === variants[1].name) variants[1].name += " again"; // which should find no difference
    const request = {
      method: "PUT",
      path: path`experiments/${name.value.trim()}`,
      body: { page: page.value, variants },
    };
    if (await act(request)) [name.value, details.open] = ["", false];
  }

  const fields = [
    field("Name", name),
    field("Requests for", page),
    field("Control", control),
    field("Challenger", challenger),
    field("Its share, in %", share),
    el("button.button", {}, "Start"),
  ];
  const form = el("form.starter", { onsubmit: start }, fields);
  const details = el("details", {}, el("summary", {}, "New experiment"), form, el("p.quiet", {}, NOTE));
  return details;
}
