// Drawing the server's charts with Plotly: one for each panel, so that they wrap in a narrow window.

const CONFIG = { displayModeBar: false };
const FONT = { family: "system-ui, sans-serif", size: 14, color: "#111" };
const LAYOUT = { font: FONT, margin: { l: 10, r: 15, t: 10, b: 10 }, showlegend: false, dragmode: false };
const GLYPHS = { circle: "●○", square: "■□", diamond: "◆◇", "triangle-up": "▲△", "triangle-down": "▼▽", star: "★☆", "x-thin": "×", "cross-thin": "+" };
const AXIS = { automargin: true, showline: true, mirror: true, ticks: "outside", zeroline: false, gridcolor: "#eee", exponentformat: "power" };

class ChartsBinding extends Shiny.OutputBinding {
  find(scope) {
    return $(scope).find(".charts");
  }

  renderValue(holder, charts) {
    for (const figure of [...holder.children].slice(charts.length)) {
      Plotly.purge(figure.plot);
      figure.remove();
    }
    while (holder.children.length < charts.length) holder.append(made());
    charts.forEach((chart, place) => draw(holder.children[place], chart));
    holder.dispatchEvent(new Event("drawn", { bubbles: true }));
  }
}
Shiny.outputBindings.register(new ChartsBinding(), "versionspace.charts");

function made() {
  const figure = document.createElement("figure");
  figure.plot = Object.assign(document.createElement("div"), { className: "plot", role: "img" });
  figure.append(document.createElement("h3"), figure.plot, document.createElement("ul"));
  new ResizeObserver(() => figure.plot.data && figure.offsetWidth && Plotly.Plots.resize(figure.plot)).observe(figure.plot);
  return figure;
}

function draw(figure, chart) {
  const before = figure.text;
  figure.text = JSON.stringify(chart);
  if (before === figure.text) return;
  figure.firstChild.textContent = chart.title;
  figure.plot.ariaLabel = chart.description;
  figure.plot.style.height = chart.rows ? `${5 + 2 * chart.rows}rem` : "";
  const layout = { ...LAYOUT, ...chart.layout };
  for (const name of ["x", "y"]) {
    const axis = layout[`${name}axis`];
    const guides = layout.shapes.filter((shape) => shape.type === "line" && !shape[`${name}ref`]);
    const values = [...chart.data.flatMap((trace) => trace[name] ?? []), ...guides.map((guide) => guide[`${name}0`])];
    layout[`${name}axis`] = { ...AXIS, ...axis, ...range(axis, values) };
  }
  figure.lastChild.replaceChildren(...chart.data.filter((trace) => trace.showlegend).map(legendEntry));
  if (chart.caption) $("<li>").text(chart.caption).appendTo(figure.lastChild);
  Plotly.react(figure.plot, chart.data, layout, CONFIG);
  const input = figure.closest("[data-click]")?.dataset.click;
  if (input && !before) figure.plot.on("plotly_click", ({ points }) => tell(input, points[0].x));
}

// A shade reaches far past the data, so the range comes from the data and the panel's limits.
function range({ type, limits }, values) {
  if (!limits) return {};
  const scaled = (value) => (type === "log" ? Math.log10(value) : value);
  const places = values.filter((value) => value !== null).map(scaled).filter(Number.isFinite);
  if (!places.length) return {};
  const [least, most] = [Math.min(...places), Math.max(...places)];
  const margin = 0.04 * (most - least) || 0.5;
  const [low, high] = limits.map((end) => (end === null ? NaN : scaled(end)));
  const ends = [Number.isFinite(low) ? low : least - margin, Number.isFinite(high) ? high : most + margin];
  return { range: ends, ...(type === "log" && logTicks(ends)) };
}

function logTicks([low, high]) {
  const digits = high - low > 2.2 ? [1] : high - low > 0.8 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
  const tickvals = [];
  for (let power = Math.floor(low); power <= high; power += Math.ceil((high - low) / 8)) {
    tickvals.push(...digits.map((digit) => Number(`${digit}e${power}`)));
  }
  return { tickvals, ticktext: tickvals.map((x) => (x < 1e-3 || x > 1e4 ? x.toExponential() : String(x))) };
}

// In HTML, where a long label wraps and a screen reader finds it.
function legendEntry({ name, line, marker, opacity }) {
  const glyph = (GLYPHS[marker?.symbol?.replace("-open", "")] ?? "■").at(marker?.symbol?.endsWith("-open") ? -1 : 0);
  const sample = line
    ? `<path d="M0 8h44" stroke="${line.color}" stroke-width="${line.width}" stroke-dasharray="${line.dash.replace("solid", "none")}"/>`
    : `<text x="15" y="13" fill="${marker.color}">${glyph}</text>`;
  const text = new DOMParser().parseFromString(name, "text/html").body.textContent; // it was escaped for Plotly
  return $(`<li><svg width="44" height="16" opacity="${opacity ?? 1}" aria-hidden="true">${sample}</svg></li>`).append(new Text(text))[0];
}
