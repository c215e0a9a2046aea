// Looking products up and adding them.

import { onSubmit } from "./forms.js";
import { get, post } from "./server.js";
import { byId } from "./text.js";

export const ANSWERERS = { FILTER: "the filter", CONFIRMATION: "a confirmation", CACHE: "the cache", QUERY: "a query" };

const MEANINGS = {
  FILTER: "It did not reach the database.",
  CONFIRMATION: "The guard asked the database, in a statement that other lookups can share.",
  CACHE: "It did not reach the database.",
  QUERY: "The guard let the lookup through.",
};

export const lookUp = (sku) => get(`demo/lookups/${sku}`);

const describe = (product) => `${product.sku}: ${product.name}, ${product.price.toFixed(2)}`;

onSubmit("find", async ({ sku }) => {
  // A slash or a dot would change the path, and no SKU has one.
  if (!/^\s*[\w-]{1,40}\s*$/.test(sku)) {
    throw new Error("A SKU has 1 to 40 of A-Z, 0-9, - and _.");
  }
  const { product, answeredBy } = await lookUp(sku.trim());
  const result = product ? describe(product) : "No product has this SKU.";
  return `${result}\nAnswered by ${ANSWERERS[answeredBy]}. ${MEANINGS[answeredBy]}`;
});

onSubmit("add", async (fields) => {
  const product = await post("products", fields);
  byId("add").reset(); // Pressing Enter twice must not send the product again.
  return `Added ${describe(product)}`;
});
