const docs = document.getElementById("api-docs");
// What every integration needs comes first, in the order in which it is needed.
const first = ["studies", "endpoints", "reads", "imports", "results"];
const rank = (tag) => (first.includes(tag) ? first.indexOf(tag) : first.length);
// Swagger UI draws a <main> of its own, and a page may have only one.
new MutationObserver(() => {
  const inner = docs.querySelector("main:not([role])");
  inner?.setAttribute("role", "region");
  inner?.setAttribute("aria-label", "Operations");
}).observe(docs, { childList: true, subtree: true });
SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  tagsSorter: (a, b) => rank(a) - rank(b) || a.localeCompare(b),
});
