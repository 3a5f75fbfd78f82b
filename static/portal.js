const plotlyUrl = document.currentScript.dataset.plotly;
const config = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["toImage", "resetScale2d"]],
};

// Plotly is large, so only a page with a chart loads it.
let plotly;
function loadPlotly() {
  plotly ??= window.Plotly
    ? Promise.resolve()
    : new Promise((loaded) => document.head.append(Object.assign(document.createElement("script"), { src: plotlyUrl, onload: loaded })));
  return plotly;
}

async function drawCharts() {
  const charts = [];
  for (const source of document.querySelectorAll(".plot > script")) {
    const { data, layout } = JSON.parse(source.textContent);
    const plot = source.parentElement;
    source.remove();
    // On a phone the bands' names would run into each other. The chart's table has them.
    if (plot.clientWidth < 420) layout.annotations = layout.annotations?.filter((note) => note.name !== "band");
    plot.style.height = `${layout.height}px`;
    charts.push([plot, data, layout]);
  }
  for (const chart of charts) {
    await loadPlotly();
    Plotly.newPlot(...chart, config);
    await new Promise((next) => setTimeout(next)); // so that each shows as it is drawn, and the page answers meanwhile
  }
}
drawCharts();
document.addEventListener("htmx:afterSettle", drawCharts);

// A page that waits for results reloads itself, but not while someone types into it or is on their way to another.
let leftAt = -Infinity;
addEventListener("beforeunload", () => (leftAt = performance.now()));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const typing = document.activeElement.matches("input, select, textarea");
  if (event.target.matches(".busy") && (typing || performance.now() - leftAt < 5000)) event.preventDefault();
});

document.addEventListener("toggle", (event) => event.target.open && event.target.querySelector("input[name=date]")?.focus(), true);

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-copy]")) {
    const input = event.target.previousElementSibling;
    input.select();
    navigator.clipboard?.writeText(input.value).then(() => (event.target.textContent = "Copied"));
  }
});
