# A hold waits behind a join to which a restart leads.
versions:
  - keep_at_least: 50h
    stages:
      - {name: a, on_business_error: a, split: true, other: ["join: all_succeeded"]}
moves:
  - {do: add}
  - {do: claim}
  - {do: complete}
  - {do: split, how: failed}
  - {do: claim}
  - {do: complete}
  - {do: split}
  - {do: halt}
  - {do: count, how: failed}
  - {do: drop}
  - {do: restart}
