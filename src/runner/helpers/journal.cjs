// Shared by flakelab's JavaScript helpers. Writes are synchronous, so that a record
// survives a crash or a loop that never yields.
const { appendFileSync } = require("node:fs");

const path = process.env.FLAKELAB_JOURNAL;
const { stringify } = JSON;

module.exports = (record) => appendFileSync(path, stringify(record) + "\n");
