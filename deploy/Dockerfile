# From the repository's root: docker build -f deploy/Dockerfile -t badday .
FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /badday ./cmd/badday

# Alpine brings the shell that shards.yaml and CI jobs need, and root certificates.
FROM alpine:3.22
RUN install -d -o 65532 -g 65532 /data
COPY --from=build /badday /usr/local/bin/badday
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["badday"]
