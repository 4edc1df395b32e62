// A `where` as a list of conditions, {name, operator, values}, and back. The values of an `$or` are its
// alternatives, {conditions}.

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
      if (name === EITHER) return { name, values: test.map(alternativeOf), isStored: true };
      const tests = typeof test === "object" ? Object.entries(test) : [["in", test]];
      return tests.map(([operator, given]) => ({ name, operator, values: [given].flat(), isStored: true }));
    });
}

function alternativeOf(where) {
  const conditions = conditionsOf({ where });
  return { conditions, allowsAll: !conditions.length };
}

export const takesOne = (operator) => operator === "exists" || BOUNDS.includes(operator);

/**
 * One object, or several where two conditions would take the same place in it. A condition that has no value yet is
 * left out, unless it was stored so.
 */
export function whereOf(conditions) {
  const objects = [];
  for (const { name, operator, values: given, isStored } of conditions) {
    const values = name === EITHER ? given.flatMap(branchOf) : given;
    if (!values.length && !isStored) continue;
    const hasRoom = (object) => !Object.hasOwn(object, name) || (operator && !(operator in object[name]));
    if (!objects.some(hasRoom)) objects.push({});
    const object = objects.find(hasRoom);
    object[name] = operator ? { ...object[name], [operator]: takesOne(operator) ? values[0] : values } : values;
  }
  return objects.length > 1 ? objects : objects[0];
}

/** One with no condition yet is left out, since it would let every movie pass. */
function branchOf({ conditions, allowsAll }) {
  const objects = [whereOf(conditions) ?? []].flat();
  if (objects.length) return objects.reduce(both);
  return allowsAll ? {} : [];
}

/** An alternative must be a single object, so a second one goes into the first one's `$or`. */
const both = (one, other) => ({ ...one, [EITHER]: one[EITHER]?.map((branch) => both(branch, other)) ?? [other] });
