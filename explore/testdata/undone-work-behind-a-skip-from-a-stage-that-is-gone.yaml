# A restart from the beginning must not keep a skip past undone work.
versions:
  - stages:
      - {name: V, runs_on: undo}
      - {name: a, undo: V, route_to: d}
      - {name: c, run: review}
      - {name: d}
  - stages:
      - {name: V, runs_on: undo}
      - {name: a, undo: V, route_to: d}
      - {name: d}
moves:
  - {do: add}
  - {do: claim}
  - {do: drop, insist: true}
  - {do: apply}
  - {do: resolve, how: done}
  - {do: claim}
  - {do: migrate}
  - {do: fail}
  - {do: resolve, how: done}
  - {do: restart}
