// The manual's main calls, through openapi-typescript's types. `.ci/check-clients` compiles and runs this.

import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { paths } from "./reelkin.js";

const api = createClient<paths>({
  baseUrl: process.env.REELKIN_URL,
  headers: { Authorization: `Bearer ${process.env.REELKIN_API_KEY}` },
});

async function ok<Reply>(call: Promise<{ data?: Reply; error?: unknown }>): Promise<Reply> {
  const { data, error } = await call;
  assert.ok(data, JSON.stringify(error));
  return data;
}

const path = { user: "1" };
const where = { certification: { in: ["G", "PG"] }, $or: [{ runtime: { lte: 100 } }, { genres: "Animation" }] };
const fields = ["certification"];

for (const { items } of [
  await ok(api.POST("/users/{user}/recommendations", { params: { path }, body: { where, fields } })),
  await ok(api.POST("/recommendations", { body: { ratings: [{ movie: 1, rating: 5 }], where, fields } })),
  await ok(api.GET("/movies", { params: { query: { q: "the", where: JSON.stringify(where), fields } } })),
]) {
  assert.ok(items.length && items.every((item) => ["G", "PG"].includes(item.attributes?.certification as string)));
}

// @ts-expect-error A query takes `where` as text, which the compiler says before the server has to.
() => api.GET("/movies", { params: { query: { where } } });

const rows = [{ kind: "for_you" as const }, { kind: "trending" as const, n: 2 }];
const home = await ok(api.POST("/users/{user}/home", { params: { path }, body: { n: 3, rows } }));
assert.deepEqual(home.rows.map((row) => row.items.length), [3, 2]);

await ok(api.POST("/events", { body: { events: [{ user: "ada", movie: 1, type: "play", progress: 0.8 }] } }));
const rated = api.PUT("/users/{user}/ratings/{movie}", {
  params: { path: { user: "ada", movie: "2" } },
  body: { rating: 4 },
});
assert.equal((await ok(rated)).rating, 4);

const imported = await ok(api.POST("/imports", { body: "Name,Year\nToy Story,1995", bodySerializer: (file) => file }));
assert.equal(imported.ratings[0].movie, "1");
await ok(api.POST("/home", { body: { ratings: imported.ratings } }));
