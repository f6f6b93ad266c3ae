# flakelab's settings for this repository. Every key is optional, and the values shown are the defaults or examples.
# Found here: RUNNERS
version: 1

# lang: en

# scan:
#   enabled: true
#   fail_on: none              # critical, high, medium, low, info or any
#   rerun: 0                   # attempts per flagged test; above 0 it needs `flakelab trust`
#   mock_threshold: 8
#   rules: {over-mock: off}    # on, off or a severity; `flakelab rules` lists them
#   test_paths: []
#   exclude: [tests/fixtures]
#   custom_rules: []

# runner:                      # only where what was found is not enough
#   args: []
#   env: {TZ: UTC}
#   tags: []                   # Go
#   features: []               # Cargo
#   before_each: [./reset-db]
#   after_each: [./collect-logs]
#   folders:
#     web: {use: vitest}
#     legacy: {command: [./run-one, "{{.File}}", "{{.Test}}", --junit, "{{.Report}}"]}

# run:
#   retries: 0
#   exclude: []
#   default_branch: main
#   command: [make, test]      # your own command, in place of the built-in runners
#   reports: [junit.xml]       # and where it writes its reports
#   failure_codes: []          # the exit codes that mean only that tests failed

# gate:
#   accept_retried_pass: false
#   allow_still_failing: false
#   exemptions:
#     - {test: "an exact test ID", evidence: "why the cause is external", remove_when: "the condition"}

# quarantine: {auto: true, flip_rate: 0.25, window: 30, min_runs: 5, consecutive: 3, expiry_days: 30}

# coverage: {max_drop: 2.0, window: 5}

# covers:                      # for `run --select`: what imports cannot show
#   "*.md": []
