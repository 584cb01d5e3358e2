# build, demo, test and dist need only Go (and dist, tar and zip).
# lint, integration and bench install what they need into BADDAY_CACHE.

export BADDAY_CACHE ?= $(HOME)/.cache/badday
TOOLS     := PATH="$(BADDAY_CACHE)/bin:$(BADDAY_CACHE)/python/bin:$$PATH"
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
SHIPPED    = README.md CHANGELOG.md LICENSE action.yml docs deploy examples
LDFLAGS    = -X main.version=$(VERSION)

.PHONY: build demo test lint integration bench dist clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/badday

demo: build
	bin/badday demo

# TESTFLAGS go to go test, as in: make test TESTFLAGS=-race
test:
	go test $(TESTFLAGS) ./...

lint:
	bash .ci/install golangci python protocols node
	$(TOOLS) golangci-lint run
	cd integration && $(TOOLS) golangci-lint run
	$(TOOLS) ruff check
	$(TOOLS) ruff format --check
	$(TOOLS) mypy --strict --allow-untyped-calls --cache-dir "$(BADDAY_CACHE)/mypy" examples/python $(wildcard integration/testdata/*.py)
	$(TOOLS) mypy --strict --cache-dir "$(BADDAY_CACHE)/mypy-protocols" --python-executable "$(BADDAY_CACHE)/protocols/bin/python" integration/testdata/protocols
	cd examples/typescript && $(TOOLS) npm run --silent lint

integration:
	bash .ci/install debian actionlint python protocols node
	go test -C integration -count=1 -timeout=15m $(TESTFLAGS) ./...

# ROWS picks measurements, as in: make bench ROWS="calls held". A peer that
# cannot be installed is left out, and the table says so.
bench: build
	-bash .ci/install wrk jq k6 toxiproxy wiremock aimock kneepoint
	go build -o bin/ ./bench
	$(TOOLS) bin/bench $(ROWS)

dist: $(addprefix dist/,$(PLATFORMS))
	cd dist && shasum -a 256 badday_$(VERSION)_* >SHA256SUMS

# dist/OS/ARCH packs one platform's static binary.
dist/%: NAME = badday_$(VERSION)_$(*D)_$(*F)
dist/%:
	CGO_ENABLED=0 GOOS=$(*D) GOARCH=$(*F) go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o dist/$(NAME)/ ./cmd/badday
	git ls-files $(SHIPPED) | tar -cf - -T - | tar -xf - -C dist/$(NAME)
	cd dist && $(if $(filter windows,$(*D)),zip -qr $(NAME).zip,tar -czf $(NAME).tar.gz) $(NAME) && rm -r $(NAME)

clean:
	rm -rf bin dist
