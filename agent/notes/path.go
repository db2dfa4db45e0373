package notes

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/memstone/memstone/internal/fault"
)

const (
	root     = "/memories"
	maxPath  = 1024
	maxDepth = 32
)

// encoded matches a percent-encoded dot, slash, backslash, NUL or percent sign, also in
// the %u and overlong UTF-8 forms.
var encoded = regexp.MustCompile(`(?i)%(u00)?(2e|2f|5c|00|25)|%(c0|c1|e0%80)|%u(ff0e|ff0f|ff3c|2215|2216)`)

// canonical returns the one spelling of a path. Nothing here touches a file system, but
// a program may copy notes to one, so whatever could be read as a way out is refused
// and not resolved.
func canonical(argument, path string) (string, error) {
	switch {
	case path == "":
		return "", missing(argument)
	case len(path) > maxPath:
		return "", fault.Invalid("Error: The path is %d bytes long and the limit is %d", len(path), maxPath)
	}
	split := func(path string) []string {
		return slices.DeleteFunc(strings.Split(path, "/"), func(s string) bool { return s == "" || s == "." })
	}
	segments := split(norm.NFC.String(path))
	clean, plain := "/"+strings.Join(segments, "/"), norm.NFKC.String(path)
	climbs := slices.ContainsFunc(split(plain), func(s string) bool { return strings.Trim(s, ". ") == "" })
	hidden := !utf8.ValidString(path) || strings.ContainsFunc(plain, func(r rune) bool {
		return r == '\\' || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
	})
	switch {
	case path[0] != '/' || clean != root && !inside(clean, root) || climbs || hidden || encoded.MatchString(plain):
		return "", fault.Invalid("Error: The path %q is not allowed. Give a plain path under %s, with no \"..\", backslash or encoded character.", path, root)
	case len(segments) > maxDepth:
		return "", fault.Invalid("Error: The path is %d levels deep and the limit is %d", len(segments), maxDepth)
	}
	return clean, nil
}

func inside(path, directory string) bool { return strings.HasPrefix(path, directory+"/") }

func missing(argument string) error {
	return fault.Invalid("Error: The parameter `%s` is required for this command", argument)
}
