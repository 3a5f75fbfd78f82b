const docs = document.getElementById("api-docs");
// What every integration needs comes first, in the order in which it is needed.
const first = ["studies", "endpoints", "reads", "imports", "results"];
const rank = (tag) => (first.includes(tag) ? first.indexOf(tag) : first.length);
SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  tagsSorter: (a, b) => rank(a) - rank(b) || a.localeCompare(b),
});
