# Deep colours on paper.
version: 1
styles:
  text: "#22272e on #fafaf7"
  good: "#1a6e2e"
  bad: "bold #b81d2a"
  warning: "#835400"
  accent: "#0a5fb4"
  quiet: "#5f6873"
  selected: "#000000 on #cfe0f7"
  keyword: "#7a35b8"
  string: "#1a6e2e"
  number: "#9c4408"
  comment: "italic #5f6873"
