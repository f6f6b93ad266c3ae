# Blue against orange, in place of green against red.
version: 1
styles:
  text: "#e6e6e6 on #181818"
  good: "#56b4e9"
  bad: "bold #ff8c42"
  warning: "#f0e442"
  accent: "#d9a0c8"
  quiet: "#a0a0a0"
  selected: "#ffffff on #444444"
  keyword: "#d9a0c8"
  string: "#56b4e9"
  number: "#f0e442"
  comment: "italic #a0a0a0"
