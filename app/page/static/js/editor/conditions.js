// Conditions on movies, each read as a sentence: "Certification / is one of / G, PG".

import { el, fill } from "../dom.js";
import { labelOf } from "../text.js";
import { adder, choice, editableList, numberInput } from "./controls.js";
import { EITHER, takesOne } from "./where.js";

const OPERATORS = {
  text: { in: "is one of", not: "is none of" },
  list: { in: "has any of", all: "has all of", not: "has none of" },
  boolean: { in: "is" },
  number: { gte: "is at least", lte: "is at most", gt: "is over", lt: "is under", in: "is one of", not: "is none of" },
  date: { lte: "is by", gte: "is from", lt: "is before", gt: "is after" },
};
const YES_OR_NO = [
  [true, "Yes"],
  [false, "No"],
];
const NOW = "now";

let lists = 0;

/** The API's kind, but a text that holds dates is a kind of its own. */
export function kindOf({ kind = "text", values = [] } = {}) {
  return kind === "text" && values.length && values.every(({ value }) => /^\d{4}-\d\d-\d\d/.test(value))
    ? "date"
    : kind;
}

/** `conditions` are as `conditionsOf` gives them. */
export function conditionList(conditions, attributes, changed, words) {
  const nameOf = ({ name }) => (name === EITHER ? "the choice of conditions" : `the condition on ${labelOf(name)}`);
  const draw = (one) => conditionEditor(one, attributes, changed);
  const list = editableList(conditions, { label: "Conditions", nameOf, draw, changed });
  return [list.element, attributes.length > 0 && adder(words, list, () => firstCondition(attributes))];
}

export const firstCondition = (attributes) => blank(attributes.find(({ name }) => name === "genres") ?? attributes[0]);

const blank = (attribute) => started(attribute, Object.keys(OPERATORS[kindOf(attribute)])[0]);

function started(attribute, operator) {
  const isYesOrNo = operator === "exists" || attribute.kind === "boolean";
  return { name: attribute.name, operator, values: isYesOrNo ? [true] : [], isStored: false };
}

/** A sentence, which can grow into a choice of several. */
function conditionEditor(condition, attributes, changed) {
  const element = el("div");

  function addAlternative(other) {
    const values = [{ ...condition }, other].map((one) => ({ conditions: [one] }));
    Object.assign(condition, { name: EITHER, operator: undefined, values, isStored: false });
    draw();
    [...element.querySelectorAll("[aria-label=Attribute]")].at(-1).focus();
    changed();
  }

  function draw() {
    const isChoice = condition.name === EITHER;
    const content = isChoice
      ? either(condition, attributes, changed)
      : sentence(condition, attributes, changed, addAlternative);
    fill(element, content);
  }

  draw();
  return element;
}

function either({ values }, attributes, changed) {
  const draw = ({ conditions, allowsAll }) =>
    el(
      "div.conjunction",
      {},
      allowsAll && el("p.quiet", {}, "Any movie"),
      conditionList(conditions, attributes, changed, "And"),
    );
  const list = editableList(values, { label: "Alternatives", nameOf: () => "the alternative", draw, changed });
  const another = () => ({ conditions: [firstCondition(attributes)] });
  return el("div.either", {}, el("p.quiet", {}, "One of these:"), list.element, adder("Or", list, another));
}

function sentence(condition, attributes, changed, addAlternative) {
  const element = el("div.condition");
  const named = (name) => attributes.find((one) => one.name === name) ?? { name, values: [] };

  const or = (words, other) => el("button.link", { onclick: () => addAlternative(other()) }, `+ ${words}`);
  const unknown = () => ({ name: condition.name, operator: "exists", values: [false] });

  function change(to) {
    Object.assign(condition, to);
    draw();
    changed();
  }

  function operate(operator) {
    const keeps =
      ![operator, condition.operator].includes("exists") && takesOne(operator) === takesOne(condition.operator);
    change(keeps ? { operator } : started(named(condition.name), operator));
  }

  function draw() {
    const attribute = named(condition.name);
    const names = attributes.map(({ name }) => [name, labelOf(name)]);
    const operators = Object.entries({ ...OPERATORS[kindOf(attribute)], exists: "is known" });
    const onValues = (values) => {
      Object.assign(condition, { values, isStored: false });
      changed();
    };
    fill(
      element,
      choice(names, condition.name, (name) => change(blank(named(name))), { "aria-label": "Attribute" }),
      choice(operators, condition.operator, operate, { "aria-label": "Test" }),
      valuesInput(attribute, condition, onValues),
      !attribute.kind && el("p.warning", {}, "The catalog has no such attribute."),
      el(
        "div.widen",
        {},
        or("Or", () => firstCondition(attributes)),
        condition.operator === "not" && or("Or unknown", unknown),
      ),
    );
  }

  draw();
  return element;
}

function valuesInput(attribute, { operator, values }, onValues) {
  const label = { "aria-label": "Value" };
  const one = (value) => onValues(value === undefined || value === "" ? [] : [value]);
  if (operator === "exists" || attribute.kind === "boolean") return choice(YES_OR_NO, values[0], one, label);
  if (!takesOne(operator)) return chips(attribute, [...values], onValues);
  if (attribute.kind === "number") return numberInput(values[0], one, { ...label, step: "any" });
  const onchange = ({ target }) => one(target.value.trim());
  return suggesting([NOW], { ...label, value: values[0] ?? "", placeholder: `${NOW}, or 2024-05-01`, onchange });
}

/** Any value can be typed, since only the commonest are suggested. Enter or leaving the field adds it. */
function chips({ kind, values: commonest }, values, onValues) {
  const element = el("span.chips");

  function update(changed) {
    onValues((values = changed));
    draw();
  }

  function onchange({ target }) {
    const value = kind === "number" ? target.valueAsNumber : target.value.trim();
    if (target.value.trim()) update([...new Set([...values, value])]);
    target.value = "";
  }

  const chip = (value) => {
    const onclick = () => update(values.filter((other) => other !== value));
    return el("button.chip", { "aria-label": `Remove: ${value}`, onclick }, `${value} ×`);
  };
  const draw = () => fill(element, values.map(chip));
  const type = kind === "number" ? { type: "number", step: "any" } : {};
  const attributes = { ...type, "aria-label": "Value", placeholder: "Choose or type a value", onchange };
  draw();
  return el(
    "div.values",
    {},
    suggesting(
      commonest.map(({ value }) => value),
      attributes,
    ),
    element,
  );
}

function suggesting(values, attributes) {
  const id = `suggestions-${lists++}`;
  const options = el(
    "datalist",
    { id },
    values.map((value) => el("option", { value })),
  );
  return [el("input", { ...attributes, list: id, autocomplete: "off" }), options];
}
