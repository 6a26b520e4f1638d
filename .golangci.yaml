version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable: [depguard, errorlint, unconvert, nolintlint]
  settings:
    # The table in docs/architecture.md.
    depguard:
      rules:
        temporal-server:
          files: ["$all", "!**/internal/embedded/**"]
          deny:
            - {pkg: go.temporal.io/server, desc: only internal/embedded links the Temporal server}
            - {pkg: github.com/temporalio/ui-server, desc: only internal/embedded links the Temporal UI}
        schemas:
          files: ["**/schemas/**"]
          list-mode: strict
          allow: [$gostd, github.com/stretchr/testify]
        leaves:
          files: ["**/client/**", "**/internal/store/**", "**/internal/tabular/**", "**/internal/expression/**", "**/internal/embedded/**", "**/internal/dial/**", "**/internal/vault/**", "**/internal/spelling/**", "**/internal/times/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/stagework/stagework/schemas
            - github.com/stagework/stagework/internal/spelling
            - github.com/stagework/stagework/internal/times
          deny:
            - {pkg: github.com/stagework/stagework/, desc: these packages know only the vocabulary}
        stages:
          files: ["**/stages/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/stagework/stagework/schemas
            - github.com/stagework/stagework/internal/spelling
            - github.com/stagework/stagework/internal/times
            - github.com/stagework/stagework/internal/expression
          deny:
            - {pkg: github.com/stagework/stagework/, desc: the rules depend on no other part}
            - {pkg: os$, desc: the rules do no I/O}
            - {pkg: net/http, desc: the rules do no I/O}
        steps:
          files: ["**/internal/steps/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/stagework/stagework/schemas
            - github.com/stagework/stagework/internal/spelling
            - github.com/stagework/stagework/internal/times
            - github.com/stagework/stagework/stages
            - github.com/stagework/stagework/internal/store
          deny:
            - {pkg: github.com/stagework/stagework/, desc: a step is the rules and SQL}
            - {pkg: go.temporal.io, desc: a step reaches Temporal only through the outbox}
        activities:
          files: ["**/activities/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/stagework/stagework/schemas
            - github.com/stagework/stagework/stages
            - github.com/stagework/stagework/internal/steps
          deny:
            - {pkg: github.com/stagework/stagework/, desc: an activity changes an item only by a step}
        workflows:
          files: ["**/workflows/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/stagework/stagework/schemas
            - github.com/stagework/stagework/activities
          deny:
            - {pkg: github.com/stagework/stagework/, desc: a workflow reaches the world only through activities}
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - {pkg: github.com/stagework/stagework/server, desc: the engine does not know who calls it}
            - {pkg: github.com/stagework/stagework/client, desc: the engine does not know who calls it}
            - {pkg: github.com/stagework/stagework/worker, desc: the engine does not know who calls it}
            - {pkg: github.com/stagework/stagework/internal/node, desc: the engine does not know who calls it}
        worker:
          files: ["**/worker/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/stagework/stagework/schemas
            - github.com/stagework/stagework/stages
            - github.com/stagework/stagework/client
            - github.com/stagework/stagework/worker
            - github.com/stagework/stagework/internal/dial
          deny:
            - {pkg: github.com/stagework/stagework/, desc: a bot compiles no engine}
            - {pkg: github.com/gin-gonic, desc: a bot compiles no server}
        server:
          files: ["**/server/**", "!$test"]
          deny:
            - {pkg: github.com/stagework/stagework/internal/store, desc: HTTP goes through the engine}
            - {pkg: github.com/stagework/stagework/internal/steps, desc: HTTP goes through the engine}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
