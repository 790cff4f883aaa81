// What the page says of the scan as a whole: its state, its reviews and its calibration.
import { reliabilityChart, skillChart } from "./charts.js";
import { count, el, percent, table, when, words } from "./dom.js";

const STATUSES = ["decided", "no_decision", "judge_uncertain", "incomplete", "rejected"];

export function heading(scan) {
  const tally = STATUSES.filter((status) => scan[status]).map(
    (status) => `${count(scan[status])} ${words(status)}`,
  );
  const unjudged = scan.subjects - STATUSES.reduce((sum, status) => sum + (scan[status] ?? 0), 0);
  const days = Math.floor((Date.now() - new Date(scan.started_at)) / 864e5);
  const alerts = [
    days >= 2 && `This scan is ${days} days old. If you expected a newer one, a night was missed.`,
    !scan.finished_at &&
      `This scan did not finish: ${count(unjudged)} of ${count(scan.subjects)} subjects are unjudged. ` +
        `${scan.error ?? "It is still running, or was killed."} To resume it, repeat its command with --resume, or press Retry in Prefect.`,
    scan.incomplete && `${count(scan.incomplete)} incomplete: choose that status below to see why.`,
  ];
  const models = [...new Set(Object.values(scan.models ?? {}))].join(", ");
  return [
    el("h1", `Council: ${scan.pack}, ${when(scan.started_at)}`),
    el("p", tally.join(" · ")),
    el(
      "p.faint",
      `Scan ${scan.scan_id} · ${models} · conviction is `,
      scan.calibration ? `fitted (${scan.calibration})` : "the model's own: no outcome has checked it",
    ),
    alerts.filter(Boolean).map((text) => el("p.alert", text)),
  ];
}

export function feedAlert(subjects) {
  const lacking = subjects.filter((subject) => subject.unavailable.length).length;
  return (
    lacking > 0 &&
    el("p.alert", `A feed was unavailable for ${count(lacking)} of ${count(subjects.length)} subjects.`)
  );
}

export function reviewFigures({ actions, sinceFit, toGo, oneSided }, pack) {
  const share = (part, whole) =>
    whole ? `${count(part)} of ${count(whole)} (${percent(part / whole)})` : "none yet";
  const row = (one) =>
    el(
      "tr",
      el("td.short", words(one.action)),
      one.action === "abstained"
        ? [el("td.short", `${count(one.decided)} settled`), el("td.short")]
        : [
            el("td.short", share(one.overruled, one.decided)),
            el("td.short", share(one.sampledOverruled, one.sampled)),
          ],
    );
  const advice = toGo
    ? el("p.faint", `${count(toGo)} more decisions make a new fit worth it.`)
    : oneSided
      ? el("p.faint", "A fit needs a few decisions on each side.")
      : el(
          "p.alert",
          `A new fit is worth making, with ${count(sinceFit)} new decisions: `,
          el("code", `council fit --pack ${pack}`),
        );
  return (
    actions.length > 0 && [
      el("h2", "Reviews"),
      table(["Action", "Overruled", "In the random sample"], actions.map(row)),
      advice,
    ]
  );
}

export function calibrationSection(outcomes) {
  const one = ({ outcome, summary: [summary], reliability, personas }) => [
    el("h3", words(outcome)),
    el(
      "p",
      `${count(summary.subjects)} subjects · ${percent(summary.accuracy)} right · Brier ${summary.brier.toFixed(3)} · ECE ${summary.ece.toFixed(3)}`,
    ),
    el("div.columns", reliabilityChart(reliability), skillChart(personas)),
  ];
  const none = el("p.faint", "No verdict has an outcome yet. The command council outcomes adds them.");
  return [el("h2", "Calibration"), outcomes.length > 0 ? outcomes.map(one) : none];
}
