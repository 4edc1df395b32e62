// Finding saved movies in the catalog being served, which may give other ids to them, and their ids to others.

import { describe, send } from "./api.js";
import { titleOf } from "./text.js";

const MOST_SEARCHES = 30;

const isSame = (saved, movie) =>
  titleOf(saved) === titleOf(movie) && (!saved.year || !movie.year || saved.year === movie.year);

/** From each of `saved` that is found, {movie, title, year}, to the catalog's movie. */
export async function recognize(saved) {
  const found = new Map();
  for (const way of [byId, byTitleAndYear, byTitle]) {
    for (const [one, movie] of await way(saved.filter((one) => !found.has(one)))) if (movie) found.set(one, movie);
  }
  return found;
}

async function byId(saved) {
  const movies = await describe(saved.map(({ movie }) => movie));
  return saved.map((one) => [one, movies.get(one.movie)]).filter(([one, movie]) => movie && isSame(one, movie));
}

/** As an import, which allows for other spellings. Its reply does not repeat the rows, so a date numbers each. */
async function byTitleAndYear(saved) {
  const dated = saved.filter(({ title, year }) => title && year);
  if (!dated.length) return [];
  const row = ({ title, year }, at) => `"${title.replaceAll('"', '""')}",${year},${new Date((at + 1) * 1000).toJSON()}`;
  const { ratings } = await send({ path: "imports", file: ["Name,Year,Date", ...dated.map(row)].join("\n") });
  const movies = await describe(ratings.map(({ movie }) => movie));
  return ratings.map(({ movie, timestamp }) => [dated[timestamp - 1], movies.get(movie)]);
}

/** Where either side has no year, and only one movie has the title. */
function byTitle(saved) {
  async function search(one) {
    const { items } = await send({ path: "movies", query: { q: one.title } });
    const same = items.filter((movie) => isSame(one, movie));
    return [one, same.length === 1 && same[0]];
  }

  const titled = saved.filter(({ title }) => title);
  return Promise.all(titled.slice(-MOST_SEARCHES).map(search));
}
