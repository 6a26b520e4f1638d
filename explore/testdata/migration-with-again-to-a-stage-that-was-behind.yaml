# `again` also covers a new stage that an earlier version has put behind the item.
versions:
  - stages:
      - {name: a}
      - {name: c}
  - keep_at_least: 1h
    stages:
      - {name: a2}
      - {name: c}
  - keep_at_least: 50h
    stages:
      - {name: c}
      - {name: a2}
moves:
  - {do: add}
  - {do: claim}
  - {do: complete}
  - {do: apply}
  - {do: drop}
  - {do: restart}
  - {do: apply}
  - {do: migrate, insist: true}
