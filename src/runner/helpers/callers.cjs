// Says whose code is running: the project's, or that of the tools which run its tests.
const { realpathSync } = require("node:fs");
const { relative } = require("node:path");
const { fileURLToPath } = require("node:url");
const { runInNewContext } = require("node:vm");

// Test runners, and what compiles and maps sources for them. Their spies are left out, as a spy calls on a test's behalf.
const TOOLS = [
  "mocha|vitest|@vitest|vite|vite-node|birpc|tinypool|playwright|playwright-core|@playwright",
  "source-map|source-map-js|source-map-support|@cspotcode|@jridgewell",
  "@babel|@swc|esbuild|jiti|ts-node|tsx|typescript|write-file-atomic",
].join("|");
const TOOL_FILE = new RegExp(`/node_modules/(?:${TOOLS})/(?!.*\\bspy\\b)`);

// This has a context of its own, so that no `Error` of the tests' is changed, and none of their changes matter.
const captureFiles = runInNewContext(`
  Error.prepareStackTrace = (error, frames) => frames.map((frame) => frame.getFileName());
  (callee, depth) => {
    const holder = {};
    Error.stackTraceLimit = depth;
    Error.captureStackTrace(holder, callee);
    return holder.stack;
  }`);

// The files of the functions that have led to a call of `callee`, the nearest first.
function callersOf(callee, depth) {
  const files = captureFiles(callee, depth);
  // While V8 is formatting one stack, it gives any other as text.
  return typeof files === "string" ? undefined : files.filter(Boolean);
}

function isOfTool(file) {
  return TOOL_FILE.test(file);
}

// The path that a script's name stands for. That may be a URL, and may have a query or lead through a link.
function realPathOf(script) {
  try {
    return realpathSync(script.startsWith("file:") ? fileURLToPath(script) : script.replace(/\?.*/, ""));
  } catch {
    return undefined;
  }
}

// A script's path from the repository's root, if it is one of the project's own files.
function projectFileOf(script, root) {
  if (!/^(file:|\/)/.test(script) || script.includes("/node_modules/")) return undefined;
  const path = realPathOf(script);
  const file = path && !path.startsWith(__dirname) && relative(realpathSync(root), path);
  return file && !file.startsWith("../") ? file : undefined;
}

module.exports = { callersOf, isOfTool, projectFileOf, realPathOf };
