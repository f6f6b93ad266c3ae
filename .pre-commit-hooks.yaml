- id: flakelab
  name: flakelab
  description: Stops a commit that adds risky test code. Builds flakelab from source.
  entry: flakelab scan --staged
  args: [--fail-on=medium]
  language: rust
  pass_filenames: false

- id: flakelab-system
  name: flakelab
  description: The same, with the flakelab that is already on PATH.
  entry: flakelab scan --staged
  args: [--fail-on=medium]
  language: system
  pass_filenames: false
