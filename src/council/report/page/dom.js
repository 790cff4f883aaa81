// Building blocks. Text reaches the page only as text nodes.
const ROWS_AT_ONCE = 100;

export function el(name, ...children) {
  const [tagName, ...classes] = name.split(".");
  const node = document.createElement(tagName);
  node.classList.add(...classes);
  node.append(...children.flat(Number.POSITIVE_INFINITY).filter((child) => child || child === 0));
  return node;
}

export const fill = (node, ...children) => node.replaceChildren(...el("div", children).childNodes);
export const button = (name, text, onclick) => Object.assign(el(name, text), { onclick });
export const words = (name) => name.replaceAll("_", " ");
export const percent = (share) => (share == null ? "" : `${Math.round(share * 100)}%`);
export const count = (number) => number.toLocaleString("en");
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const table = (header, rows) =>
  el(
    "table",
    el(
      "thead",
      el(
        "tr",
        header.map((text) => el("th", text)),
      ),
    ),
    el("tbody", rows),
  );

// A table that shows its items a hundred at a time.
export function paged(header, rowOf) {
  const node = table(header, []);
  let items = [];
  const more = button("button", "", () => extend());
  function extend() {
    const body = node.tBodies[0];
    body.append(...items.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map((item) => rowOf(item)));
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
