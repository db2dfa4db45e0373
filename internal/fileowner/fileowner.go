// Package fileowner keeps root from leaving files in another user's store that
// the user cannot open. For any other user, and on Windows, it does nothing.
package fileowner

import "path/filepath"

// Inherit gives path to the owner of the folder that holds it.
func Inherit(path string) { Copy(filepath.Dir(path), path) }
