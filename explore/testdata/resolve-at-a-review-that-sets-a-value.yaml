# An earlier approval does not cover what a review's `set` makes of later data.
versions:
  - stages:
      - {name: a, repeatable: "true", route_to: d2}
      - {name: b, run: review, split: true, other: ["set: {iban: 'data.ref + \"x\"'}"]}
      - {name: d2}
      - {name: f, when: data.amount > 100}
moves:
  - {do: add}
  - {do: claim}
  - {do: complete, set: amount=20}
  - {do: approve}
  - {do: split}
  - {do: attach, how: shot.png}
  - {do: reject}
  - {do: restart, at: f}
  - {do: approve}
  - {do: restart}
  - {do: claim}
  - {do: complete, set: ref=R2}
