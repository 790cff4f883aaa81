// What is shown stands in the address, so that Back, a reload and a link all work.
export const address = () => new URLSearchParams(location.hash.slice(1));

export function addressWith(changes) {
  const own = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value) own.set(name, value);
    else own.delete(name);
  }
  return `#${own}`;
}

export const toSubject = (subject, queue) => ({
  subject: subject?.id,
  snapshot: subject?.snapshot > 1 && subject.snapshot,
  queue: queue && 1,
});

// With `replace`, as for each letter of a search, Back does not stop at it.
export function go(changes, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", addressWith(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}
