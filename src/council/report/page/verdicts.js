// The table of all subjects, with its search, filter and order.
import { address, go } from "./address.js";
import { abstained, answer, gaps, nameCell, reviewed, tag } from "./cells.js";
import { button, count, el, paged, percent, words } from "./dom.js";
import { keyOf } from "./source.js";

const COLUMNS = {
  Subject: (subject) => (subject.name ?? subject.id).toLowerCase(),
  Verdict: answer,
  Favourable: (subject) => subject.p,
  Conviction: (subject) => subject.conviction,
  Action: (subject) => subject.action,
};

function filtersOf(subjects, changes) {
  const changed = new Set(changes.map(keyOf));
  const named = (of, prefix) =>
    [...new Set(subjects.map(of))]
      .filter(Boolean)
      .sort()
      .map((name) => [prefix + words(name), (subject) => of(subject) === name]);
  return new Map([
    ["All", () => true],
    ["Abstained", abstained],
    ["Changed", (subject) => changed.has(keyOf(subject))],
    ["New", (subject) => subject.new],
    ["Reviewed", (subject) => subject.review?.verdict],
    ["A feed unavailable", (subject) => subject.unavailable.length],
    ...named(answer, ""),
    ...named((subject) => subject.action, "Action: "),
  ]);
}

// All that its row shows, in the words that it shows, and the rest of its text.
function searchable({ review, ...subject }) {
  const names = [answer(subject), subject.action, subject.discussed, review?.verdict]
    .filter(Boolean)
    .map(words);
  const texts = [
    subject.id,
    subject.day,
    subject.name,
    subject.texts,
    subject.why,
    review?.reviewer,
    review?.note,
  ];
  return [...names, ...texts, ...subject.unavailable].join("\n").toLowerCase();
}

export function verdictsSection({ subjects, changes }) {
  const filters = filtersOf(subjects, changes);
  const state = () => {
    const own = address();
    const [by, direction] = (own.get("sort") ?? "").split(" ");
    const order = Object.hasOwn(COLUMNS, by)
      ? { by, direction }
      : { by: "Favourable", direction: "descending" };
    return {
      ...order,
      show: filters.has(own.get("show")) ? own.get("show") : "All",
      search: own.get("search") ?? "",
    };
  };
  const sorter = (name) =>
    button("button.plain", name, () => {
      const rises =
        state().by === name
          ? state().direction === "descending"
          : !["Favourable", "Conviction"].includes(name);
      go({ sort: `${name} ${rises ? "ascending" : "descending"}` });
    });
  const wanted = () => state().search.trim().toLowerCase();
  const list = paged([...Object.keys(COLUMNS).map(sorter), "Why"], (subject) =>
    el(
      "tr",
      nameCell(subject, { wanted: wanted() }),
      el(
        "td.short",
        tag(subject),
        subject.discussed && el("div.faint", `discussed: ${words(subject.discussed)}`),
      ),
      el("td.short", percent(subject.p)),
      el("td.short", subject.conviction?.toFixed(2)),
      el("td.short", words(subject.action ?? "")),
      el("td", reviewed(subject), subject.why, gaps(subject)),
    ),
  );
  const search = Object.assign(el("input"), { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const select = Object.assign(
    el(
      "select",
      [...filters.keys()].map((name) => el("option", name)),
    ),
    { ariaLabel: "Show" },
  );
  const shown = el("span.faint");
  let drawn;
  function refresh(force) {
    const now = state();
    if (drawn === JSON.stringify(now) && force !== true) return;
    drawn = JSON.stringify(now);
    [search.value, select.value] = [now.search, now.show];
    const text = wanted();
    const kept = subjects
      .filter(filters.get(now.show))
      .filter((one) => !text || searchable(one).includes(text));
    const sign = now.direction === "ascending" ? 1 : -1;
    kept.sort((one, other) => {
      const [a, b] = [COLUMNS[now.by](one), COLUMNS[now.by](other)];
      return (a == null) - (b == null) || sign * ((a > b) - (a < b));
    });
    for (const cell of list.node.tHead.rows[0].cells)
      cell.ariaSort = cell.textContent === now.by ? now.direction : null;
    shown.textContent = `${count(kept.length)} of ${count(subjects.length)}`;
    list.show(kept);
  }
  search.oninput = () => go({ search: search.value }, Boolean(state().search));
  select.onchange = () => go({ show: select.value });
  addEventListener("hashchange", refresh);
  refresh();
  return { refresh, parts: [el("h2", "Verdicts"), el("div", search, select, shown), list.parts] };
}
