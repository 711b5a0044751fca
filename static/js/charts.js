// Draws each [data-chart] from the numbers in #chart-data, in the stylesheet's colours.
const CONFIG = { responsive: true, displayModeBar: false, showSendToCloud: false };
const TONES = { win: "gain", loss: "loss", breach: "warn" };
const OVERHANG = 18; // pixels beside an interval plot's scale, for its labels and arrows

const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
// Tokens are six-digit hex colours, so two more digits make one translucent.
const faint = (name) => `${token(name)}22`;

function line(data) {
  const { colour } = data;
  return [{
    x: data.x,
    y: data.y,
    text: data.text,
    mode: data.x.length < 12 ? "lines+markers" : "lines",
    line: { color: token(colour), width: 1.75, shape: "hv" },
    fill: "tozeroy",
    fillcolor: faint(colour),
    hovertemplate: "%{x|%Y-%m-%d %H:%M}<br><b>%{text}</b><extra></extra>",
  }];
}

function bars(data) {
  return [{
    type: "bar",
    x: data.x,
    y: data.y,
    customdata: data.text,
    width: data.step * 0.86,
    marker: { color: data.x.map((r) => token(r > 0 ? "gain" : r < 0 ? "loss" : "edge")), opacity: 0.8, cornerradius: 3 },
    hovertemplate: "%{customdata}<br><b>Trades: %{y}</b><extra></extra>",
  }];
}

function candles(data) {
  const side = (colour) => ({ line: { color: token(colour), width: 1 }, fillcolor: `${token(colour)}88` });
  const { x, open, high, low, close, text } = data;
  const marks = Object.entries(data.marks);
  return [
    { type: "candlestick", x, open, high, low, close, text, xhoverformat: " ", increasing: side("gain"), decreasing: side("loss") },
    {
      x: marks.map(([, [at]]) => at),
      y: marks.map(([, [, price]]) => price),
      text: marks.map(([name]) => name),
      mode: "markers+text",
      textposition: marks.map(([name]) => (name === "Entry" ? "top left" : "top right")),
      textfont: { color: token("ink") },
      marker: { size: 10, color: token("ink"), line: { color: token("card"), width: 2 } },
      hovertemplate: "%{text} at %{y}<extra></extra>",
    },
  ];
}

function levels(data) {
  const colours = { Entry: "quiet", Stop: "loss", Target: "gain" };
  const drawn = Object.entries(data.levels).map(([name, y]) => ({ name, y, color: token(colours[name]) }));
  const across = { type: "line", xref: "paper", x0: 0, x1: 1 };
  const beside = { xref: "paper", x: 1, xanchor: "left", showarrow: false };
  return {
    margin: { l: 52, r: innerWidth < 720 ? 46 : 100, t: 8, b: 24 },
    shapes: drawn.map(({ y, color }) => ({ ...across, y0: y, y1: y, line: { color, width: 1, dash: "dot" } })),
    annotations: drawn.map(({ name, y, color }) => ({ ...beside, y, text: innerWidth < 720 ? name : `${name} ${+y.toPrecision(7)}`, font: { color } })),
  };
}

function excursions(data) {
  const look = { win: ["gain", "triangle-up"], loss: ["loss", "triangle-down"], breakeven: ["edge", "circle"] };
  const marker = { size: 8, opacity: 0.7, color: data.results.map((one) => token(look[one][0])), symbol: data.results.map((one) => look[one][1]) };
  return [{ x: data.x, y: data.y, text: data.text, mode: "markers", marker, hovertemplate: "%{text}<extra></extra>" }];
}

function growth(data) {
  const edge = { x: data.x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const line = { color: token("accent"), width: 2 };
  return [
    { ...edge, y: data.low },
    { ...edge, y: data.high, fill: "tonexty", fillcolor: faint("accent") },
    { x: data.x, y: data.y, text: data.text, mode: "lines+markers", line, hovertemplate: "%{text}<extra></extra>" },
  ];
}

function calibration({ points }) {
  const each = (read) => points.map(read);
  return [
    { x: [0, 100], y: [0, 100], mode: "lines", line: { color: token("edge"), width: 1, dash: "dot" }, hoverinfo: "skip" },
    {
      x: each((one) => one.x),
      y: each((one) => one.y),
      text: each((one) => one.text),
      mode: "markers",
      marker: { size: 11, color: token("accent"), symbol: each((one) => (one.sealed ? "circle" : "circle-open")) },
      error_y: { array: each((one) => one.high - one.y), arrayminus: each((one) => one.y - one.low), symmetric: false, color: token("accent"), thickness: 1.5 },
      hovertemplate: "%{text}<extra></extra>",
    },
    { x: each((one) => (one.sealed ? one.x : null)), y: each((one) => one.y), mode: "lines", line: { color: token("accent"), width: 1.5 }, hoverinfo: "skip" },
  ];
}

function heat({ x, y, z, text }) {
  const reach = Math.max(...z.flat().map(Math.abs)) || 1;
  const colorscale = [[0, token("loss")], [0.5, token("line")], [1, token("gain")]];
  const look = { colorscale, zmin: -reach, zmax: reach, xgap: 2, ygap: 2, showscale: false, hoverongaps: false };
  return [{ type: "heatmap", x, y, z, text, ...look, hovertemplate: "%{text}<extra></extra>" }];
}

// An interval plot lies over a list whose rows hold the words, so it takes its figures and its places from them.
function intervalsUnder(element) {
  const list = element.parentElement;
  const tracks = [...list.querySelectorAll(".interval")];
  if (!tracks.length) return null;
  const frame = list.getBoundingClientRect();
  const first = tracks[0].getBoundingClientRect();
  Object.assign(element.style, { left: `${first.left - frame.left - OVERHANG}px`, width: `${first.width + 2 * OVERHANG}px` });
  const rows = tracks.map((track) => {
    const box = track.getBoundingClientRect();
    const { low, value, high, reference, tone, text } = track.dataset;
    const y = box.top + box.height / 2 - frame.top;
    return { y, low: +low, value: +value, high: +high, reference, text, colour: token(TONES[tone] ?? "edge") };
  });
  const links = tracks.map((track) => track.parentElement.querySelector("a").href);
  const { start, end, suffix } = list.dataset;
  return { kind: "intervals", rows, links, start: +start, end: +end, suffix, height: frame.height };
}

function intervals({ rows, start, end }) {
  const within = (x) => Math.min(Math.max(x, start), end);
  const ends = (row) => [row.low < start ? "triangle-left" : "line-ns", row.high > end ? "triangle-right" : "line-ns"];
  const still = { hoverinfo: "skip", cliponaxis: false };
  const marked = rows.filter((row) => row.reference !== "");
  return [
    ...rows.map((row) => ({
      ...still,
      x: [within(row.low), within(row.high)],
      y: [row.y, row.y],
      mode: "lines+markers",
      line: { color: row.colour, width: 6 },
      marker: { symbol: ends(row), size: 14, color: row.colour },
    })),
    { ...still, x: marked.map((row) => +row.reference), y: marked.map((row) => row.y), mode: "markers", marker: { symbol: "line-ns", size: 16, line: { color: token("ink"), width: 1.5 } } },
    {
      x: rows.map((row) => within(row.value)),
      y: rows.map((row) => row.y),
      text: rows.map((row) => row.text),
      mode: "markers",
      cliponaxis: false,
      marker: { size: 12, color: token("ink"), line: { color: token("card"), width: 2 } },
      hovertemplate: "%{text}<extra></extra>",
    },
  ];
}

const TRACES = { calibration, candles, excursions, growth, heat, intervals, curve: line, r: bars };

// Plotly takes nticks as a hint, so on a phone the labels are also short.
function dates() {
  const short = [{ dtickrange: [null, 43200000], value: "%H:%M" }, { dtickrange: [43200000, "M1"], value: "%-d %b" }, { dtickrange: ["M1", null], value: "%b %Y" }];
  return { type: "date", tickangle: 0, ...(innerWidth < 720 ? { nticks: 4, tickformatstops: short } : { nticks: 8 }) };
}

// What a kind of chart changes in the usual layout.
const LAYOUTS = {
  candles: (data, axis) => ({
    xaxis: { ...axis, ...dates(), showgrid: false, rangeslider: { visible: false }, fixedrange: false },
    yaxis: { ...axis, fixedrange: false, tickformat: "~r" },
  }),
  heat: (data, axis) => ({
    hovermode: "closest",
    xaxis: { ...axis, type: "category", showgrid: false, tickangle: 0, nticks: innerWidth < 720 ? 8 : 24 },
    yaxis: { ...axis, type: "category", showgrid: false, autorange: "reversed" },
  }),
  growth: (data, axis) => ({
    xaxis: { ...axis, showgrid: false, zeroline: false, title: { text: "Trades" } },
    yaxis: { ...axis, ticksuffix: data.suffix, range: [-data.reach, data.reach] },
  }),
  calibration: (data, axis) => ({
    hovermode: "closest",
    hoverdistance: 20,
    xaxis: { ...axis, range: [-2, 102], ticksuffix: "%", zeroline: false, title: { text: "Stated" } },
    yaxis: { ...axis, range: [-2, 102], ticksuffix: "%", zeroline: false, title: { text: "Won" } },
  }),
  intervals: (data, axis) => ({
    margin: { l: OVERHANG, r: OVERHANG, t: 0, b: 24 },
    hovermode: "y",
    hoverdistance: 14,
    xaxis: { ...axis, automargin: false, range: [data.start, data.end], ticksuffix: data.suffix, nticks: 6, showgrid: false, zeroline: false, ticklabelstandoff: 0 },
    yaxis: { fixedrange: true, visible: false, range: [data.height - 24, 0] },
  }),
};

function layout(data) {
  const axis = { gridcolor: token("line"), zerolinecolor: token("edge"), ticklabelstandoff: 6, automargin: true, fixedrange: true };
  const isHistogram = data.kind === "r";
  const isScatter = data.kind === "excursions";
  const across = {
    r: { ticksuffix: "R" },
    excursions: { ticksuffix: data.suffix, title: { text: "Worst" } },
  }[data.kind] ?? dates();
  return {
    margin: { l: isHistogram ? 28 : 52, r: 8, t: 8, b: 24 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { family: token("sans"), size: 11, color: token("quiet") },
    hovermode: isScatter ? "closest" : "x",
    hoverdistance: isHistogram || isScatter ? 20 : -1,
    hoverlabel: { bgcolor: token("card"), bordercolor: token("edge"), font: { color: token("ink") } },
    showlegend: false,
    ...(data.levels && levels(data)),
    xaxis: { ...axis, showgrid: false, zeroline: false, rangeslider: { visible: false }, ...across },
    yaxis: { ...axis, ticksuffix: data.suffix, ...(isScatter && { title: { text: "Best" } }), ...(isHistogram && Math.max(...data.y) < 6 && { dtick: 1 }) },
    ...LAYOUTS[data.kind]?.(data, axis),
  };
}

async function draw() {
  const charts = JSON.parse(document.getElementById("chart-data")?.textContent ?? "{}");
  for (const element of document.querySelectorAll("[data-chart]")) {
    if (element.dataset.chart === "intervals") resizing.observe(element.parentElement);
    await plot(element, element.dataset.chart === "intervals" ? intervalsUnder(element) : charts[element.dataset.chart]);
  }
}

async function plot(element, data) {
  if (!data) return;
  await Plotly.newPlot(element, TRACES[data.kind](data), layout(data), CONFIG);
  element.on("plotly_click", ({ points }) => {
    // A heat map's point has a row and a column.
    const link = [points[0].pointIndex].flat().reduce((links, at) => links?.[at], data.links);
    if (link) location.assign(link);
  });
}

// Rows move when their words wrap anew, and the plot has to follow them.
const resizing = new ResizeObserver((lists) => {
  for (const { target } of lists) {
    const element = target.querySelector("[data-chart]");
    if (!target.isConnected) resizing.unobserve(target);
    else if (element.data) plot(element, intervalsUnder(element));
  }
});

draw();
document.addEventListener("htmx:afterSettle", draw);
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => target.dataset?.chart && Plotly.purge(target));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
