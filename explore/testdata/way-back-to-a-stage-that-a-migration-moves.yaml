# A bot's way back counts, also when the migration that waited for it moves that stage.
versions:
  - keep_at_least: 50h
    stages:
      - {name: b, run: pass}
      - {name: c}
  - keep_at_least: 50h
    stages:
      - {name: c}
      - {name: b, run: pass}
moves:
  - {do: add}
  - {do: apply}
  - {do: claim}
  - {do: migrate}
  - {do: complete, at: b}
