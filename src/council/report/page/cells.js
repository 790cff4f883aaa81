// How a subject and its verdict read in any table.
import { addressWith, toSubject } from "./address.js";
import { el, when, words } from "./dom.js";

const EXCERPT = 280;

export const answer = (subject) => subject.verdict ?? subject.status;
export const abstained = (subject) => ["no_decision", "judge_uncertain"].includes(subject.status);
export const side = (good, text) => el(`span.tag${good ? ".good" : ".bad"}`, text);

export const tag = (subject) =>
  subject.verdict
    ? side(subject.favourable, words(subject.verdict))
    : el(`span.tag${abstained(subject) ? ".open" : ""}`, words(subject.status));

export const reviewed = ({ review }) =>
  review?.verdict &&
  el(
    "div.review",
    side(review.favourable, words(review.verdict)),
    ` by ${review.reviewer}`,
    el("span.faint", `, ${when(review.decided_at)}`),
    review.note && el("div.faint", review.note),
  );

export const gaps = (subject) =>
  subject.unavailable.length > 0 && el("div.gap", `Unavailable: ${subject.unavailable.join("; ")}.`);

export function excerpt(text, from = 0, length = EXCERPT) {
  const part = text.slice(from, from + length);
  const ended = from + length < text.length ? `${part.replace(/\s\S{0,15}$/, "")} …` : part;
  return from ? `… ${ended}` : ended;
}

// A match for `wanted` that the name does not show is quoted under it.
export function nameCell(subject, { queue, wanted } = {}) {
  const name = excerpt(subject.name ?? subject.id);
  const whole =
    wanted && !name.toLowerCase().includes(wanted) ? `${subject.name ?? ""}\n${subject.texts}` : "";
  const at = whole ? whole.toLowerCase().indexOf(wanted) : -1;
  return el(
    "td.name",
    Object.assign(el("a", name), { href: addressWith(toSubject(subject, queue)) }),
    at >= 0 && el("blockquote", excerpt(whole, Math.max(0, at - 60), 160 + wanted.length)),
    el("div.faint", [subject.name && subject.id, subject.day].filter(Boolean).join(" · ")),
  );
}
