# A restart must not follow a skip whose goal a new version has moved to the front.
versions:
  - keep_at_least: 1h
    stages:
      - {name: a, run: review, split: true}
      - {name: b, runs_on: error}
  - keep_at_least: 50h
    stages:
      - {name: b, runs_on: error}
      - {name: a, run: review, split: true}
moves:
  - {do: add, at: b}
  - {do: approve}
  - {do: split, how: failed}
  - {do: apply}
  - {do: claim}
  - {do: complete}
  - {do: restart}
