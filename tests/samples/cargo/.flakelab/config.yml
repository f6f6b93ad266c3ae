runner:
  folders:
    shop/tests: {features: [extra]}
