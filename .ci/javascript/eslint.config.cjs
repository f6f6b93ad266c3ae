// ./lint sets NODE_PATH, because the tools are installed under target/ and not beside this file.
const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
  configs.recommended,
  { rules: { "no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }] } },
  { files: ["**/*.cjs", "**/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["src/output/**/*.js"], languageOptions: { globals: globals.browser, sourceType: "script" } },
];
