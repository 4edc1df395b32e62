// One row at length, as the address names it.

import { linkWith, place } from "./place.js";

const NO_ROW = {
  row: null,
  movie: null,
  genre: null,
  attribute: null,
  value: null,
  list: null,
  title: null,
  first: null,
};

export const linkToAllRows = () => linkWith(NO_ROW);

export const linkToAlike = (movie) => linkWith({ ...NO_ROW, row: "because", movie });

/** It carries what the row follows from and the row's movies, so that it stays that row while the visitor rates. */
export function linkToRow({ kind, movie, genre, attribute, value, list, title, items }) {
  const first = JSON.stringify(items.map((item) => item.movie));
  return linkWith({ row: kind, movie, genre, attribute, value, list, title: !movie && title, first });
}

/** As the API takes it. Null for the whole page. */
export function openRow() {
  const { row: kind, movie, genre, attribute, value, list, first } = Object.fromEntries(place());
  if (!kind) return null;
  return {
    kind: attribute ? "for_you" : kind, // a `taste` row would choose its taste anew
    ...(movie && { movie }),
    ...(genre && { genre: [genre] }),
    ...(attribute && { where: { [attribute]: value } }),
    ...(list && { extends: list }),
    ...(first && { pin: parsed(first) }),
  };
}

/** A link may have been cut short. */
function parsed(ids) {
  try {
    return JSON.parse(ids);
  } catch {
    return [];
  }
}
