// What the helpers need to know in a whole run.
//
// There, each helper keeps failed tests out of its framework's exit code. flakelab reads those from the report, so an
// exit code that still fails has another reason, which a quarantined test must not hide.
const { readFileSync } = require("node:fs");
const { relative } = require("node:path");
const { gzipSync } = require("node:zlib");

const settingsFile = process.env.FLAKELAB_SUITE;
const isWholeRun = Boolean(settingsFile);
const settings = settingsFile ? JSON.parse(readFileSync(settingsFile, "utf8")) : {};
const leftOut = new Set(settings.left_out);

// Older versions of Node have no CRC-32 but the one at the end of a gzip stream.
function checksum(text) {
  const stream = gzipSync(text);
  return stream.readUInt32LE(stream.length - 8);
}

// Whether to run the file at this absolute path. `Shard::owns` does the same sum.
function admits(file) {
  if (!isWholeRun) return true;
  const path = relative(settings.root, file);
  if (leftOut.has(path)) return false;
  if (!settings.shard) return true;
  const [index, count] = settings.shard.split("/").map(Number);
  return (checksum(path) % count) + 1 === index;
}

// Names each project in which a file ran, if it ran in several. `runs` has a `file` and a `project` for each.
function variantsOf(runs) {
  const counts = new Map();
  for (const { file } of runs) counts.set(file, (counts.get(file) ?? 0) + 1);
  return runs.map(({ file, project }) => (counts.get(file) > 1 ? project : undefined));
}

module.exports = { isWholeRun, isPart: Boolean(settings.is_part), admits, variantsOf };
