// Draws each [data-chart] from the numbers in #chart-data, in the stylesheet's colours.
const CONFIG = { responsive: true, displayModeBar: false, showSendToCloud: false };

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
    margin: { l: 52, r: 100, t: 8, b: 24 },
    shapes: drawn.map(({ y, color }) => ({ ...across, y0: y, y1: y, line: { color, width: 1, dash: "dot" } })),
    annotations: drawn.map(({ name, y, color }) => ({ ...beside, y, text: `${name} ${+y.toPrecision(7)}`, font: { color } })),
  };
}

function excursions(data) {
  const look = { win: ["gain", "triangle-up"], loss: ["loss", "triangle-down"], breakeven: ["edge", "circle"] };
  const marker = { size: 8, opacity: 0.7, color: data.results.map((one) => token(look[one][0])), symbol: data.results.map((one) => look[one][1]) };
  return [{ x: data.x, y: data.y, text: data.text, mode: "markers", marker, hovertemplate: "%{text}<extra></extra>" }];
}

const TRACES = { candles, excursions, curve: line, r: bars };

function layout(data) {
  const axis = { gridcolor: token("line"), zerolinecolor: token("edge"), ticklabelstandoff: 6, automargin: true, fixedrange: true };
  const isHistogram = data.kind === "r";
  const isScatter = data.kind === "excursions";
  const across = {
    r: { ticksuffix: "R" },
    excursions: { ticksuffix: data.suffix, title: { text: "Worst" } },
  }[data.kind] ?? { type: "date", tickangle: 0, nticks: innerWidth < 720 ? 3 : 8 };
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
  };
}

async function draw() {
  const source = document.getElementById("chart-data");
  if (!source) return;
  const charts = JSON.parse(source.textContent);
  for (const element of document.querySelectorAll("[data-chart]")) {
    const data = charts[element.dataset.chart];
    await Plotly.newPlot(element, TRACES[data.kind](data), layout(data), CONFIG);
    element.on("plotly_click", ({ points }) => {
      const link = data.links?.[points[0].pointIndex];
      if (link) location.assign(link);
    });
  }
}

draw();
document.addEventListener("htmx:afterSettle", draw);
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => target.dataset?.chart && Plotly.purge(target));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
