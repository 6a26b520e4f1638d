# "Done" at a stage without a bot makes no more children.
versions:
  - keep_at_least: 1h
    stages:
      - {name: a}
      - {name: b, route_to: a, route_when: data.ref == nil, other: ["set: {ref: '\"set\"'}"]}
      - {name: c, run: pass, route_to: c, split: true}
moves:
  - {do: add}
  - {do: claim}
  - {do: fail}
  - {do: restart, at: c}
  - {do: split}
  - {do: drop}
  - {do: restart, at: b}
