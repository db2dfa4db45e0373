package setup

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// No TOML library keeps comments and order, so Codex's file is changed line by line. The
// result is parsed, and refused unless it differs from the original in our table alone.

var (
	ownTable    = regexp.MustCompile(`^\s*\[\s*mcp_servers\.["']?memstone["']?\s*\]`)
	ownSubtable = regexp.MustCompile(`^\s*\[\s*mcp_servers\.["']?memstone["']?\.`)
	anyTable    = regexp.MustCompile(`^\s*\[`)
	ownKey      = regexp.MustCompile(`^\s*(?:command|args)\s*=`)
)

func planTOML(path string, s *Server) (File, error) {
	data, err := readSettings(path)
	if err != nil {
		return File{}, err
	}
	others, _, err := splitTOML(data)
	if err != nil {
		return File{}, fmt.Errorf("cannot read the settings in %s, so nothing was changed: %w", path, err)
	}
	edited := editTOML(string(data), s)
	othersAfter, entry, err := splitTOML([]byte(edited))
	if err != nil || !reflect.DeepEqual(others, othersAfter) || (entry == nil) != (s == nil) {
		return File{}, fmt.Errorf("cannot change the server in %s, so nothing was changed; list servers there as tables, such as [mcp_servers.memstone]", path)
	}
	f := File{Path: path, Changed: edited != string(data), Content: []byte(edited)}
	f.Removed = f.Changed && strings.TrimSpace(edited) == "" && isPlainFile(path)
	return f, nil
}

// splitTOML returns the settings without our server, and our server if it is there.
func splitTOML(data []byte) (others, entry map[string]any, err error) {
	others = map[string]any{}
	if err := toml.Unmarshal(data, &others); err != nil {
		return nil, nil, err
	}
	servers, _ := others["mcp_servers"].(map[string]any)
	entry, _ = servers[serverName].(map[string]any)
	delete(servers, serverName)
	if len(servers) == 0 {
		delete(others, "mcp_servers")
	}
	return others, entry, nil
}

// editTOML sets our table's command and arguments and keeps its other keys, or removes
// the table if s is nil.
func editTOML(text string, s *Server) string {
	var kept []string
	header := -1
	inTable, inSubtable := false, false
	value := "" // the lines so far of a key that is being dropped
	for line := range strings.Lines(text) {
		if value == "" && anyTable.MatchString(line) {
			inTable = ownTable.MatchString(line)
			inSubtable = ownSubtable.MatchString(line)
			if inTable {
				header = len(kept)
			}
		}
		isComment := strings.HasPrefix(strings.TrimSpace(line), "#")
		switch {
		case s == nil && (inTable || inSubtable) && !isComment:
		case value != "" || inTable && ownKey.MatchString(line):
			value += line
			if toml.Unmarshal([]byte(value), new(map[string]any)) == nil {
				value = ""
			}
		default:
			kept = append(kept, strings.TrimSuffix(line, "\n")+"\n")
		}
	}
	switch {
	case s == nil && header < 0:
		return text
	case s == nil:
		if header > 0 && header == len(kept) && kept[header-1] == "\n" { // the blank line that came with it
			kept = kept[:header-1]
		}
		return strings.Join(kept, "")
	case header < 0:
		if len(kept) > 0 {
			kept = append(kept, "\n")
		}
		header = len(kept)
		kept = append(kept, "[mcp_servers.memstone]\n")
	}
	// JSON's strings and lists of them are TOML's too.
	keys := fmt.Sprintf("command = %s\nargs = %s\n", encode(s.Program), encode(s.args()))
	return strings.Join(slices.Insert(kept, header+1, keys), "")
}
