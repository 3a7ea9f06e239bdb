// The grid of traces. It adds rows to the page as they are scrolled to, and sorts all that it has loaded. While there
// are more, the server sorts by time and by scores.
const ROWS_AT_ONCE = 1_000;
const PAGE_TRACES = 2_000;
const NAME_LENGTH = 28;
const ID_LENGTH = 96;
const SORTED_BY_SERVER = /^(time|composite|satisfaction|(feedback|metric):.*)$/s;

const table = document.querySelector("#grid");
const banner = document.querySelector("#more");
const { tenant } = document.body.dataset;
const url = new URL(location);
if (tenant) url.searchParams.set("tenant", tenant);
// A cursor holds only for the order in which the page was loaded.
const loadedBy = url.search;
// Which traces a first page holds depends on its order. The address of a sort by a name loads the newest.
const firstSort = url.searchParams.get("sort") ?? "time";
const holdsNewest = firstSort === "time" ? url.searchParams.get("order") !== "asc" : !SORTED_BY_SERVER.test(firstSort);
const rows = [];
const feedbacks = new Map();
let cursor = null;
let columnsLeftOut = false;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const own = (byName, name) => (Object.hasOwn(byName, name) ? byName[name] : undefined);

// A value too small for two decimals gets two significant digits, as in decimals.py.
function figure(value) {
  const isSmall = Math.abs(value) >= 1e-10 && Math.abs(value) < 0.01;
  return isSmall ? value.toLocaleString("en", { maximumSignificantDigits: 2 }) : value.toFixed(2).replace("-0.00", "0.00");
}

function pill(value, grade) {
  if (value == null && (!grade || grade === "unknown")) return element("span", "muted", "–");
  const words = value == null ? grade.replace("none", "waiting") : figure(value);
  return Object.assign(element("span", `pill ${grade}`, words), { title: grade });
}

// A result without a score is shown beside any score that others gave under its name.
function feedbackCell(row, name) {
  const [value, grade] = own(row.cells, name) ?? [];
  const status = own(row.unscored, name);
  if (!status) return pill(value, grade);
  return value == null ? pill(null, status) : element("span", "", pill(value, grade), " ", pill(null, status));
}

// Long names often differ only at their ends, so the middle is left out.
function short(name, length = NAME_LENGTH) {
  const letters = [...name];
  if (letters.length <= length) return name;
  return [...letters.slice(0, length / 2), "…", ...letters.slice(1 - length / 2)].join("");
}

const nameCell = (name) => Object.assign(element("span", "", short(name)), { title: name });

function traceLink({ urn }) {
  const href = `/trace?${new URLSearchParams({ tenant, urn })}`;
  return Object.assign(element("a", "urn", short(urn.replace(/^urn:[^:]+:trace:[^:]+:(?=.)/, ""), ID_LENGTH)), { href, title: urn });
}

const plain = (key, title) => ({ key, title, value: (row) => row[key], cell: (row) => nameCell(row[key] ?? "–") });

function columns() {
  const metrics = [...feedbacks.values()].sort((a, b) => a.name.localeCompare(b.name));
  return [
    { ...plain("time", "Time (UTC)"), cell: (row) => row.time.slice(0, 19) },
    { ...plain("urn", "Trace"), cell: traceLink },
    plain("agent", "Agent"),
    plain("variant", "Variant"),
    { ...plain("status", "Status"), cell: ({ status }) => element("span", `status ${status ?? "waiting"}`, status ?? "no outcome") },
    { ...plain("composite", "Composite"), cell: (row) => pill(row.composite, row.grades[0]) },
    { ...plain("satisfaction", "Rating"), cell: (row) => pill(row.satisfaction, row.grades[1]) },
    ...metrics.map(({ name, low, high, higher_is_better }) => ({
      key: `feedback:${name}`,
      title: name,
      note: `${low} to ${high} · ${higher_is_better ? "↑ higher" : "↓ lower"} is better`,
      value: (row) => own(row.cells, name)?.[0],
      cell: (row) => feedbackCell(row, name),
    })),
  ];
}

function remember(name, value) {
  url.searchParams.set(name, value);
  history.replaceState(null, "", url);
}

function heading(column, order) {
  const button = element("button", "", short(column.title), column.note ? element("small", "", column.note) : "");
  button.addEventListener("click", () => {
    remember("sort", column.key);
    remember("order", order === "desc" ? "asc" : "desc");
    if (cursor && (SORTED_BY_SERVER.test(column.key) || !holdsNewest)) return location.replace(url);
    draw();
    table.querySelector("[aria-sort] button").focus();
  });
  const cell = element("th", column.note ? "own" : "", button);
  cell.title = column.title;
  if (order) cell.setAttribute("aria-sort", `${order}ending`);
  return cell;
}

const compare = (a, b) => (a > b) - (a < b);

function draw() {
  const all = columns();
  const by = all.find((column) => column.key === url.searchParams.get("sort")?.replace(/^metric:/, "feedback:")) ?? all[0];
  const order = url.searchParams.get("order") === "asc" ? "asc" : "desc";
  const sign = order === "asc" ? 1 : -1;
  // Unknown values come last in either order, and ties stay newest first.
  const sorted = rows.toSorted((first, second) => {
    const [a, b] = [by.value(first), by.value(second)];
    const byColumn = a == null || b == null ? (a == null) - (b == null) : sign * compare(a, b);
    return byColumn || (by.key === "time" ? 0 : compare(second.time, first.time) || compare(second.urn, first.urn));
  });
  table.tHead.replaceChildren(element("tr", "", ...all.map((column) => heading(column, column === by && order))));
  const body = table.tBodies[0];
  const box = table.parentElement;
  const cellOf = (row, column) => {
    const cell = element("td", "", column.cell(row));
    cell.dataset.label = short(column.title);
    return cell;
  };
  const addRows = () => {
    const next = sorted.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE);
    body.append(...next.map((row) => element("tr", "", ...all.map((column) => cellOf(row, column)))));
  };
  body.replaceChildren();
  addRows();
  box.scrollTop = 0;
  const [column, frame] = [table.querySelector("[aria-sort]"), box].map((part) => part.getBoundingClientRect());
  box.scrollLeft += Math.max(0, column.right - frame.left - box.clientWidth) + Math.min(0, column.left - frame.left);
  box.onscroll = () => box.scrollHeight - box.scrollTop < 3 * box.clientHeight && addRows();
  document.querySelector("#count").textContent =
    `${rows.length.toLocaleString("en")} ${rows.length === 1 ? "trace" : "traces"}` +
    (columnsLeftOut ? ". Some feedbacks have no column: open a trace to see them all." : "");
}

function take(page) {
  rows.push(...page.rows);
  for (const column of page.columns) feedbacks.set(column.name, column);
  columnsLeftOut ||= page.columns_left_out;
  cursor = page.next_cursor;
}

async function showAll() {
  const [words, button] = banner.children;
  remember("all", "1");
  button.disabled = true;
  try {
    while (cursor) {
      const query = new URLSearchParams(loadedBy);
      query.set("cursor", cursor);
      query.set("limit", PAGE_TRACES);
      const reply = await fetch(`/traces/rows?${query}`);
      if (!reply.ok) throw new Error(`the server answered ${reply.status}`);
      take(await reply.json());
      words.textContent = `Loading: ${rows.length.toLocaleString("en")} traces so far.`;
    }
    banner.remove();
  } catch (error) {
    words.textContent = `Stopped at ${rows.length.toLocaleString("en")} traces (${error.message}). Show all goes on from there.`;
    button.disabled = false;
  }
  draw();
}

if (table) {
  take(JSON.parse(document.querySelector("#first-page").textContent));
  draw();
  banner?.querySelector("button").addEventListener("click", showAll);
  if (banner && url.searchParams.has("all")) showAll();
}

// The sort order and "Show all" outlast any change of the filters, even one that leaves no rows.
function keepView(query) {
  for (const name of ["sort", "order", "all"]) if (url.searchParams.has(name)) query.set(name, url.searchParams.get(name));
}
document.querySelector("#filters")?.addEventListener("formdata", ({ formData }) => keepView(formData));
document.querySelector("#clear")?.addEventListener("click", ({ target }) => {
  const cleared = new URL(target.href);
  keepView(cleared.searchParams);
  target.href = cleared;
});
