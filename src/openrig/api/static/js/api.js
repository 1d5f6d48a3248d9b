// Calls the server. Paths are relative, so the UI also works under a proxy's prefix.

import { parseReply } from "./exact.js";

const TOKEN = "openrig.token";

export const account = { access: "read", version: "" };
export const mayWrite = () => account.access !== "read";

export const storedToken = () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);

export function storeToken(token, forGood = false) {
  sessionStorage.removeItem(TOKEN);
  localStorage.removeItem(TOKEN);
  if (token) (forGood ? localStorage : sessionStorage).setItem(TOKEN, token);
}

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** A query string, without the parameters that are empty. */
export function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

async function request(path, options) {
  const token = storedToken();
  // A header is bytes, and the server compares those of UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(token));
  const headers = token ? { Authorization: `Bearer ${bytes}` } : {};
  let reply, text;
  try {
    reply = await fetch(path, { ...options, headers, cache: "no-store" });
    text = await reply.text();
  } catch (error) {
    throw options.signal?.aborted ? error : new Problem(0, "The server cannot be reached.");
  }
  if (reply.ok) return text;
  if (reply.status === 401) dispatchEvent(new Event("signedout"));
  const isOurs = reply.headers.get("content-type") === "application/problem+json";
  throw new Problem(reply.status, isOurs ? JSON.parse(text).detail : `The server answered ${reply.status}.`);
}

export const get = async (path, signal) => JSON.parse(await request(path, { signal }));

/** For replies that hold users' values. */
export const getExact = async (path, signal) => parseReply(await request(path, { signal }));

export const post = async (path, body) => JSON.parse(await request(path, { method: "POST", body }));
