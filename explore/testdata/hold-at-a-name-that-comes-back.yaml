# A name that comes back is new to the item, and so may be held.
versions:
  - stages:
      - {name: a, repeatable: "false", runs_on: always}
  - stages:
      - {name: a3, undo: V, repeatable: "false", runs_on: always}
      - {name: V, runs_on: undo}
  - stages:
      - {name: a, repeatable: "false", runs_on: always}
moves:
  - {do: add}
  - {do: claim}
  - {do: apply}
  - {do: complete}
  - {do: restart}
  - {do: resolve, how: done}
  - {do: restart}
  - {do: cancel}
  - {do: apply}
  - {do: claim}
  - {do: complete}
  - {do: restart, at: a}
