module github.com/memstone/memstone/benchmarks/peers/chromem

go 1.26.0

require github.com/philippgille/chromem-go v0.7.0
