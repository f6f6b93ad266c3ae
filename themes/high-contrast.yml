# Pure colours on black, and nothing dimmed.
version: 1
styles:
  text: "#ffffff on #000000"
  good: "bold #40ff40"
  bad: "bold underlined #ff9090"
  warning: "bold #ffff00"
  accent: "bold #00ffff"
  quiet: "#e0e0e0"
  selected: "bold #000000 on #ffffff"
  keyword: "bold #ff9cff"
  string: "#40ff40"
  number: "#00ffff"
  comment: "#e0e0e0"
