const domNode = document.getElementById("api-docs");
// Left to itself, Swagger UI sends the schema's address to an online validator.
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, validatorUrl: null });
