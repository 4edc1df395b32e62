// A `where` as a list of conditions, {name, operator, values}, and back.

const BOUNDS = ["lt", "lte", "gt", "gte"];

export const EITHER = "$or";

/** `part` is a page, a row or a boost. Its `genre`, `year_from` and `year_to` are conditions like any other. */
export function conditionsOf({ where, genre, year_from: from, year_to: to }) {
  const shorthands = [
    genre?.length && { genres: { in: genre } },
    from && { year: { gte: from } },
    to && { year: { lte: to } },
  ];
  const objects = [where, shorthands].flat().filter(Boolean);
  return objects
    .flatMap((object) => Object.entries(typeof object === "string" ? JSON.parse(object) : object))
    .flatMap(([name, test]) => {
      if (name === EITHER) return { name, values: test };
      const tests = typeof test === "object" ? Object.entries(test) : [["in", test]];
      return tests.map(([operator, given]) => ({ name, operator, values: [given].flat(), isStored: true }));
    });
}

export const takesOne = (operator) => operator === "exists" || BOUNDS.includes(operator);

/**
 * One object, or several where two conditions would take the same place in it. A condition that has no value yet is
 * left out, unless it was stored so.
 */
export function whereOf(conditions) {
  const objects = [];
  for (const { name, operator, values, isStored } of conditions) {
    if (!values.length && !isStored && name !== EITHER) continue;
    const hasRoom = (object) => !Object.hasOwn(object, name) || (operator && !(operator in object[name]));
    if (!objects.some(hasRoom)) objects.push({});
    const object = objects.find(hasRoom);
    object[name] = operator ? { ...object[name], [operator]: takesOne(operator) ? values[0] : values } : values;
  }
  return objects.length > 1 ? objects : objects[0];
}
