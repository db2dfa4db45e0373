//go:build purego || !(amd64 || arm64)

package kernel

func assembly() []set { return nil }
