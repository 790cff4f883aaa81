// Puts the page together, and opens the subject that the address names.
import { address, go, toSubject } from "./address.js";
import { changesSection } from "./changes.js";
import { Desk } from "./desk.js";
import { discussion } from "./discussion.js";
import { button, el, fill } from "./dom.js";
import { keyOf, source } from "./source.js";
import { subjectView } from "./subject.js";
import { calibrationSection, feedAlert, heading, reviewFigures } from "./summary.js";
import { verdictsSection } from "./verdicts.js";

const main = document.querySelector("main");
const dialog = document.querySelector("dialog");
const closeSubject = () => go(toSubject(null));
const reviewsSince = new Map();
let desk;
let listed;
let turn = 0;

async function showSubject() {
  const own = ++turn;
  const id = address().get("subject");
  if (!id) {
    if (dialog.open && reviewsSince.size > 0) listed?.refresh();
    if (desk) desk.open = null;
    return dialog.close();
  }
  const opened = await source
    .subject({ id, snapshot: Number(address().get("snapshot") ?? 1) })
    .catch((error) => ({ error }));
  if (own !== turn) return;
  fill(
    dialog,
    button("button.close", "Close", closeSubject),
    opened.error ? el("p.alert", opened.error.message) : [subjectView(opened), desk?.bar(opened.subject)],
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function showOverview(node, content, head) {
  const verdicts = content.subjects && verdictsSection(content);
  function refresh() {
    for (const subject of content.subjects)
      subject.review = reviewsSince.get(keyOf(subject)) ?? subject.review;
    verdicts.refresh(true);
  }
  listed = { refresh };
  if (reviewsSince.size > 0) refresh();
  fill(
    node,
    verdicts && [
      feedAlert(content.subjects),
      changesSection(content, head.scan),
      verdicts.parts,
      !desk && reviewFigures(head.reviews, head.scan.pack),
      calibrationSection(content.calibration),
    ],
    content.discussions.length > 0 && el("h2", "Latest discussions"),
    content.discussions.map((held) => el("details", el("summary", held.question), discussion(held))),
  );
}

dialog.oncancel = (event) => {
  event.preventDefault();
  closeSubject();
};
try {
  const head = await source.head();
  const rest = el("div", el("p.faint", "Loading the verdicts…"));
  const noted = (subject) => reviewsSince.set(keyOf(subject), subject.review);
  desk = source.decide && new Desk(head, { redraw: showSubject, noted });
  fill(main, head.scan ? heading(head.scan) : el("h1", "Council"), desk?.node, rest);
  addEventListener("hashchange", showSubject);
  await showSubject();
  showOverview(rest, await source.overview(), head);
} catch (error) {
  main.append(el("p.alert", error.message));
}
