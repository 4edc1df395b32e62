// Requests are plain values, {path, query, body, needsKey}, so that what is sent and the curl command can't differ.

import { saved } from "./saved.js";

export const KEY_PATTERN = "[ -~]+"; // what a header can carry

const savedKey = saved("sessionStorage", "reelkin.key");
let key = savedKey.read();
let readsNeedKey = false;

export class Refusal extends Error {
  /** `status` is 0 when there was no answer. */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const hasKey = () => Boolean(key);

export function setKey(text) {
  key = new RegExp(`^${KEY_PATTERN}$`).test(text) ? text : null;
  savedKey.write(key);
}

/** A template tag that keeps each id within one segment: path`users/${id}/ratings`. */
export const path = (parts, ...ids) => String.raw(parts, ...ids.map(encodeURIComponent));

const takesKey = (request) => request.needsKey || readsNeedKey;

function address(request) {
  const url = new URL(request.path, document.baseURI);
  url.search = new URLSearchParams(request.query);
  return url.href;
}

export async function send(request) {
  const withKey = takesKey(request);
  const headers = {
    ...(withKey && key && { Authorization: `Bearer ${key}` }),
    ...(request.body && { "Content-Type": "application/json" }),
  };
  const options = { method: request.body ? "POST" : "GET", headers, body: JSON.stringify(request.body) };
  const response = await fetch(address(request), options).catch(() => {
    throw new Refusal(0, "the server can't be reached");
  });
  if (response.ok) return response.json();
  if (response.status === 401 && !withKey) {
    readsNeedKey = true;
    if (key) return send(request);
  }
  const problem = await response.json().catch(() => null); // a proxy's error is not a problem document
  throw new Refusal(response.status, problem?.detail ?? `the server answered with status ${response.status}`);
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** For a POSIX shell. The key appears only as the name of a variable. */
export function curl(request) {
  return [
    `curl ${quoted(address(request))}`,
    takesKey(request) && '-H "Authorization: Bearer $REELKIN_API_KEY"',
    request.body && ["-H 'Content-Type: application/json'", `-d ${quoted(JSON.stringify(request.body))}`],
  ]
    .flat()
    .filter(Boolean)
    .join(" \\\n  ");
}
