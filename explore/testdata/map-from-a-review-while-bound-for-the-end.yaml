# A map must not take an item from its review to a stage that ends it as it passes by.
versions:
  - stages:
      - {name: e}
      - {name: f, run: review}
  - stages:
      - {name: g, route_to: end}
      - {name: f, run: review}
moves:
  - {do: add}
  - {do: claim}
  - {do: complete, at: end}
  - {do: apply}
  - {do: migrate, at: g}
