# A map must not take an item from a stage that it owes to one that ends it.
versions:
  - keep_at_least: 1h
    stages:
      - {name: c}
      - {name: f, unskippable: true}
  - stages:
      - {name: g, route_to: end}
      - {name: f, unskippable: true}
moves:
  - {do: add}
  - {do: claim}
  - {do: apply}
  - {do: complete, at: end}
  - {do: claim}
  - {do: defer}
  - {do: migrate, at: g}
