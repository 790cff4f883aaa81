// Deciding: the queue, the bar of choices, the keys, and undo.
import { address, go, toSubject } from "./address.js";
import { nameCell, reviewed, tag } from "./cells.js";
import { button, count, el, fill, paged, words } from "./dom.js";
import { keyOf, source } from "./source.js";
import { reviewFigures } from "./summary.js";

const CAUSES = {
  abstained: "the council abstained",
  action: "its action needs a person",
  sample: "random sample",
};
const CHOICE_KEYS = "1234567890abcde";
const QUEUE_SHOWN = 10;

export class Desk {
  // `redraw` shows the open subject anew, and `noted` learns of each stored review.
  constructor(head, { redraw, noted }) {
    Object.assign(this, { head, redraw, noted, node: el("section"), undoable: [], open: null, busy: false });
    this.note = Object.assign(el("input.note"), {
      placeholder: "Note (/)",
      ariaLabel: "Note",
      maxLength: 5000,
    });
    this.status = Object.assign(el("div.faint"), { role: "status" });
    this.reviewer = Object.assign(el("input"), { ariaLabel: "Reviewer", maxLength: 100, size: 12 });
    this.reviewer.value = localStorage.getItem("reviewer") ?? head.reviewer;
    this.reviewer.oninput = () => localStorage.setItem("reviewer", this.reviewer.value);
    addEventListener("keydown", (event) => this.press(event));
    this.drawQueue();
  }

  get undecided() {
    return this.head.queue.filter((subject) => !subject.review?.verdict);
  }

  get waiting() {
    return this.head.waiting - this.head.queue.length + this.undecided.length;
  }

  nextAfter(subject) {
    const { queue } = this.head;
    const at = queue.findIndex((one) => keyOf(one) === keyOf(subject));
    return [...queue.slice(at + 1), ...queue.slice(0, Math.max(at, 0))].find((one) => !one.review?.verdict);
  }

  drawQueue() {
    const list = paged(["Subject", "Verdict", "Why it is here"], (subject) =>
      el(
        "tr",
        nameCell(subject, { queue: true }),
        el("td.short", tag(subject)),
        el("td", CAUSES[subject.cause], reviewed(subject)),
      ),
    );
    list.show(this.undecided.slice(0, QUEUE_SHOWN));
    fill(
      this.node,
      el("h2", `To review: ${count(this.waiting)}`),
      el(
        "div",
        this.waiting > 0 &&
          button("button.primary", "Start reviewing", () => go(toSubject(this.undecided[0], true))),
        this.undoable.length > 0 && button("button", "Undo (u)", () => this.undo()),
        el("label.faint", "as ", this.reviewer),
      ),
      this.waiting > 0
        ? list.node
        : el("p", "Nothing waits. Any subject below can still be opened and decided."),
      reviewFigures(this.head.reviews, this.head.packArgument),
    );
  }

  bar(subject) {
    if (!this.open || keyOf(this.open) !== keyOf(subject)) this.note.value = subject.review?.note ?? "";
    this.open = subject;
    const next = address().has("queue") && this.nextAfter(subject);
    if (next) source.prefetch(next);
    const choice = (one, at) =>
      Object.assign(
        button(
          `button.${one.favourable ? "good" : "bad"}`,
          [el("kbd", CHOICE_KEYS[at]), ` ${words(one.verdict)}`],
          () => this.decide(one.verdict),
        ),
        { title: one.meaning, ariaPressed: String(subject.review?.verdict === one.verdict) },
      );
    const cause = this.head.queue.find((one) => keyOf(one) === keyOf(subject))?.cause;
    return el(
      "div.bar",
      el("div", this.head.choices.map(choice), this.note),
      el(
        "div",
        button("button", "Previous (p)", () => this.step(-1)),
        button("button", "Next (n)", () => this.step(1)),
        Object.assign(
          button("button", "Undo (u)", () => this.undo()),
          { disabled: this.undoable.length === 0 },
        ),
        el("span.faint", `${count(this.waiting)} to review${cause ? ` · ${CAUSES[cause]}` : ""}`),
      ),
      this.status,
    );
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (event.target.matches("input, select")) {
      if (event.key === "Enter" && event.target === this.note) this.note.blur();
      return;
    }
    const onSubject = {
      ...Object.fromEntries(
        this.head.choices.map((one, at) => [CHOICE_KEYS[at], () => this.decide(one.verdict)]),
      ),
      n: () => this.step(1),
      ArrowRight: () => this.step(1),
      p: () => this.step(-1),
      ArrowLeft: () => this.step(-1),
      "/": () => this.note.focus(),
    };
    const act = { u: () => this.undo(), ...(this.isShown && onSubject) }[event.key];
    if (act) {
      event.preventDefault();
      act();
    }
  }

  // While the next subject loads, a key must not decide the one before, or one that nobody has seen.
  get isShown() {
    const own = address();
    return (
      Boolean(this.open) &&
      own.get("subject") === this.open.id &&
      Number(own.get("snapshot") ?? 1) === this.open.snapshot
    );
  }

  step(by) {
    const at = this.head.queue.findIndex((one) => keyOf(one) === keyOf(this.open));
    const next = at < 0 ? this.undecided[0] : this.head.queue[at + by];
    if (next) go(toSubject(next, true));
  }

  async decide(verdict) {
    const subject = this.open;
    const before = subject.review;
    if (!this.isShown || !(await this.store(subject, verdict, this.note.value))) return;
    this.undoable.push({ subject, before });
    if (!address().has("queue")) return this.redraw();
    if (this.undecided.length === 0 && this.waiting > 0) this.head = await source.head();
    const next = this.nextAfter(subject);
    go(toSubject(next, Boolean(next)));
    this.drawQueue();
  }

  async undo() {
    const last = this.undoable.at(-1);
    if (!last || !(await this.store(last.subject, last.before?.verdict ?? null, last.before?.note ?? "")))
      return;
    this.undoable.pop();
    go(
      toSubject(
        last.subject,
        this.head.queue.some((one) => keyOf(one) === keyOf(last.subject)),
      ),
    );
    this.drawQueue();
  }

  async store(subject, verdict, note) {
    if (this.busy) return false;
    this.busy = true;
    const { id, snapshot } = subject;
    const reviewer = this.reviewer.value.trim() || this.head.reviewer;
    try {
      const { review, reviews } = await source.decide({
        id,
        snapshot,
        verdict,
        note,
        reviewer,
        seen: subject.review?.review_id ?? null,
      });
      this.head.reviews = reviews;
      const earlier = this.undoable.map((one) => one.subject);
      for (const one of [subject, ...this.head.queue, ...earlier])
        if (keyOf(one) === keyOf(subject)) one.review = review;
      fill(this.status, `${id}: ${verdict ? `stored as ${words(verdict)}` : "undone"}.`);
      this.noted(subject);
      this.drawQueue();
      return true;
    } catch (error) {
      fill(this.status, el("p.alert", error.message));
      if (error.status === 409)
        this.undoable = this.undoable.filter((one) => keyOf(one.subject) !== keyOf(subject));
      go(toSubject(subject, address().has("queue")), true);
      return false;
    } finally {
      this.busy = false;
    }
  }
}
