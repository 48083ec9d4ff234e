a: ["x\" y
  z", &n 'it''s', *n, !!str "1", {"d": e}]  # f
