package setup

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
)

// remoteScope names a repository by its remote, or returns "" if it has none. A clone of
// a folder is the same project as that folder.
func remoteScope(common, root string) string {
	const maxClones = 4 // of clones
	scope := ""
	for range maxClones {
		address := remoteAddress(common)
		if address == "" {
			break
		}
		if identity, ok := identityOf(address); ok {
			return scopeOf(path.Base(identity), identity)
		}
		folder := filepath.FromSlash(strings.TrimPrefix(address, "file://"))
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(root, folder)
		}
		root = resolve(folder)
		var ok bool
		if common, ok = commonDir(filepath.Join(root, ".git")); !ok {
			common = root // a bare repository
		}
		scope = pathScope(common)
	}
	return scope
}

// remoteAddress returns the URL of origin, or else of the first remote.
func remoteAddress(common string) string {
	settings := config.New()
	// What was read before a line that cannot be parsed still counts.
	_ = config.NewDecoder(strings.NewReader(readSmall(filepath.Join(common, "config")))).Decode(settings)
	address := ""
	for _, remote := range settings.Section("remote").Subsections {
		if urls := remote.OptionAll("url"); len(urls) > 0 && (address == "" || remote.Name == "origin") {
			address = urls[0]
		}
	}
	return address
}

var (
	urlAddress = regexp.MustCompile(`^[\w+]+://(?:.*@)?([^/:@]+)(?::\d*)?/([^?#]*)`)
	scpAddress = regexp.MustCompile(`^(?:[^/]*@)?([^/:@]{2,}):/?([^/].*)`)
)

// identityOf returns a remote's host and path, which are the same over SSH and HTTPS and
// hold no user, password or query. It reports false for a folder.
func identityOf(address string) (string, bool) {
	parts := urlAddress.FindStringSubmatch(address)
	if parts == nil {
		parts = scpAddress.FindStringSubmatch(address)
	}
	if parts == nil || strings.HasPrefix(address, "file://") {
		return "", false
	}
	return strings.ToLower(parts[1] + "/" + strings.TrimSuffix(strings.Trim(parts[2], "/"), ".git")), true
}
