// What every page does: it submits changed forms, draws the chart, labels tables, and clears itself when its sign-in ends.
const SIGN_IN_CHECK_MS = 5_000;
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "x", "star", "cross", "triangle-down"];

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-submit]")) return;
  // A choice such as the variant depends on this one, and may not exist under its new value.
  if (target.dataset.clears) target.form.elements[target.dataset.clears].value = "";
  target.form.requestSubmit();
});

// Empty fields stay out of the URL that people share.
document.addEventListener("formdata", ({ formData }) => {
  const fields = [...formData];
  for (const [name] of fields) formData.delete(name);
  for (const [name, value] of fields) if (value !== "") formData.append(name, value);
});

// Names are escaped, because Plotly renders some HTML in them.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function drawChart(hidden = []) {
  const chart = document.querySelector(".chart");
  if (!chart) return;
  const style = getComputedStyle(chart);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  const rem = parseFloat(style.fontSize);  // The font grows with the screen.
  const format = chart.dataset.figure === "success_rate" ? ".0%" : ".2f";
  const series = JSON.parse(chart.dataset.lines);
  const lines = series.map(({ name, label, points }, index) => ({
    name: asText(label),
    meta: name,
    visible: hidden.includes(name) ? "legendonly" : true,
    x: points.map((point) => point[0]),
    y: points.map((point) => point[1]),
    customdata: points.map((point) => point[2]),
    mode: "lines+markers",
    line: { color: colour(`line-${index}`), width: rem / 6 },
    marker: { symbol: SYMBOLS[index], size: rem / 1.8 },
    hovertemplate: `%{y:${format}} of %{customdata:,} traces`,
  }));
  const times = lines.flatMap((line) => line.x).sort();
  const hourFrom = (time, hours) => new Date(Date.parse(`${time}Z`) + hours * 3_600_000).toISOString();
  const axis = { gridcolor: colour("rule"), zerolinecolor: colour("faint"), fixedrange: true, automargin: true };
  const layout = {
    margin: { l: 8, r: 8, t: 8, b: 8 },
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    font: { family: style.fontFamily, size: rem * 0.88, color: colour("muted") },
    xaxis: {
      ...axis,
      type: "date",
      showgrid: false,
      tickangle: 0,
      tickformatstops: [
        { dtickrange: [null, 86_399_999], value: "%H:%M\n%b %-d" },
        { dtickrange: [86_400_000, null], value: "%b %-d\n%Y" },
      ],
      hoverformat: "%Y-%m-%d %H:%M",
      // Around a single time, Plotly would draw an axis of milliseconds.
      range: times[0] === times.at(-1) ? [hourFrom(times[0], -3), hourFrom(times[0], 3)] : undefined,
    },
    yaxis: { ...axis, tickformat: format, rangemode: "tozero" },
    hovermode: "x unified",
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  };
  Plotly.newPlot(chart, lines, layout, { displayModeBar: false, responsive: true });
  // Plotly gives every line's point at the time that was clicked, so the nearest one is meant.
  chart.on("plotly_click", ({ points, event }) => {
    const height = event.clientY - chart.querySelector(".nsewdrag").getBoundingClientRect().top;
    const distance = (point) => Math.abs(point.yaxis.l2p(point.y) - height);
    const { curveNumber, pointIndex } = points.toSorted((a, b) => distance(a) - distance(b))[0];
    const [time] = series[curveNumber].points[pointIndex];
    const period = { since: hourFrom(time, 0), until: hourFrom(time, Number(chart.dataset.hours)) };
    location.assign(`${chart.dataset.behind}&${new URLSearchParams({ ...series[curveNumber].filters, ...period })}`);
  });
}

// A table becomes a list on a phone, where each cell needs its column's name beside it.
function labelCells() {
  for (const table of document.querySelectorAll(".scroll > table:not(#grid)")) {
    const names = [...table.tHead.rows[0].cells].flatMap((heading) => {
      const name = [...heading.childNodes].map((part) => part.textContent).join(" · ");
      return Array(heading.colSpan).fill(name);
    });
    for (const cell of table.querySelectorAll("td")) cell.dataset.label = names[cell.cellIndex] ?? "";
  }
}

// Many systems hide scroll bars, so a box that holds more than it shows says so in a line below it.
function sayWhatIsHidden(box) {
  const { bottom, right } = box.getBoundingClientRect();
  const beyond = (selector, edge, limit) =>
    [...box.querySelectorAll(selector)].filter((part) => part.getBoundingClientRect()[edge] > limit + 2).length;
  const rows = box.matches(".capped") ? beyond("tbody tr", "bottom", bottom) : 0;
  const columns = box.scrollWidth > box.clientWidth ? beyond("thead th", "right", right) : 0;
  const more = (count, noun, where) => count && `${count} more ${noun}${count > 1 ? "s" : ""} ${where}`;
  const words = [more(rows, "row", "below ↓"), more(columns, "column", "to the right →")].filter(Boolean).join(" and ");
  const cue = box.parentElement.querySelector(":scope > .cue") ?? Object.assign(document.createElement("footer"), { className: "cue" });
  // A box that is scrolled to its end keeps an empty line, so that the page does not jump.
  cue.textContent = words ? `Scroll for ${words}` : "\u00a0";
  if (words) box.after(cue);
  else if (!box.scrollTop && !box.scrollLeft) cue.remove();
}

const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => sayWhatIsHidden(target.closest(".scroll"))));
document.addEventListener("scroll", ({ target }) => target.matches?.(".scroll") && sayWhatIsHidden(target), true);

function watchBoxes() {
  resizes.disconnect();
  for (const part of document.querySelectorAll(".scroll, .scroll > table")) resizes.observe(part);
}

// live.js replaces the content between these two events.
let [oldChart, hiddenLines] = [null, []];
document.addEventListener("refreshing", () => {
  oldChart = document.querySelector(".chart");
  hiddenLines = (oldChart?.data ?? []).filter((line) => line.visible === "legendonly").map((line) => line.meta);
});
document.addEventListener("refreshed", () => {
  labelCells();
  watchBoxes();
  if (oldChart?.isConnected) return;
  if (oldChart) Plotly.purge(oldChart);
  drawChart(hiddenLines);
});

// After Back, a browser refills a form with what was last chosen in it, which is not what the page shows.
for (const form of document.forms) {
  if (form.method !== "get") continue;
  form.autocomplete = "off";
  addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
}

// The tenant goes into the URL, so that the page stays the same when it is shared or the busiest tenant changes.
if (document.body.dataset.tenant) {
  const url = new URL(location);
  url.searchParams.set("tenant", document.body.dataset.tenant);
  history.replaceState(null, "", url);
}
labelCells();
watchBoxes();
drawChart();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawChart());

function clearAndAskAgain() {
  document.querySelector("main").replaceChildren();
  location.reload();
}

// Only a 401 ends the sign-in. An outage says nothing of the key, and live.js reports it.
async function watchSignIn() {
  const reply = document.hidden ? null : await fetch("/signed-in", { signal: AbortSignal.timeout(15_000) }).catch(() => null);
  if (reply?.status === 401) clearAndAskAgain();
  else setTimeout(watchSignIn, SIGN_IN_CHECK_MS);
}

// A tab that finds itself signed out tells the others, which then drop what they show and ask the server again.
const signOuts = new BroadcastChannel("sign-outs");
const signOutForm = document.querySelector("form[action='/sign-out']");
if (document.querySelector("main[data-signed-out]")) {
  if (!signOutForm) signOuts.postMessage("signed out");
} else if (signOutForm) {
  signOuts.onmessage = clearAndAskAgain;
}
if (document.querySelector(".top nav")) setTimeout(watchSignIn, SIGN_IN_CHECK_MS);
// The review page keeps drafts in the tab's storage.
signOutForm?.addEventListener("submit", () => sessionStorage.clear());
