runner:
  command:
    - sh
    - -c
    - |
      printf '[profile.flakelab.junit]\npath = "%s"\n' "$1" > "$1.toml"
      exec cargo nextest run --tool-config-file "flakelab:$1.toml" -P flakelab --retries=0 -E "test(/(^|::)$2\$/)"
    - nextest
    - "{{.Report}}"
    - "{{.Test}}"
