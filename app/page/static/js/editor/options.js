// What a whole page and each of its rows can both set: filters, pins, boosts and the mix.

import { el, field } from "../dom.js";
import { labelOf } from "../text.js";
import { conditionList, firstCondition } from "./conditions.js";
import { adder, assign, choice, editableList, group, numberInput } from "./controls.js";
import { movieList } from "./movie-list.js";
import { conditionsOf, whereOf } from "./where.js";

const DEGREES = [
  [0, "None"],
  [0.25, "A little"],
  [0.5, "Some"],
  [1, "Most"],
];
const MIX = { novelty: "Less known", diversity: "Variety", rotation: "Daily change" };
const FACTORS = [
  [0.5, "Much lower"],
  [0.8, "Lower"],
  [1.25, "A little higher"],
  [2, "Higher"],
  [5, "Much higher"],
];

/** `part` is the page or a row. `unset` says what an option is where it is not set. */
export function options(part, attributes, changed, unset) {
  const setter = (name) => (value) => {
    assign(part, name, value);
    changed();
  };
  const movies = (name, words) => movieList(part[name] ?? [], setter(name), words);
  const degree = ([name, words]) => field(words, choice([[undefined, unset], ...DEGREES], part[name], setter(name)));
  const length = numberInput(part.n, setter("n"), { min: 1, max: 1000, placeholder: unset });
  const isChosen = part.kind === "chosen";
  return [
    group("Filters", filters(part, attributes, changed)),
    !isChosen && [
      group("Pinned first", movies("pin", { label: "Pinned", prompt: "Search for a movie to pin", isOrdered: true })),
      group(
        part.kind ? "Boosts, in place of the page's" : "Boosts",
        boosts(part.boost ?? [], attributes, setter("boost")),
      ),
    ],
    el(
      "details",
      {},
      el("summary", {}, "More settings"),
      el("div.pairs", {}, field("Movies in a row", length), !isChosen && Object.entries(MIX).map(degree)),
      !isChosen && group("Limits in each ten movies", limits(part.max_per ?? {}, attributes, setter("max_per"))),
      group("Left out", movies("exclude", { label: "Left out", prompt: "Search for a movie to leave out" })),
      !isChosen &&
        part.only &&
        group("Only these", movies("only", { label: "Only", prompt: "Search for a movie to allow" })),
    ),
  ];
}

function filters(part, attributes, changed) {
  const conditions = conditionsOf(part);

  function write() {
    for (const shorthand of ["genre", "year_from", "year_to"]) delete part[shorthand];
    assign(part, "where", whereOf(conditions));
    changed();
  }

  return conditionList(conditions, attributes, write, "Add a filter");
}

/** One that has no condition yet is left out. */
function boosts(stored, attributes, onChange) {
  const entries = stored.map((boost) => ({ conditions: conditionsOf(boost), factor: boost.factor }));
  const boostOf = ({ conditions, factor }) => ({ where: whereOf(conditions), factor });
  const changed = () => onChange(entries.map(boostOf).filter(({ where }) => where));

  function draw(entry) {
    const onChoose = (factor) => {
      entry.factor = factor;
      changed();
    };
    const factors = FACTORS.map(([factor, words]) => [factor, `${words} (×${factor})`]);
    return el(
      "div.conjunction",
      {},
      conditionList(entry.conditions, attributes, changed, "And"),
      field("Rank these", choice(factors, entry.factor, onChoose)),
    );
  }

  const list = editableList(entries, { label: "Boosts", nameOf: () => "the boost", draw, changed });
  const another = () => ({ conditions: [firstCondition(attributes)], factor: 2 });
  return [list.element, attributes.length > 0 && adder("Add a boost", list, another)];
}

function limits(stored, attributes, onChange) {
  const entries = Object.entries(stored).map(([name, most]) => ({ name, most }));
  const names = attributes.map(({ name }) => [name, labelOf(name)]);
  const changed = () =>
    onChange(Object.fromEntries(entries.filter(({ most }) => most).map(({ name, most }) => [name, most])));

  function draw(entry) {
    const setter = (key) => (value) => {
      entry[key] = value;
      changed();
    };
    const most = numberInput(entry.most, setter("most"), { min: 1, max: 10 });
    return el(
      "div.pairs",
      {},
      field("At most", most),
      field("With the same", choice(names, entry.name, setter("name"))),
    );
  }

  const list = editableList(entries, {
    label: "Limits",
    nameOf: ({ name }) => `the limit on ${labelOf(name)}`,
    draw,
    changed,
  });
  const unused = () => {
    const free = names.map(([name]) => name).filter((name) => !entries.some((entry) => entry.name === name));
    return { name: free.find((name) => /^(series|directors?)$/.test(name)) ?? free[0] ?? names[0][0], most: 2 };
  };
  return [list.element, names.length > 0 && adder("Add a limit", list, unused)];
}
