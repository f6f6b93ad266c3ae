// A Jest filter that keeps the files of this shard or selection.
const { resolve } = require("node:path");
const { admits } = require("./suite.cjs");

const ownFilter = process.env.FLAKELAB_OWN_FILTER;

module.exports = async (found) => {
  const wanted = ownFilter ? (await require(resolve(ownFilter))(found)).filtered : found;
  const files = wanted.map((entry) => entry.test ?? entry).filter(admits);
  // Jest 30 looks for paths in the list, and earlier versions for objects. Each passes over the other kind.
  return { filtered: [...files, ...files.map((test) => ({ test }))] };
};
