// Plotly reads markup in its labels, so text reaches it only through `inert`.
import { el, words } from "./dom.js";
import { source } from "./source.js";

const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const sideColour = (good) => colour(good ? "good" : "bad");
let plotlyLoaded;

function chart(traces, { xaxis, yaxis, ...layout }) {
  const node = el("div");
  node.style.height = `${layout.height}px`;
  // The library is large, so it is loaded only when a chart comes into view.
  const watcher = new IntersectionObserver(async (seen) => {
    if (!seen.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    plotlyLoaded ??= source.plotly().then((code) => document.head.append(el("script", code)));
    await plotlyLoaded;
    const grid = { gridcolor: colour("line"), zeroline: false };
    const look = {
      margin: { t: 10, r: 20, b: 45, l: 55 },
      showlegend: false,
      dragmode: false,
      paper_bgcolor: colour("paper"),
      plot_bgcolor: colour("paper"),
      font: { color: colour("ink") },
      xaxis: { ...grid, ...xaxis },
      yaxis: { ...grid, ...yaxis },
    };
    if (node.isConnected)
      Plotly.newPlot(node, traces, { ...look, ...layout }, { displayModeBar: false, responsive: true });
  });
  watcher.observe(node);
  return node;
}

export function scoreChart({ personas, pairs }) {
  const order = [
    ...new Set([...pairs.flatMap((pair) => [pair.first, pair.second]), ...personas.map((p) => p.id)]),
  ];
  const rows = order.map((id) => personas.find((persona) => persona.id === id)).filter(Boolean);
  const scored = rows.filter((persona) => persona.median != null);
  const joined = (lines) => ({
    mode: "lines",
    hoverinfo: "skip",
    x: lines.flatMap((ends) => [...ends.map(([score]) => score), null]),
    y: lines.flatMap((ends) => [...ends.map(([, persona]) => rows.indexOf(persona)), null]),
  });
  const spreads = scored.map((p) => [
    [Math.min(...p.scores), p],
    [Math.max(...p.scores), p],
  ]);
  const links = pairs.map((pair) =>
    scored.filter((p) => [pair.first, pair.second].includes(p.id)).map((p) => [p.median, p]),
  );
  const ticks = rows.map((p) => inert(p.title) + (p.median == null ? ` (${words(p.status)})` : ""));
  return chart(
    [
      { ...joined(links), line: { color: colour("faint"), dash: "dot", width: 1.5 } },
      { ...joined(spreads), line: { color: colour("edge"), width: 9 } },
      {
        mode: "markers",
        x: scored.map((p) => p.median),
        y: scored.map((p) => rows.indexOf(p)),
        text: scored.map((p) => `${inert(p.title)}: ${p.median}, spread ${p.spread}`),
        hoverinfo: "text",
        marker: { size: 13, color: scored.map((p) => sideColour(p.median > 50)) },
      },
    ],
    {
      height: 70 + 28 * rows.length,
      xaxis: { range: [-5, 105], dtick: 25, title: { text: "0 is worst, 100 best" } },
      yaxis: {
        range: [rows.length - 0.5, -0.5],
        tickvals: rows.map((_, at) => at),
        ticktext: ticks,
        automargin: true,
      },
      shapes: [
        {
          type: "line",
          x0: 50,
          x1: 50,
          y0: 0,
          y1: 1,
          yref: "paper",
          line: { color: colour("faint"), width: 1 },
        },
      ],
    },
  );
}

export function historyChart(verdicts) {
  const past = verdicts.toReversed();
  return chart(
    [
      {
        mode: past.length > 8 ? "lines+markers" : "lines+markers+text",
        x: past.map((one) => new Date(one.at)),
        y: past.map((one) => one.p),
        text: past.map((one) => inert(words(one.answer))),
        textposition: "top center",
        cliponaxis: false,
        line: { color: colour("link") },
      },
    ],
    { height: 220, yaxis: { range: [0, 1.15], tickformat: ".0%", title: { text: "Favourable" } } },
  );
}

export function reliabilityChart(bins) {
  const share = { range: [0, 1.02], tickformat: ".0%" };
  return chart(
    [
      {
        mode: "lines",
        x: [0, 1],
        y: [0, 1],
        line: { color: colour("faint"), dash: "dot" },
        hoverinfo: "skip",
      },
      {
        mode: "lines+markers",
        x: bins.map((bin) => bin.conviction),
        y: bins.map((bin) => bin.share_right),
        text: bins.map((bin) => `${bin.subjects} subjects`),
        line: { color: colour("link") },
        name: "",
      },
    ],
    {
      height: 300,
      xaxis: { ...share, title: { text: "The judge's conviction" } },
      yaxis: { ...share, title: { text: "Right" } },
    },
  );
}

export function skillChart(personas) {
  return chart(
    [
      {
        type: "bar",
        orientation: "h",
        base: 0.5,
        x: personas.map((one) => (one.auroc ?? 0.5) - 0.5),
        y: personas.map((one) => inert(words(one.persona_id))),
        marker: { color: personas.map((one) => sideColour(one.auroc > 0.5)) },
      },
    ],
    {
      height: 300,
      xaxis: { range: [0, 1], title: { text: "AUROC (0.5 is chance)" } },
      yaxis: { automargin: true },
    },
  );
}
