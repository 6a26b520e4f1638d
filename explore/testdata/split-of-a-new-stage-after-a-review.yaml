# The split that follows a resolve may have to wait for a review.
versions:
  - stages:
      - {name: a, run: review}
      - {name: d}
      - {name: e, split: true}
  - keep_at_least: 50h
    stages:
      - {name: a, run: review}
      - {name: b, run: pass}
      - {name: h, split: true}
      - {name: e, split: true}
moves:
  - {do: add}
  - {do: approve}
  - {do: claim}
  - {do: complete}
  - {do: claim}
  - {do: complete}
  - {do: split}
  - {do: apply}
  - {do: restart, at: b, insist: true}
  - {do: edit, set: ref=R1}
