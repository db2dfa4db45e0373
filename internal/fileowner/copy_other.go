//go:build !unix

package fileowner

// Copy does nothing here, where a new file inherits its folder's rights.
func Copy(_, _ string) {}
