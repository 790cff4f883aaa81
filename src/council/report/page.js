// Text reaches the page only as text nodes, and Plotly's labels only through `label`.
const content = JSON.parse(document.getElementById("content").textContent);
const main = document.querySelector("main");
const dialog = document.querySelector("dialog");
const ROWS_AT_ONCE = 100;
const [GOOD, BAD, GREY] = ["#0b7261", "#b4412b", "#8b95a1"];

function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat(3).filter((child) => child || child === 0));
  return node;
}
const button = (name, text, onclick) => Object.assign(el(name, text), { onclick });
const table = (header, rows) =>
  el("table", el("thead", el("tr", header.map((text) => el("th", text)))), el("tbody", rows));
const words = (name) => name.replaceAll("_", " ");
const label = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const percent = (share) => (share == null ? "" : `${Math.round(share * 100)}%`);
const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const count = (number) => number.toLocaleString("en");
const answer = (subject) => subject.verdict ?? subject.status;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).text();
}

let plotlyLoaded;
function chart(traces, layout) {
  const node = el("div");
  node.style.height = `${layout.height}px`;
  // The library is large, so it is unpacked only when a chart comes into view.
  const watcher = new IntersectionObserver(async (seen) => {
    if (!seen.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    const packed = document.getElementById("plotly").textContent;
    await (plotlyLoaded ??= unpack(packed).then((code) => document.head.append(el("script", code))));
    const look = { margin: { t: 10, r: 20, b: 45, l: 55 }, showlegend: false, dragmode: false };
    Plotly.newPlot(node, traces, { ...look, ...layout }, { displayModeBar: false, responsive: true });
  });
  watcher.observe(node);
  return node;
}

function tag(subject) {
  const open = ["no_decision", "judge_uncertain"].includes(subject.status) ? ".open" : "";
  const side = subject.favourable ? ".good" : ".bad";
  return el(`span.tag${subject.verdict ? side : open}`, words(answer(subject)));
}

const nameCell = (subject) =>
  el(
    "td",
    button("button.plain", subject.name ?? subject.id, () => openSubject(subject)),
    subject.name && el("div.faint", subject.id),
    subject.day && el("div.faint", subject.day),
  );

const gaps = (subject) =>
  subject.unavailable.length > 0 && el("div.gap", `Unavailable: ${subject.unavailable.join("; ")}.`);

function heading({ scan, subjects }) {
  const statuses = ["decided", "no_decision", "judge_uncertain", "incomplete", "rejected"];
  const tally = statuses.filter((status) => scan[status]).map((s) => `${count(scan[s])} ${words(s)}`);
  const days = Math.floor((Date.now() - new Date(scan.started_at)) / 864e5);
  const lacking = subjects.filter((subject) => subject.unavailable.length).length;
  const alerts = [
    days >= 2 && `This scan is ${days} days old. If you expected a newer one, a night was missed.`,
    !scan.finished_at && `This scan did not finish. ${scan.error ?? ""}`,
    scan.incomplete && `${count(scan.incomplete)} incomplete: choose that status below to see why.`,
    lacking && `A feed was unavailable for ${count(lacking)} of ${count(subjects.length)} subjects.`,
  ];
  const models = [...new Set(Object.values(scan.models ?? {}))].join(", ");
  return [
    el("h1", `Council: ${scan.pack}, ${when(scan.started_at)}`),
    el("p", tally.join(" · ")),
    el("p.faint", `Scan ${scan.scan_id} · ${models} · conviction is `,
      scan.calibration ? `fitted (${scan.calibration})` : "the model's own: no outcome has checked it"),
    alerts.filter(Boolean).map((text) => el("p.alert", text)),
  ];
}

function paged(header, rowOf) {
  const node = table(header, []);
  let items = [];
  const more = button("button", "", () => extend());
  function extend() {
    const body = node.tBodies[0];
    body.append(...items.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map(rowOf));
    more.textContent = `Show more (${count(items.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === items.length;
  }
  function show(shown) {
    items = shown;
    node.tBodies[0].replaceChildren();
    extend();
  }
  return { node, show, parts: [node, el("p", more)] };
}

function changes({ changes, subjects, previous }) {
  if (!previous) return [el("h2", "What changed"), el("p", "This is the first scan with this pack.")];
  const byId = new Map(subjects.map((subject) => [`${subject.snapshot} ${subject.id}`, subject]));
  const move = (one) => `${one.persona} ${one.before ?? "no data"} → ${one.after ?? "no data"}`;
  const list = paged(["Subject", "Change", "Action", "Why"], (change) => {
    const subject = byId.get(`${change.snapshot} ${change.subject_id}`);
    return el("tr", nameCell(subject),
      el("td.short", el("span.tag", words(change.before)), " → ", tag(subject)),
      el("td.short", words(change.action ?? "")),
      el("td", change.why, el("div.faint", change.moved.map(move).join(" · ")), gaps(subject)));
  });
  list.show(changes);
  const added = subjects.filter((subject) => subject.new).length;
  return [
    el("h2", "What changed"),
    el("p", `Since ${when(previous)}: ${count(changes.length)} changed, ${count(added)} new.`),
    changes.length > 0 && list.parts,
  ];
}

function verdicts({ subjects, changes }) {
  const columns = {
    Subject: (subject) => (subject.name ?? subject.id).toLowerCase(),
    Verdict: answer,
    Favourable: (subject) => subject.p,
    Conviction: (subject) => subject.conviction,
    Action: (subject) => subject.action,
  };
  const order = { by: "Favourable", sign: -1 };
  const sorter = (name) => button("button.plain", name, () => {
    const first = ["Favourable", "Conviction"].includes(name) ? -1 : 1;
    Object.assign(order, { by: name, sign: order.by === name ? -order.sign : first });
    refresh();
  });
  const list = paged([...Object.keys(columns).map(sorter), "Why"], (subject) =>
    el("tr", nameCell(subject),
      el("td.short", tag(subject), subject.discussed && el("div.faint", `discussed: ${words(subject.discussed)}`)),
      el("td.short", percent(subject.p)), el("td.short", subject.conviction?.toFixed(2)),
      el("td.short", words(subject.action ?? "")), el("td", subject.why, gaps(subject))));
  const changed = new Set(changes.map((change) => change.subject_id));
  const filters = new Map([
    ["All", () => true],
    ["Changed", (subject) => changed.has(subject.id)],
    ["New", (subject) => subject.new],
    ["A feed unavailable", (subject) => subject.unavailable.length],
    ...[...new Set(subjects.map(answer))].sort().map((name) => [words(name), (s) => answer(s) === name]),
  ]);
  const search = Object.assign(el("input"), { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const select = Object.assign(el("select", [...filters.keys()].map((name) => el("option", name))), { ariaLabel: "Show" });
  const shown = el("span.faint");
  function refresh() {
    const wanted = search.value.toLowerCase();
    const text = (s) => [s.id, s.name, answer(s), s.action, s.why].join(" ").toLowerCase();
    const kept = subjects.filter(filters.get(select.value)).filter((s) => text(s).includes(wanted));
    kept.sort((one, other) => {
      const [a, b] = [one, other].map(columns[order.by]);
      return (a == null) - (b == null) || order.sign * ((a > b) - (a < b));
    });
    for (const cell of list.node.tHead.rows[0].cells) {
      const direction = order.sign > 0 ? "ascending" : "descending";
      cell.ariaSort = cell.textContent === order.by ? direction : null;
    }
    shown.textContent = `${count(kept.length)} of ${count(subjects.length)}`;
    list.show(kept);
  }
  search.oninput = select.onchange = refresh;
  refresh();
  return [el("h2", "Verdicts"), el("div", search, select, shown), list.parts];
}

function scoreChart({ personas, pairs }) {
  const order = [...new Set([...pairs.flatMap((pair) => [pair.first, pair.second]), ...personas.map((p) => p.id)])];
  const rows = order.map((id) => personas.find((persona) => persona.id === id)).filter(Boolean);
  const scored = rows.filter((persona) => persona.median != null);
  const joined = (lines) => ({
    mode: "lines",
    hoverinfo: "skip",
    x: lines.flatMap((ends) => [...ends.map(([score]) => score), null]),
    y: lines.flatMap((ends) => [...ends.map(([, persona]) => rows.indexOf(persona)), null]),
  });
  const spreads = scored.map((p) => [[Math.min(...p.scores), p], [Math.max(...p.scores), p]]);
  const links = pairs.map((pair) => scored.filter((p) => [pair.first, pair.second].includes(p.id)).map((p) => [p.median, p]));
  const ticks = rows.map((p) => label(p.title) + (p.median == null ? ` (${words(p.status)})` : ""));
  return chart(
    [
      { ...joined(links), line: { color: GREY, dash: "dot", width: 1.5 } },
      { ...joined(spreads), line: { color: "#c3cad3", width: 9 } },
      {
        mode: "markers",
        x: scored.map((p) => p.median),
        y: scored.map((p) => rows.indexOf(p)),
        text: scored.map((p) => `${label(p.title)}: ${p.median}, spread ${p.spread}`),
        hoverinfo: "text",
        marker: { size: 13, color: scored.map((p) => (p.median > 50 ? GOOD : BAD)) },
      },
    ],
    {
      height: 70 + 28 * rows.length,
      xaxis: { range: [-3, 103], dtick: 25, zeroline: false, title: { text: "0 is worst for it, 100 best" } },
      yaxis: { range: [rows.length - 0.5, -0.5], tickvals: rows.map((_, at) => at), ticktext: ticks, automargin: true, zeroline: false },
      shapes: [{ type: "line", x0: 50, x1: 50, y0: 0, y1: 1, yref: "paper", line: { color: GREY, width: 1 } }],
    },
  );
}

function historyChart(history) {
  const past = history.toReversed();
  return chart(
    [{
      mode: past.length > 8 ? "lines+markers" : "lines+markers+text",
      x: past.map((one) => new Date(one.at)),
      y: past.map((one) => one.p),
      text: past.map((one) => label(words(one.answer))),
      textposition: "top center",
      cliponaxis: false,
      line: { color: "#1c56b0" },
    }],
    { height: 220, yaxis: { range: [0, 1.15], tickformat: ".0%", title: { text: "Favourable" } } },
  );
}

function personaRow(persona) {
  const finding = (one) => el("p", one.text,
    el("span.faint", ` [${[...one.fields, one.page && `page ${one.page}`, one.section && `section ${one.section}`].filter(Boolean).join(", ")}]`),
    one.problem && el("span.gap", ` Kept from the judge: ${one.problem}.`),
    one.passage && !one.text.startsWith("“") && el("blockquote", one.passage));
  const score = persona.median == null ? words(persona.status) : Math.round(persona.median);
  return el("tr",
    el("td", el("b", persona.title), el("div.faint", score, persona.reused && ", reused")),
    el("td", persona.cause, persona.findings.map(finding)),
    el("td.faint.saw", persona.saw));
}

function discussion(held) {
  const ayes = held.votes.filter((vote) => vote.vote === "yes").length;
  const result = held.answer ? `Recommendation: ${held.answer}` : words(held.status);
  const votes = held.votes.length > 0 && ` ${ayes} of ${held.votes.length} voted for it${held.narrow ? ", a narrow result" : ""}.`;
  const section = (title, items) => items.length > 0 && [el("h3", title), el("ul", items)];
  const said = (who, ...text) => el("li", el("b", who), ": ", text);
  return [
    el("p", el(`span.tag${held.recommendation ? "" : ".open"}`, result), votes, held.error && ` ${held.error}`),
    el("p", held.recommendation ?? (held.rejected_proposal && `Not adopted: ${held.rejected_proposal}`)),
    el(held.thin_sources ? "p.gap" : "p.faint", `${percent(held.source_density ?? 0)} of the claims rest on the evidence that they cite. `, held.cut_short),
    section("Positions", held.positions.map((one) => said(one.position, one.argument, el("div.faint", `To win: ${one.wins_if}`)))),
    section("Dissent", held.dissent.map((one) => said(one.seat, one.text))),
    el("details", el("summary", "Transcript"), held.transcript.map((line) => line.kind === "phase"
      ? el("h3", line.text)
      : el("p", el("b", line.speaker), line.answer && ` (${line.answer})`, ": ", line.text))),
  ];
}

function fitted({ fit, judge }, subject) {
  const side = (good, text) => el(`span.tag${good ? ".good" : ".bad"}`, text);
  const influence = (one) => el("tr",
    el("td.short", side(one.log_odds > 0, `${one.log_odds > 0 ? "+" : ""}${one.log_odds.toFixed(2)}`)),
    el("td", one.source, el("div.faint", one.words.join(", "))));
  const near = (one) => el("tr",
    el("td.short", side(one.favourable, one.label)),
    el("td", one.excerpt, el("div.faint", `${one.subject_id} · similarity ${one.similarity.toFixed(2)}`)));
  return [
    el("p", `The judge alone: ${words(judge ?? fit.judge_status)}, ${percent(fit.judge_p_favourable)} favourable. `,
      `With the fit: ${percent(subject.p)}.`),
    el("div.plots",
      el("div", table(["Log-odds", "What moved it"], fit.moved_by.map(influence))),
      el("div", table(["Label", "Nearest labelled cases"], fit.nearest.map(near)))),
  ];
}

async function openSubject(subject) {
  const at = content.subjects.indexOf(subject);
  const chunk = await unpack(content.details[Math.floor(at / content.chunk)]);
  const detail = JSON.parse(chunk)[at % content.chunk];
  const title = (id) => detail.personas.find((persona) => persona.id === id)?.title ?? id;
  const pair = (one) => el("p", el("b", `${title(one.first)} and ${title(one.second)}`), el("br"), one.meaning);
  const source = (one) => el("tr", el("td", `${one.feed} (${one.service})`), el("td.short", words(one.freshness)),
    el("td.short", one.at && when(one.at)), el("td.faint", one.cause ?? one.fields.map(words).join(", ")));
  const parts = [
    button("button", "Close", () => dialog.close()),
    el("h2", subject.name ?? subject.id, " ", tag(subject)),
    subject.verdict && el("p.faint", `Conviction ${subject.conviction.toFixed(2)} · action: ${words(subject.action ?? "none")}`),
    el("p", subject.why),
    gaps(subject),
    detail.fit && fitted(detail, subject),
    detail.personas.length > 0 && [
      el("div.plots",
        el("div", scoreChart(detail), el("p.faint", "A dot is a median, its bar the spread, and a dotted line a pair.")),
        el("div", detail.pairs.map(pair))),
      table(["Persona", "Findings", "What it saw"], detail.personas.map(personaRow)),
    ],
    detail.discussion && [el("h2", "Discussion"), discussion(detail.discussion)],
    detail.history.length > 1 && [el("h2", "History"), historyChart(detail.history)],
    detail.feeds.length > 0 && [el("h2", "Sources"), table(["Feed", "State", "Fetched", "Fields"], detail.feeds.map(source))],
  ];
  dialog.replaceChildren(...el("div", parts).childNodes);
  dialog.showModal();
  dialog.scrollTop = 0;
}

function calibration(tables) {
  const [summary] = tables.summary;
  const share = { range: [0, 1.02], tickformat: ".0%" };
  const reliability = chart(
    [
      { mode: "lines", x: [0, 1], y: [0, 1], line: { color: GREY, dash: "dot" }, hoverinfo: "skip" },
      {
        mode: "lines+markers",
        x: tables.reliability.map((bin) => bin.conviction),
        y: tables.reliability.map((bin) => bin.share_right),
        text: tables.reliability.map((bin) => `${bin.subjects} subjects`),
        line: { color: "#1c56b0" },
        name: "",
      },
    ],
    { height: 300, xaxis: { ...share, title: { text: "The judge's conviction" } }, yaxis: { ...share, title: { text: "Right" } } },
  );
  const skill = chart(
    [{
      type: "bar",
      orientation: "h",
      base: 0.5,
      x: tables.personas.map((one) => (one.auroc ?? 0.5) - 0.5),
      y: tables.personas.map((one) => label(words(one.persona_id))),
      marker: { color: tables.personas.map((one) => (one.auroc > 0.5 ? GOOD : BAD)) },
    }],
    { height: 300, xaxis: { range: [0, 1], title: { text: "AUROC (0.5 is chance)" } }, yaxis: { automargin: true } },
  );
  return [
    el("h3", words(tables.outcome)),
    el("p", `${count(summary.subjects)} subjects · ${percent(summary.accuracy)} right · Brier ${summary.brier.toFixed(3)} · ECE ${summary.ece.toFixed(3)}`),
    el("div.plots", reliability, skill),
  ];
}

main.append(el("div",
  content.scan ? [
    heading(content),
    changes(content),
    verdicts(content),
    el("h2", "Calibration"),
    content.calibration.length > 0
      ? content.calibration.map((tables) => el("div", calibration(tables)))
      : el("p.faint", "No verdict has an outcome yet. The command council outcomes adds them."),
  ] : el("h1", "Council"),
  content.discussions.length > 0 && el("h2", "Latest discussions"),
  content.discussions.map((held) => el("details", el("summary", held.question), discussion(held))),
));
