// Starts the Mocha reporter that the project's script or config names, unless that is built in.
const { loadedModule, recordNotKept, scriptOptions } = require("./own_reporters.cjs");

const MOCHA = /mocha[/]lib[/]mocha\.c?js$/;
const OPTIONS = /mocha[/]lib[/]cli[/]options\.c?js$/;

module.exports = (runner, options) => {
  let name;
  try {
    // Mocha reads its config once more, now without flakelab's options.
    name = loadedModule(OPTIONS).loadOptions(scriptOptions).reporter;
    const Mocha = loadedModule(MOCHA);
    if (!name || Mocha.reporters[name]) return undefined;
    const Reporter = new Mocha({ reporter: name })._reporter;
    return new Reporter(runner, { ...options, reporter: name });
  } catch (error) {
    recordNotKept(name ? `the reporter ${name}` : "any reporter that the config names", error);
    return undefined;
  }
};
