// What changed since the scan before, and why.
import { gaps, nameCell, tag } from "./cells.js";
import { count, el, paged, when, words } from "./dom.js";
import { keyOf } from "./source.js";

const DEPARTURES_SHOWN = 50;

export function causes(change, most = Number.POSITIVE_INFINITY) {
  const move = (one) => `${one.persona} ${one.before ?? "no data"} → ${one.after ?? "no data"}`;
  const input = (one) =>
    el(
      "li",
      el("b", one.label),
      `: ${one.before} → ${one.after}`,
      one.read_by.length > 0 && el("span.faint", ` (${one.read_by.join(", ")})`),
    );
  const rest = change.inputs.length - most;
  return [
    el("div", change.moved.map(move).join(" · ")),
    el(
      "ul.inputs",
      change.inputs.slice(0, most).map(input),
      rest > 0 && el("li.faint", `and ${rest} more`),
      change.inputs.length === 0 &&
        el("li.faint", "No input changed, so the model, the pack or the fit did."),
    ),
  ];
}

export function actionChange({ action_before: before, action }) {
  return [...new Set([before, action])].map((one) => words(one ?? "none")).join(" → ");
}

export function changesSection({ changes, subjects, previous, departures, otherPacks }, scan) {
  const others =
    otherPacks.length > 0 &&
    ` Earlier scans judged these subjects with ${otherPacks.join(", ")}. Verdicts are compared only under one pack's name.`;
  if (!previous)
    return [el("h2", "What changed"), el("p", `This is the first scan with the ${scan.pack} pack.`, others)];
  const byKey = new Map(subjects.map((subject) => [keyOf(subject), subject]));
  const list = paged(["Subject", "Change", "Action", "Why"], (change) => {
    const subject = byKey.get(keyOf(change));
    return el(
      "tr",
      nameCell(subject),
      el(
        "td.short",
        change.before !== change.after && [el("span.tag", words(change.before)), " → "],
        tag(subject),
      ),
      el("td.short", actionChange(change)),
      el("td", causes(change, 3), el("div.faint", change.why), gaps(subject)),
    );
  });
  list.show(changes);
  const added = subjects.filter((subject) => subject.new).length;
  const unnamed = departures.length - DEPARTURES_SHOWN;
  return [
    el("h2", "What changed"),
    el(
      "p",
      `Since ${when(previous)}: ${count(changes.length)} changed, ${count(added)} new, ${count(departures.length)} gone.`,
    ),
    departures.length > 0 &&
      el(
        "p",
        `No longer in ${scan.source}: ${departures.slice(0, DEPARTURES_SHOWN).join(", ")}`,
        unnamed > 0 && ` and ${count(unnamed)} more`,
        ".",
      ),
    changes.length > 0 && list.parts,
  ];
}
