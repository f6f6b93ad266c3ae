// Loads the Jest reporters that the project's script or config names.
const { loadDefault, loadedModule, loadReporters, scriptValues } = require("./own_reporters.cjs");

const BUILT_IN = ["default", "summary", "github-actions", "agent"];

// Has Jest read its config once more, now without flakelab's options.
async function find() {
  const named = scriptValues("--reporters");
  const isConfigHidden = Boolean(process.env.FLAKELAB_CONFIG_IS_HIDDEN);
  const onlyScriptCounts = named.length > 0 || isConfigHidden;
  if (onlyScriptCounts && named.every((name) => BUILT_IN.includes(name))) return [];
  const options = {
    config: isConfigHidden ? "{}" : scriptValues("--config", "-c").pop(),
    rootDir: scriptValues("--rootDir", "--root-dir").pop(),
    preset: scriptValues("--preset").pop(),
    reporters: named.length > 0 ? named : undefined,
  };
  const projects = scriptValues("--projects");
  const { readConfigs } = loadedModule(/jest-config[/]build[/]index\.js$/);
  const { globalConfig } = await readConfigs(options, projects.length > 0 ? projects : [process.cwd()]);
  const entries = (globalConfig.reporters ?? []).map((entry) => [entry].flat());
  return entries.filter(([name]) => !BUILT_IN.includes(name));
}

module.exports = (globalConfig, context) =>
  loadReporters(find, async (path, options) => {
    const Reporter = await loadDefault(path);
    return new Reporter(globalConfig, options, context);
  });
