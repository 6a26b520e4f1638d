# A rejection takes back the way that the approval had led, to a stage that the item was added past.
versions:
  - keep_at_least: 1h
    stages:
      - {name: a, repeatable: "true", max_attempts: 3}
      - {name: b, run: review, route_to: a, on_business_error: e}
      - {name: e}
moves:
  - {do: add, at: b}
  - {do: approve}
  - {do: claim}
  - {do: wait, how: 11m}
  - {do: edit, set: due=2027-03-02}
  - {do: reject}
