# A map must not take an item from a stage that it owes to a review that ends it.
versions:
  - keep_at_least: 1h
    stages:
      - {name: c}
      - {name: f, unskippable: true}
  - stages:
      - {name: g, run: review, route_to: end, route_when: data.amount > 100}
      - {name: f, unskippable: true}
moves:
  - {do: add}
  - {do: claim}
  - {do: apply}
  - {do: complete, at: end}
  - {do: claim}
  - {do: defer}
  - {do: migrate, at: g}
