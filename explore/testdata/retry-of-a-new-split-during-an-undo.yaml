# A split that a person has called not done is no completed work, also in an undo.
versions:
  - stages:
      - {name: a, repeatable: "true"}
  - keep_at_least: 1h
    stages:
      - {name: a3, undo: V, repeatable: "true"}
      - {name: h, split: true}
      - {name: V, run: review, runs_on: undo}
moves:
  - {do: add}
  - {do: claim}
  - {do: children}
  - {do: complete}
  - {do: apply}
  - {do: restart}
  - {do: claim}
  - {do: fail, how: unknown}
  - {do: resolve, how: done}
  - {do: resolve, how: retry}
  - {do: approve}
  - {do: restart}
