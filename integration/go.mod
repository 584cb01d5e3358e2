module github.com/badday/badday/integration

go 1.26.0

require github.com/badday/badday v0.0.0

require (
	github.com/stretchr/testify v1.12.1 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
)

replace github.com/badday/badday => ../
