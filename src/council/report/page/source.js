// Where the content comes from: this file itself, or the desk's server.
import { address, addressWith } from "./address.js";

const embedded = JSON.parse(document.getElementById("content").textContent);

export const keyOf = (subject) => `${subject.snapshot} ${subject.id ?? subject.subject_id}`;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function fileSource() {
  async function subject(wanted) {
    const at = embedded.subjects.findIndex((one) => keyOf(one) === keyOf(wanted));
    if (at < 0) throw new Error(`This report has no subject ${wanted.id}.`);
    const chunk = JSON.parse(await unpack(embedded.details[Math.floor(at / embedded.chunk)]));
    const change = embedded.changes.find((one) => keyOf(one) === keyOf(wanted));
    return { subject: embedded.subjects[at], detail: chunk[at % embedded.chunk], change };
  }
  const all = async () => embedded;
  return {
    head: all,
    overview: all,
    subject,
    plotly: () => unpack(document.getElementById("plotly").textContent),
  };
}

function deskSource() {
  if (address().has("token")) {
    localStorage.setItem("token", address().get("token"));
    history.replaceState(null, "", addressWith({ token: null }));
  }
  // The address of a desk that was started anew differs only here, which loads nothing by itself.
  addEventListener("hashchange", () => address().has("token") && location.reload());
  async function ask(path, body) {
    const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
    const sent = body ? { method: "POST", body: JSON.stringify(body) } : {};
    const response = await fetch(path, { headers, ...sent }).catch(() => {
      throw new Error("The desk does not answer, so nothing was stored. Run council review again.");
    });
    if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
    return response.json();
  }
  const load = ({ id, snapshot }) => ask(`/api/subject?${new URLSearchParams({ id, snapshot })}`);
  // It is used once. If it has gone stale, the server refuses a decision on it as on any other.
  let ahead = null;
  async function subject(wanted) {
    const early = ahead?.key === keyOf(wanted) && ahead.reply;
    ahead = null;
    return (await early) || load(wanted);
  }
  function prefetch(wanted) {
    ahead = { key: keyOf(wanted), reply: load(wanted).catch(() => null) };
  }
  return {
    head: () => ask("/api/head"),
    overview: () => ask("/api/overview"),
    subject,
    prefetch,
    decide: (choice) => ask("/api/decision", choice),
    plotly: async () => (await fetch("/plotly")).text(),
  };
}

export const source = embedded ? fileSource() : deskSource();
