# Soft colours on a dark ground.
version: 1
styles:
  text: "#d8dee9 on #1c2028"
  good: "#98d27c"
  bad: "bold #ff7b86"
  warning: "#ecc675"
  accent: "#74c3f0"
  quiet: "#8f9bb0"
  selected: "#ffffff on #3a4760"
  keyword: "#d0a0f0"
  string: "#98d27c"
  number: "#f0a878"
  comment: "italic #8f9bb0"
