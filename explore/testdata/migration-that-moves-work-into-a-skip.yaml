# A skip must not pass work that a new version has moved before its goal.
versions:
  - stages:
      - {name: a, run: pass, route_to: d}
      - {name: b, run: review}
      - {name: d}
      - {name: f}
  - keep_at_least: 50h
    stages:
      - {name: f}
      - {name: d}
      - {name: b, run: review}
moves:
  - {do: add}
  - {do: apply}
  - {do: migrate, at: f}
