// What a moderated discussion came to.
import { el, percent, words } from "./dom.js";

export function discussion(held) {
  const ayes = held.votes.filter((vote) => vote.vote === "yes").length;
  const result = held.answer ? `Recommendation: ${held.answer}` : words(held.status);
  const votes =
    held.votes.length > 0 &&
    ` ${ayes} of ${held.votes.length} voted for it${held.narrow ? ", a narrow result" : ""}.`;
  const section = (title, items) => items.length > 0 && [el("h3", title), el("ul", items)];
  const said = (who, ...text) => el("li", el("b", who), ": ", text);
  return [
    el(
      "p",
      el(`span.tag${held.recommendation ? "" : ".open"}`, result),
      votes,
      held.error && ` ${held.error}`,
    ),
    el("p", held.recommendation ?? (held.rejected_proposal && `Not adopted: ${held.rejected_proposal}`)),
    el(
      held.thin_sources ? "p.gap" : "p.faint",
      `${percent(held.source_density ?? 0)} of the claims rest on the evidence that they cite. `,
      held.cut_short,
    ),
    section(
      "Positions",
      held.positions.map((one) =>
        said(one.position, one.argument, el("div.faint", `To win: ${one.wins_if}`)),
      ),
    ),
    section(
      "Dissent",
      held.dissent.map((one) => said(one.seat, one.text)),
    ),
    el(
      "details",
      el("summary", "Transcript"),
      held.transcript.map((line) =>
        line.kind === "phase"
          ? el("h3", line.text)
          : el("p", el("b", line.speaker), line.answer && ` (${line.answer})`, ": ", line.text),
      ),
    ),
  ];
}
