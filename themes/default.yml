# The terminal's own colours, so that it reads on any background.
# A style is any of: bold, dim, italic, underlined, reversed; a colour; `on` and a colour.
version: 1
styles:
  text: default
  good: green
  bad: bold red
  warning: yellow
  accent: cyan
  quiet: dim
  strong: bold
  selected: reversed
  keyword: magenta
  string: green
  number: cyan
  comment: dim italic
