// The grid of traces. It adds rows to the page as they are scrolled to, and sorts all that it has loaded. While there
// are more, the server sorts by time and by scores.
const ROWS_AT_ONCE = 1_000;
const PAGE_TRACES = 2_000;
const ID_LENGTH = 36;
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
const shortNames = new Map();
let cursor = null;
let columnsLeftOut = false;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const own = (byName, name) => (Object.hasOwn(byName, name) ? byName[name] : undefined);

// A metric's value that is too small for two decimals gets two significant digits, and a score does not, as in decimals.py.
function figure(value, isScore) {
  const isSmall = !isScore && Math.abs(value) >= 1e-10 && Math.abs(value) < 0.01;
  return isSmall ? value.toLocaleString("en", { maximumSignificantDigits: 2 }) : value.toFixed(2).replace("-0.00", "0.00");
}

function pill(value, grade, isScore = true) {
  if (value == null && (!grade || grade === "unknown")) return element("span", "muted", "–");
  const words = value == null ? grade.replace("none", "waiting") : figure(value, isScore);
  return Object.assign(element("span", `pill ${grade}`, words), { title: grade });
}

// A result without a score is shown beside any score that others gave under its name.
function feedbackCell(row, name) {
  const [value, grade] = own(row.cells, name) ?? [];
  const status = own(row.unscored, name);
  const { low, high } = feedbacks.get(name);
  const given = pill(value, grade, low === -1 && high === 1);
  if (!status) return given;
  return value == null ? pill(null, status) : element("span", "", given, " ", pill(null, status));
}

const short = (name) => shortNames.get(name) ?? name;

// Long ids often differ only at their ends, so the middle is left out.
function shortId(urn) {
  const letters = [...urn.replace(/^urn:[^:]+:trace:[^:]+:(?=.)/, "")];
  if (letters.length > ID_LENGTH) letters.splice(ID_LENGTH / 2, letters.length + 1 - ID_LENGTH, "…");
  return letters.join("");
}

const nameCell = (name) => Object.assign(element("span", "", short(name)), { title: name });

function traceLink({ urn }) {
  const href = `/trace?${new URLSearchParams({ tenant, urn })}`;
  return Object.assign(element("a", "urn", shortId(urn)), { href, title: urn });
}

const plain = (key, title) => ({ key, title, value: (row) => row[key], cell: (row) => nameCell(row[key] ?? "–") });

// The column, if any of the loaded traces has a value in it.
const ifUsed = (column) => (rows.some((row) => column.value(row) != null) ? [column] : []);

function columns() {
  const metrics = [...feedbacks.values()].sort((a, b) => a.name.localeCompare(b.name));
  return [
    { ...plain("time", "Time (UTC)"), cell: (row) => row.time.slice(0, 19) },
    { ...plain("urn", "Trace"), cell: traceLink },
    ...ifUsed({ ...plain("excerpt", "Found in"), cell: (row) => element("span", "excerpt", row.excerpt ?? "–") }),
    plain("agent", "Agent"),
    plain("variant", "Variant"),
    { ...plain("status", "Status"), cell: ({ status }) => element("span", `status ${status ?? "waiting"}`, status ?? "no outcome") },
    ...ifUsed(plain("error_type", "Error")),
    { ...plain("composite", "Composite"), cell: (row) => pill(row.composite, row.grades[0]) },
    { ...plain("satisfaction", "Rating"), cell: (row) => pill(row.satisfaction, row.grades[1]) },
    ...ifUsed({ ...plain("cost_usd", "Cost"), cell: (row) => row.cost ?? "–" }),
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
  // The server tells apart the names of one page. A name whose short form an earlier page has used stays whole.
  const used = new Set(shortNames.values());
  for (const [name, shown] of page.short_names) if (!shortNames.has(name)) shortNames.set(name, used.has(shown) ? name : shown);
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
