// Genre, years and diversity. A filter that the popular movies have no data for is left out.

import { el, field } from "./dom.js";

/** `options()` gives those that are set, under the API's names. */
export function filters(popular, onChange) {
  const genres = [...new Set(popular.flatMap((movie) => movie.genres))].sort();
  const yearInput = () => el("input", { type: "number", min: 0, max: 9999, placeholder: "Any" });

  const genre = el(
    "select",
    {},
    el("option", { value: "" }, "Any"),
    genres.map((name) => el("option", { value: name }, name)),
  );
  const [from, to] = [yearInput(), yearInput()];
  const diversity = el("input", { type: "range", min: 0, max: 1, step: 0.1, value: 0 });
  const element = el(
    "form.filters",
    { "aria-label": "Filters", onchange: onChange, onsubmit: (event) => event.preventDefault() },
    genres.length > 0 && field("Genre", genre),
    popular.some((movie) => movie.year) && [field("From year", from), field("To year", to)],
    field("Diversity", diversity),
  );

  const isSet = (input) => input.value !== "" && input.validity.valid;
  const options = () => ({
    ...(isSet(genre) && { genre: [genre.value] }),
    ...(isSet(from) && { year_from: from.valueAsNumber }),
    ...(isSet(to) && { year_to: to.valueAsNumber }),
    ...(diversity.valueAsNumber > 0 && { diversity: diversity.valueAsNumber }),
  });
  return { element, options };
}
