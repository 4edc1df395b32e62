// A filter for each attribute that is worth one. Its value stands in the address, as is.NAME, from.NAME or to.NAME.

import { el, field } from "./dom.js";
import { amend, place } from "./place.js";
import { labelOf } from "./text.js";

const UP_FRONT = { genres: "Genre", year: "Year" };
const SLIDERS = { diversity: "Variety", novelty: "Less known" };
const LONGEST_CHOICE = 80;
const LEAST_SHARED = 1.5; // movies for each value, on average. Ids, plots and addresses have about 1.

function isWorthOne({ name, kind, values }) {
  if (!values.length) return false;
  if (kind === "number") return !/(^|[ _-])id$|[a-z]Id$|db_?id$/.test(name);
  const movies = values.reduce((sum, { count }) => sum + count, 0);
  const isShort = values.every(({ value }) => String(value).length <= LONGEST_CHOICE);
  return name in UP_FRONT || (isShort && movies >= LEAST_SHARED * values.length);
}

// A filter is {fields, condition(), mistake?()}. The condition is as `where` takes it, or undefined.

function choice({ name, kind, values }, label) {
  const offered = new Set([...values.map(({ value }) => String(value)), place().get(`is.${name}`)].filter(Boolean));
  const shown = (value) => (kind === "boolean" ? { true: "Yes", false: "No" }[value] : value);
  const options = [...offered].sort(new Intl.Collator("en", { numeric: true }).compare);
  const select = el(
    "select",
    { name: `is.${name}` },
    el("option", { value: "" }, "Any"),
    options.map((value) => el("option", { value }, shown(value))),
  );
  const typed = (value) => (kind === "boolean" ? value === "true" : value);
  return { fields: field(label, select), condition: () => (select.value ? typed(select.value) : undefined) };
}

function range({ name }, label) {
  const limits = name === "year" ? { min: 1000, max: 9999 } : { step: "any" }; // half a year is no filter yet
  const input = (end) => el("input", { type: "number", name: `${end}.${name}`, placeholder: "Any", ...limits });
  const [from, to] = [input("from"), input("to")];
  const isSet = ({ value, validity }) => value !== "" && validity.valid;
  const ends = () => ({
    ...(isSet(from) && { gte: from.valueAsNumber }),
    ...(isSet(to) && { lte: to.valueAsNumber }),
  });
  return {
    fields: [field(`${label} from`, from), field(`${label} to`, to)],
    condition: () => (isSet(from) || isSet(to) ? ends() : undefined),
    mistake: () => ends().gte > ends().lte && `${label} runs backwards, from ${from.value} to ${to.value}.`,
  };
}

/** `options()` gives what is set, under the API's names. `mistake()` says why nothing can match it, if so. */
export function filters(attributes, onChange) {
  const all = attributes.filter(isWorthOne).map((attribute) => {
    const { name, kind } = attribute;
    return { name, ...(kind === "number" ? range : choice)(attribute, UP_FRONT[name] ?? labelOf(name)) };
  });
  const fields = (upFront) => all.filter(({ name }) => name in UP_FRONT === upFront).map((one) => one.fields);
  const sliders = Object.keys(SLIDERS).map((name) =>
    el("input", { type: "range", name, min: 0, max: 1, step: 0.1, value: 0 }),
  );
  const more = el("details", {}, el("summary", {}, "More filters"), el("div.fields", {}, fields(false)));
  const clear = el("button.link", { type: "button", onclick: () => change(controls, () => "") }, "Clear filters");
  const element = el(
    "form.filters",
    {
      "aria-label": "Filters",
      oninput: ({ target }) => change([target], ({ value }) => value),
      onsubmit: (event) => event.preventDefault(),
    },
    el(
      "div.fields",
      {},
      fields(true),
      sliders.map((slider) => field(SLIDERS[slider.name], slider)),
    ),
    fields(false).length > 0 && more,
    clear,
  );
  const controls = [...element.querySelectorAll("[name]")];

  function change(changed, valueOf) {
    amend(Object.fromEntries(changed.map((control) => [control.name, valueOf(control)])));
    follow();
    onChange();
  }

  /** Sets the controls from the address. One that agrees is left alone, as it may be being typed in. */
  function follow() {
    for (const control of controls) {
      const value = place().get(control.name) ?? control.defaultValue ?? "";
      if (control.value !== value) control.value = value;
      if (value && more.contains(control)) more.open = true;
    }
    clear.hidden = !controls.some(({ name }) => place().has(name));
  }

  function options() {
    const where = all.map((one) => [one.name, one.condition()]).filter(([, condition]) => condition !== undefined);
    return {
      ...(where.length > 0 && { where: Object.fromEntries(where) }),
      ...Object.fromEntries(sliders.filter((one) => one.valueAsNumber > 0).map((one) => [one.name, one.valueAsNumber])),
    };
  }

  return { element, follow, options, mistake: () => all.map((one) => one.mistake?.()).find(Boolean) };
}
