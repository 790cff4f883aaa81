// One subject: its data beside its verdict, and the evidence under both.
import { excerpt, gaps, reviewed, side, tag } from "./cells.js";
import { actionChange, causes } from "./changes.js";
import { historyChart, scoreChart } from "./charts.js";
import { discussion } from "./discussion.js";
import { button, el, percent, table, when, words } from "./dom.js";

const place = (one) =>
  [one.page && `page ${one.page}`, one.section && `section ${one.section}`].filter(Boolean).join(", ");

// The data, with each cited passage marked. `reveal` scrolls to a field, or to a passage in it.
function dataOf({ data, feeds, personas, clauses }) {
  const findings = personas.flatMap((persona) => persona.findings).filter((one) => one.passage);
  const passages = [...clauses, ...findings.map((one) => ({ ...one, field: one.fields[0] }))];
  const targets = new Map();
  function marked({ field, value }) {
    // The history counts characters, and JavaScript counts halves of some.
    const characters = Array.from(value);
    const parts = [];
    let done = 0;
    for (const { start, end } of passages
      .filter((one) => one.field === field)
      .sort((a, b) => a.start - b.start)) {
      if (start >= done) {
        parts.push(characters.slice(done, start).join(""), el("mark", characters.slice(start, end).join("")));
        done = end;
      }
      targets.set(`${field} ${start}`, parts.at(-1));
    }
    return [...parts, characters.slice(done).join("")];
  }
  const rows = data.map((one) => {
    const feed = feeds.find((read) => read.fields.includes(one.field));
    const origin =
      feed && ` · ${feed.service}, ${words(feed.freshness)}${feed.at ? `, ${when(feed.at)}` : ""}`;
    targets.set(one.field, el("div.datum", el("div.faint", one.label, origin), el("div.value", marked(one))));
    return targets.get(one.field);
  });
  function reveal(field, start) {
    const target = targets.get(`${field} ${start}`) ?? targets.get(field);
    for (const node of targets.values()) node.classList.toggle("revealed", node === target);
    target.scrollIntoView({ block: "center" });
  }
  function link(field, passage) {
    const label = data.find((one) => one.field === field)?.label;
    const text = [label ?? field, place(passage)].filter(Boolean).join(", ");
    return label
      ? button("button.plain.link", text, () => reveal(field, passage.start))
      : el("span.faint", text);
  }
  return { node: el("div.data", rows), link };
}

function personaRow(persona, link) {
  const step = (one) =>
    el(
      one.error ? "p.gap" : "p.faint",
      el("b", `Step ${one.step}, ${one.tool}`),
      Object.values(one.arguments).map((text) => ` “${text}”`),
      ": ",
      one.error ? `failed: ${one.error}` : one.result,
    );
  const finding = (one) =>
    el(
      "p",
      one.text,
      " ",
      one.fields.map((field) => link(field, one)),
      one.problem && el("span.gap", ` Kept from the judge: ${one.problem}.`),
      one.passage && !one.text.startsWith("“") && el("blockquote", one.passage),
    );
  const score =
    persona.median == null
      ? el("span.tag", words(persona.status))
      : side(persona.median > 50, String(Math.round(persona.median)));
  return el(
    "div.persona",
    el("div", score, " ", el("b", persona.title), persona.reused && el("span.faint", " reused")),
    persona.cause,
    persona.steps.map(step),
    persona.findings.map(finding),
  );
}

function influences({ fit, judge }, subject) {
  const row = (one) =>
    el(
      "tr",
      el("td.short", side(one.log_odds > 0, `${one.log_odds > 0 ? "+" : ""}${one.log_odds.toFixed(2)}`)),
      el("td", one.source, el("div.faint", one.words.join(", "))),
    );
  return [
    el("h3", "The fit"),
    el(
      "p",
      `The judge alone: ${words(judge ?? fit.judge_status)}, ${percent(fit.judge_p_favourable)} favourable. `,
      `With the fit: ${percent(subject.p)}.`,
    ),
    table(["Log-odds", "What moved it"], fit.moved_by.map(row)),
  ];
}

function nearCases(cases) {
  const near = (one) =>
    el(
      "p",
      side(one.favourable, words(one.label)),
      " ",
      one.excerpt,
      el("span.faint", ` ${one.subject_id} · similarity ${one.similarity.toFixed(2)}`),
    );
  return cases?.length > 0 && [el("h3", "Nearest labelled cases"), cases.map(near)];
}

function panel(detail, title) {
  const pair = (one) =>
    el("p", el("b", `${title(one.first)} and ${title(one.second)}`), el("br"), one.meaning);
  const saw = (one) => one.saw && [el("h3", one.title), el("p.faint.value", one.saw)];
  return [
    el("h2", "The panel"),
    el(
      "div.columns",
      el(
        "div",
        scoreChart(detail),
        el("p.faint", "A dot is a median, its bar the spread, and a dotted line a pair."),
      ),
      el("div", detail.pairs.map(pair)),
    ),
    el("details", el("summary", "What each persona saw"), detail.personas.map(saw)),
  ];
}

export function subjectView({ subject, detail, change }) {
  const { node, link } = dataOf(detail);
  const title = (id) => detail.personas.find((persona) => persona.id === id)?.title ?? `The ${id}`;
  const clause = (one) =>
    el(
      "div.persona",
      side(false, String(Math.round(one.score))),
      " ",
      el("b", title(one.persona)),
      " ",
      link(one.field, one),
      el("p", one.text),
    );
  const hasSomethingToSay = (one) =>
    one.cause || one.findings.length + one.steps.length > 0 || (one.median ?? 100) <= 50;
  const speakers = detail.personas
    .filter(hasSomethingToSay)
    .sort((a, b) => (a.median ?? 0) - (b.median ?? 0));
  const trouble = (one) =>
    el("p.gap", `${one.title} (${one.service}): ${words(one.freshness)}, since ${one.cause}.`);
  return [
    el("h2", excerpt(subject.name ?? subject.id, 0, 70), " ", tag(subject)),
    el(
      "p.faint",
      [
        subject.id,
        subject.day,
        subject.verdict &&
          `conviction ${subject.conviction.toFixed(2)} · action: ${words(subject.action ?? "none")}`,
        detail.firstPass && `before it was investigated: ${words(detail.firstPass)}`,
      ]
        .filter(Boolean)
        .join(" · "),
    ),
    el(
      "div.columns",
      node,
      el(
        "div",
        reviewed(subject),
        el("p", subject.why),
        gaps(subject),
        change && [
          el("h3", `It was ${words(change.before)} (action: ${actionChange(change)})`),
          causes(change),
        ],
        speakers.length > 0 && [el("h3", "Findings"), speakers.map((persona) => personaRow(persona, link))],
        detail.clauses.length > 0 && [el("h3", "Flagged clauses"), detail.clauses.map(clause)],
        detail.fit && influences(detail, subject),
        nearCases(detail.nearest?.length ? detail.nearest : detail.fit?.nearest),
        detail.feeds.filter((one) => one.cause).map(trouble),
      ),
    ),
    detail.personas.length > 0 && panel(detail, title),
    detail.discussion && [el("h2", "Discussion"), discussion(detail.discussion)],
    detail.history.length > 1 && [el("h2", "History"), historyChart(detail.history)],
  ];
}
