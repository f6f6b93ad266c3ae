runner:
  command: [python3, -m, xmlrunner, --output-file, "{{.Report}}", -k, "*.{{.Name}}", "{{.File}}"]
