runner:
  folders:
    tagged: {tags: [integration], args: [-short], env: {REGION: north}}
