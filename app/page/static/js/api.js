// Requests are plain values, {method, path, query, body, version}, so that the curl command shows what is sent.

import { saved } from "./saved.js";

export const KEY_PATTERN = "[ -~]+"; // what a header can carry
export const MANIFEST = { path: "model" };
export const DEFAULT_PAGE = "home"; // a page even when none is stored under that name
export const DEEPEST = 1000; // the longest list that the API gives

const PATIENCE = 6; // seconds
const PATIENCE_WITH_FILES = 60;
const IDS_AT_ONCE = 50; // so that an address stays within what proxies take

const key = saved("sessionStorage", "reelkin.key");

class Refusal extends Error {
  /** `status` is 0 when there was no answer. */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const hasKey = () => Boolean(key.read());

export const setKey = (text) => key.write(new RegExp(`^${KEY_PATTERN}$`).test(text) ? text : null);

/** A template tag that keeps each id within one segment: path`users/${id}/ratings`. */
export const path = (parts, ...ids) => String.raw(parts, ...ids.map(encodeURIComponent));

/** An array in the query repeats its parameter. */
function address({ path, query = {} }) {
  const url = new URL(path, document.baseURI);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) url.searchParams.append(name, value);
  }
  return url.href;
}

/** A body goes as JSON, and a `file`, or its text, as it is. */
export async function send(request) {
  const body = request.file ?? JSON.stringify(request.body);
  const seconds = request.file ? PATIENCE_WITH_FILES : PATIENCE;
  const signal = AbortSignal.timeout(seconds * 1000);
  const headers = {
    ...(hasKey() && { Authorization: `Bearer ${key.read()}` }),
    ...(request.version !== undefined && { "If-Match": `"${request.version}"` }),
    ...(body && { "Content-Type": request.file ? "application/octet-stream" : "application/json" }),
  };
  const options = { method: request.method ?? (body ? "POST" : "GET"), cache: "no-store", headers, body, signal };
  const response = await fetch(address(request), options).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && (reply || response.status === 204)) return reply;
  if (signal.aborted) throw new Refusal(0, `the server did not answer within ${seconds} seconds`);
  if (!response) throw new Refusal(0, "the server can't be reached");
  const proxied = `a proxy in front of the server answered with status ${response.status}`;
  throw new Refusal(response.status, reply?.detail ?? proxied);
}

/** By id, those of these movies that the catalog shows. */
export async function describe(ids) {
  const asked = [];
  for (let at = 0; at < ids.length; at += IDS_AT_ONCE) {
    asked.push(send({ path: "movies", query: { only: ids.slice(at, at + IDS_AT_ONCE), n: IDS_AT_ONCE } }));
  }
  const replies = await Promise.all(asked);
  return new Map(replies.flatMap(({ items }) => items.map((item) => [item.movie, item])));
}

/** For a POSIX shell. The key is only named. A body is no argument, since a long history would not fit in one. */
export function curl(request) {
  return [
    `curl '${address(request).replaceAll("'", "%27")}'`,
    hasKey() && '-H "Authorization: Bearer $REELKIN_API_KEY"',
    request.body && `-H 'Content-Type: application/json' -d @- <<'JSON'\n${JSON.stringify(request.body)}\nJSON`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}
