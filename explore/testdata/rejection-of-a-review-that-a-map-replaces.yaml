# The approval of the review that a map names settles what the former one had rejected.
versions:
  - stages:
      - {name: b, run: review}
  - stages:
      - {name: b2, run: review}
      - {name: f}
moves:
  - {do: add}
  - {do: reject}
  - {do: restart}
  - {do: apply}
  - {do: migrate, at: b2}
  - {do: approve}
  - {do: drop}
  - {do: restart}
