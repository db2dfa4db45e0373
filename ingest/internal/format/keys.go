package format

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var keyNames = strings.Fields(`id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.gpg
	.env .env.* *.env .envrc .netrc _netrc .pgpass .npmrc .pypirc .htpasswd .git-credentials *.tfstate *.tfvars
	credentials credentials.json .credentials.json client_secret*.json secrets.json secrets.yaml secrets.yml secrets.toml`)

// privateKey matches a key with its body, in PEM or inside JSON, and not a manual
// that only names the header.
var privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]|[\w-]+: .*)+[A-Za-z0-9+/]{16}|AGE-SECRET-KEY-1[A-Z0-9]{20}`)

// IsKeyName reports whether files of this name hold keys or passwords.
func IsKeyName(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(keyNames, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}
