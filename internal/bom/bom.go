// Package bom reads text that may start with a byte order mark, as Windows programs
// save it. Text with a mark becomes UTF-8 without one. Other text is left as it is,
// so that the caller can still refuse bytes that are not UTF-8.
package bom

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Strip returns text without its mark.
func Strip[T string | []byte](text T) T {
	stripped, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), []byte(text)) // these decoders replace bad bytes, and never fail
	return T(stripped)
}

// Reader is Strip for a stream.
func Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
