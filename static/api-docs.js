const docs = document.getElementById("api-docs");
SwaggerUIBundle({ domNode: docs, url: docs.dataset.schema, validatorUrl: null, defaultModelsExpandDepth: 0 });
