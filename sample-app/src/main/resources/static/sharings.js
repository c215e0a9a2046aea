// What the page says of each value of bloom-guard.sharing. Under one that "promises", nobody may write around the guard.

const PROMISE = {
  promises: true,
  statements: "rechecks of the SKUs that it has rejected, many at once",
  outsiders: "This sharing promises that no import or console writes the table. See what happens if one does.",
};

export const SHARINGS = {
  none: {
    ...PROMISE,
    rejecting: "The filter alone rejects an absent SKU, before the cache and the query.",
  },
  redis: {
    ...PROMISE,
    rejecting: "The filter rejects an absent SKU. Redis tells it of the SKUs that other instances add.",
  },
  database: {
    rejecting: "The database confirms that a SKU is absent, for many lookups at once.",
    statements: "confirmations, each of which serves all the lookups that wait",
    outsiders: "An import or a console does not tell the guard. It need not, since the database confirms each rejection.",
  },
  log: {
    rejecting: "The filter rejects an absent SKU, once the guard has read the newest SKUs from the key log.",
    statements: "reads of the key log, each of which serves all the lookups that wait. It rechecks rejected SKUs too",
    outsiders: "An import or a console does not tell the guard. It need not, since a trigger puts each new SKU in the key log.",
  },
  auto: {
    rejecting: "The guard reads the key log if that is installed. Otherwise the database confirms that a SKU is absent.",
    statements: "confirmations or reads of the key log, each of which serves all the lookups that wait",
    outsiders: "An import or a console does not tell the guard. It need not, since the guard asks the database.",
  },
};
