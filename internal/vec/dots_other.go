//go:build purego || !(amd64 || arm64)

package vec

func assembly() []kernel { return nil }

// Prefetch does nothing without assembly.
func Prefetch(*uint32) {}
