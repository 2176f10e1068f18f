/** On every page: whether all is saved, and which decisions the server has refused. */
import { byId, element, fill } from "./dom.js";
import { outbox } from "./outbox.js";
import { account } from "./server.js";

const indicator = byId("save-state");
const notices = byId("refusals");
let shownNotices = "";

export function signInLink() {
  const link = element("a", "button primary", gettext("Sign in again"));
  link.setAttribute("href", `${account.signIn}?next=${encodeURIComponent(location.pathname)}`);
  return link;
}

function showIndicator() {
  const count = outbox.entries().filter((entry) => entry.about).length;
  const state = !count ? "saved" : outbox.trouble ? "waiting" : "saving";
  const words = { saved: gettext("Saved"), saving: gettext("Saving (%(count)s)"), waiting: gettext("Waiting (%(count)s)") };
  indicator.dataset.state = state;
  indicator.textContent = fill(words[state], { count });
  indicator.title =
    state === "waiting" ? gettext("Your decisions are kept in this browser, and go out when the server is back.") : "";
}

/** @param {{key: string, about: string, reason: string}} refusal */
function refusalNotice({ key, about, reason }) {
  const dismiss = element("button", "", gettext("Got it"));
  dismiss.addEventListener("click", () => {
    outbox.refusals.take(key);
    showNotices();
  });
  const words = element("p", "", element("strong", "", gettext("Not counted:")), ` ${about}. ${reason}`);
  return element("div", "notice poor", words, dismiss);
}

function showNotices() {
  const refusals = outbox.refusals.all();
  const mustSignIn = outbox.trouble === "signed-out";
  const wanted = JSON.stringify([mustSignIn, refusals.map((refusal) => refusal.key)]);
  if (wanted === shownNotices) return;
  shownNotices = wanted;
  notices.replaceChildren(...refusals.map(refusalNotice));
  if (mustSignIn) {
    const words = element("p", "", gettext("You are signed out. Your decisions wait here until you sign in again."));
    notices.prepend(element("div", "notice fair", words, signInLink()));
  }
}

function show() {
  showIndicator();
  showNotices();
}

outbox.addEventListener("change", show);
outbox.addEventListener("refused", show);
show();
