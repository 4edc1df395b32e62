// The movies that a visitor is offered to rate.

import { send } from "./api.js";

const WELL_KNOWN = 100;

/**
 * Well-known movies, each as unlike those before it as can be in who watches it, so that a few answers tell tastes
 * apart. With `genres`, each of those takes its turn.
 */
export async function offers(genres, fields) {
  const filters = genres.length ? genres.map((genre) => ({ genre: [genre] })) : [{}];
  const n = Math.ceil(WELL_KNOWN / Math.max(filters.length, genres.length ? 2 : 1));
  const lists = await Promise.all(filters.map((filter) => unlike({ ...filter, n }, fields)));
  const inTurn = Array.from({ length: n }, (_, at) => lists.map((list) => list[at]))
    .flat()
    .filter(Boolean);
  return [...new Map(inTurn.map((movie) => [movie.movie, movie])).values()];
}

async function unlike(query, fields) {
  const { items } = await send({ path: "movies", query });
  const body = { ratings: [], only: items.map(({ movie }) => movie), n: query.n, diversity: 1, fields };
  return (await send({ path: "recommendations", body })).items;
}
