# All but `race` is built without cgo, so one build cache serves the binary, the tests and the linter.
export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -ldflags "-s -w -X main.version=$(VERSION)"
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
# Set this empty to build archives from the ordinary build cache.
TRIMPATH ?= -trimpath
DIST ?= dist
# How long `make fuzz` gives each target, and a pattern that picks some of them by name.
FUZZTIME ?= 10m
FUZZ ?= Fuzz
# The detector needs cgo, and so fills the build cache a second time. None of these packages links Temporal's server.
# SQLite is left unwatched: its memory is outside Go's heap, and watching it only slows the tests.
RACE := -race -gcflags='modernc.org/...=-race=false -d=checkptr=0'
RACED := ./internal/core/... ./internal/engine/... ./internal/storage/store ./internal/lib/tasks
# With WITH_RACE=1, `make test` leaves those packages to `make race`.
TESTED_APART = ./e2e $(if $(WITH_RACE),$(RACED))

.PHONY: help build demo test windows wine race race-build lint bench soak torture explore fuzz abuse packages dist

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Write bin/stagework; the first build compiles Temporal and takes minutes
	go build $(LDFLAGS) -o bin/stagework ./cmd/stagework

demo: build ## Run example processes, and print where to look
	bin/stagework demo

test: export STAGEWORK_TEST_BINARY := $(CURDIR)/bin/stagework
test: build ## Run all tests; those that lack PostgreSQL, Dovecot, Chromium, Python or Temporal's CLI are skipped
	go test -vet=off -count=1 $$(go list ./... | grep -vxF "$$(go list $(TESTED_APART))")
	go test -vet=off -count=1 -v -timeout 25m -parallel 4 -skip UnderWine ./e2e
	@if command -v python3 >/dev/null || [ "$$CI" = true ]; then python3 -m unittest discover -s clients/python/tests -t clients/python; \
	else echo "skipping the Python tests: there is no python3"; fi

# This binary is only for tests, so the compiler saves the time of optimizing all but Go's own packages and libc.
windows: ## Write bin/stagework.exe for `make wine`; the first build compiles Temporal again
	GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l -dwarf=false' \
		-gcflags=std=-dwarf=false -gcflags=modernc.org/libc/...=-dwarf=false $(LDFLAGS) -o bin/stagework.exe ./cmd/stagework

wine: export STAGEWORK_TEST_BINARY := $(CURDIR)/bin/stagework
wine: export STAGEWORK_TEST_WINDOWS_BINARY := $(CURDIR)/bin/stagework.exe
wine: build windows ## Test the Windows binary; it is skipped without Wine and mingw's C compiler
	go test -vet=off -count=1 -v -run UnderWine ./e2e

race: ## Run the tests of the engine and its store under the race detector; it needs a C compiler
	CGO_ENABLED=1 go test -vet=off -count=1 $(RACE) $(RACED)

race-build:
	CGO_ENABLED=1 go list -export -test $(RACE) $(RACED) >/dev/null

lint packages: export DOTNET_CLI_TELEMETRY_OPTOUT := 1
lint packages: export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE := true
lint packages: export DOTNET_GENERATE_ASPNET_CERTIFICATE := false
lint packages: export DOTNET_NOLOGO := 1
lint packages: export MSBUILDDISABLENODEREUSE := 1
lint: ## Run golangci-lint, ruff, mypy, and the analyzers and formatter of .NET
	golangci-lint run
	cd bench/river && golangci-lint run --config ../../.golangci.yaml
	ruff check clients/python && ruff format --check clients/python
	ruff check --line-length 120 e2e torture && ruff format --check --line-length 120 e2e torture
	cd clients/python && mypy
	cd clients/dotnet && dotnet build -m:1 -v:q --no-incremental && dotnet format --verify-no-changes --no-restore
	dotnet format whitespace torture/testdata/dotnet --folder --verify-no-changes

bench: build ## Measure against bare Temporal and plain SQL, and write bench/results.json
	go run ./bench $(ARGS)

soak: build ## Measure the engine's memory over 50,000 items
	go run ./bench -only soak $(ARGS)

torture: ## Kill engines, bots and servers under load, and verify the promises
	go run ./torture $(ARGS)

explore: ## Drive items through random processes for 100 million steps, and verify the promises
	go run ./explore $(ARGS)

# Only our own code guides the fuzzer. `go test -fuzz` would compile SQLite and every other library again for that.
fuzz: ## Fuzz each parser for ten minutes; an input that fails is written to its package's testdata/fuzz
	@set -e; for found in $$(grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | sed 's/:func /:/' | sort); do \
		package=$${found%/*}; target=$${found##*:}; \
		echo $$target | grep -Eq '$(FUZZ)' || continue; \
		echo "== $$target"; \
		go test -c -vet=off -gcflags="$$(go list -m)/...=-d=libfuzzer" -o bin/fuzz.test $$package; \
		(cd $$package && "$(CURDIR)/bin/fuzz.test" -test.run '^$$' -test.fuzz "^$$target$$" -test.fuzztime $(FUZZTIME) \
			-test.fuzzminimizetime 200x -test.fuzzcachedir "$(CURDIR)/bin/fuzz-cache"); \
	done

abuse: build ## Send each request at its limit and at ten times that, to an engine capped at 1 GB (Linux)
	STAGEWORK_TEST_BINARY=$(CURDIR)/bin/stagework go run ./abuse $(ARGS)

packages: ## Write the Python wheel and the NuGet package into packages/; it needs pip and the .NET 8 SDK
	rm -f packages/*.whl packages/*.nupkg
	python3 -m pip wheel --quiet --no-index --no-deps --wheel-dir packages ./clients/python
	dotnet pack clients/dotnet/Stagework -m:1 -v:q --artifacts-path bin/dotnet-packages --output packages

# An archive has the whole source, since the manual's examples, the Go SDK and the compose file's image need it.
# Git says which files those are, so that no data folder or key that lies beside them gets in.
dist: packages ## Write an archive for each platform, with checksums, into dist/; run it in a clone
	mkdir -p "$(DIST)" && rm -f "$(DIST)"/stagework-*.tar.gz "$(DIST)"/stagework-*.zip
	@set -e; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	git ls-files > "$$work/files"; tar -cf "$$work/source.tar" -T "$$work/files" packages; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=stagework-$(VERSION)-$$os-$$arch; echo $$name; \
		GOOS=$$os GOARCH=$$arch go build $(TRIMPATH) $(LDFLAGS) -o "$$work/$$name/" ./cmd/stagework; \
		tar -xf "$$work/source.tar" -C "$$work/$$name"; \
		(cd "$$work" && if [ $$os = windows ]; then zip -qr $$name.zip $$name; else tar -czf $$name.tar.gz $$name; fi); \
		mv "$$work/$$name".* "$(DIST)"; \
	done
	cd "$(DIST)" && $$(command -v sha256sum || echo shasum -a 256) stagework-* > SHA256SUMS
