//go:build wine

package storage_test

import _ "unsafe" // for linkname

// Wine 8 lacks the newer way to delete a file, and answers it with an error after which
// os.RemoveAll does not try the older. This is the switch with which Go's own tests do.
//
//go:linkname deleteTheOlderWay internal/syscall/windows.TestDeleteatFallback
var deleteTheOlderWay bool

func init() { deleteTheOlderWay = true }
