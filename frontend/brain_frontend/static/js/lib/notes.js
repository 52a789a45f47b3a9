// Adding notes to the `uploads` collection.

import { api, request, sourceUrl } from "./api.js";

export const UPLOADS = "uploads";

const url = (path) => sourceUrl({ collection: UPLOADS, path });

export async function isUploaded(path) {
  try {
    await api("GET", `${url(path)}?limit=0`);
    return true;
  } catch (error) {
    if (error.status === 404) return false;
    throw error;
  }
}

export async function upload(path, body) {
  const headers = { "Content-Type": "application/octet-stream" };
  return (await request("PUT", url(path), { body, headers })).json();
}
