# An item that is undone after its last stage must not restart at the end of another order.
versions:
  - stages:
      - {name: a, undo: U, other: ["set: {amount: 900000}"]}
      - {name: b, run: review}
      - {name: U, runs_on: undo}
      - {name: c, when: data.amount < 500000, other: ["otherwise: {set: {amount: 20000}}"]}
  - stages:
      - {name: c, when: data.amount < 500000}
      - {name: b, run: review}
      - {name: U, runs_on: undo}
      - {name: a, undo: U}
moves:
  - {do: add}
  - {do: claim}
  - {do: complete}
  - {do: approve}
  - {do: apply}
  - {do: cancel}
  - {do: claim}
  - {do: migrate}
  - {do: abandon}
  - {do: resolve, how: done}
  - {do: restart}
