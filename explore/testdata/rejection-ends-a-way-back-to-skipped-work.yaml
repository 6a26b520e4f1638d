# A rejection takes back the way that the approval had led, to a stage that the item had skipped.
versions:
  - keep_at_least: 1h
    stages:
      - {name: a, when: data.amount > 100, other: ["otherwise: {set: {amount: 20000}}"]}
      - {name: c, run: review, route_to: a, route_when: data.amount < 500000, on_business_error: c}
moves:
  - {do: add, set: amount=20}
  - {do: approve}
  - {do: claim}
  - {do: fail, how: unknown}
  - {do: resolve, how: retry, set: amount=900000}
  - {do: reject}
