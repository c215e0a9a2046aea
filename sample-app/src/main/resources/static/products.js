// Looking products up and adding them.

import { clearResults, onSubmit, say } from "./forms.js";
import { get, nextReading, Outage, post } from "./server.js";
import { byId } from "./text.js";

export const ANSWERERS = {
  FILTER: "the filter",
  LOG: "the filter and the key log",
  CONFIRMATION: "a confirmation",
  CACHE: "the cache",
  QUERY: "a query",
};

const MEANINGS = {
  FILTER: "The lookup sent no query. The guard may recheck the SKU afterwards, in a statement of its own.",
  LOG: "The lookup sent no query. The guard read the log for new SKUs, in a statement that other lookups can share.",
  CONFIRMATION: "The guard asked the database, in a statement that other lookups can share.",
  CACHE: "The lookup sent no query.",
  QUERY: "The guard let the lookup through.",
};

export const lookUp = (sku) => get(`demo/lookups/${sku.trim()}`);

const describe = (product) => `${product.sku}: ${product.name}, ${product.price.toFixed(2)}`;

/** A slash or a dot would change the path of a lookup, and no SKU has one. */
function checkSku(sku) {
  if (!/^\s*[\w-]{1,40}\s*$/.test(sku)) {
    throw new Error("A SKU has 1 to 40 of A-Z, 0-9, - and _.");
  }
}

onSubmit("find", async ({ sku }) => {
  checkSku(sku);
  const { product, answeredBy } = await lookUp(sku);
  const result = product ? describe(product) : "No product has this SKU.";
  return `${result}\nAnswered by ${ANSWERERS[answeredBy]}. ${MEANINGS[answeredBy]}`;
});

onSubmit("add", async (fields) => {
  checkSku(fields.sku);
  const result = await post("products", fields).then(
    (product) => `Added ${describe(product)}`,
    (error) => (error instanceof Outage ? findOutIfStored(fields, error) : Promise.reject(error)),
  );
  byId("add").reset(); // Pressing Enter twice must not send the product again.
  clearResults("#find"); // It may have missed the product while the Add was under way.
  return result;
});

/** The answer to an Add was lost, before or after its commit. Only the database can tell which. */
async function findOutIfStored({ sku, name, price }, outage) {
  for (;;) {
    say("add", `${outage.message} Once it is back, this page will say whether the product was stored.`, "waiting");
    await nextReading();
    try {
      const { product } = await lookUp(sku);
      if (product?.name !== name.trim() || product.price !== Number(price)) {
        throw new Error(`The product was not stored. ${product ? "Another has its SKU." : "Add it again."}`);
      }
      return `The product is stored. ${describe(product)}`;
    } catch (error) {
      if (!(error instanceof Outage)) {
        throw error;
      }
      outage = error;
    }
  }
}
