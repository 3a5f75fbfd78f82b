const planner = document.getElementById("planner");

planner?.addEventListener("input", () => (planner.querySelector("output").value = planner.elements.percentile.value));

// The address, and the links to other methods and sides, keep the inputs.
planner?.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (!detail.successful) return;
  const query = new URLSearchParams(new FormData(planner));
  history.replaceState(null, "", `?${query}`);
  for (const link of document.querySelectorAll(".segments a")) {
    query.set("endpoint", new URL(link.href).searchParams.get("endpoint"));
    link.search = query;
  }
});

// A chart that is swapped out would keep listening to the window.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.shouldSwap) for (const plot of detail.target.querySelectorAll(".plot")) window.Plotly?.purge(plot);
});
