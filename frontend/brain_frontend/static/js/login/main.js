// The login page.

import { api } from "../lib/api.js";
import { alertIn, byId } from "../lib/dom.js";

/** Where the user was going, if that is a page of Brain's. */
function destination() {
  try {
    const next = new URL(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
    return next.origin === location.origin ? next.href : "/";
  } catch {
    return "/";
  }
}

byId("login").addEventListener("submit", async (event) => {
  event.preventDefault();
  alertIn(byId("login-error"), null);
  try {
    await api("POST", "/api/login", { token: byId("token").value.trim() });
    location.replace(destination());
  } catch (error) {
    alertIn(byId("login-error"), error.message);
    byId("token").select();
  }
});
