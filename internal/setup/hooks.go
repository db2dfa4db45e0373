package setup

import (
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// hookSeconds is the time that an editor gives a hook, which gives up sooner by itself.
const hookSeconds = 15

// hookStyle is how an editor lists its hooks.
type hookStyle struct {
	// start is the event that loads the context even without capture, if there is one.
	start   string
	capture []string
	timeout int // in the editor's unit
	// flat says that an event lists hooks, and not groups of them.
	flat bool
}

// wantedHooks returns the arguments of our hook for each event that is to have one.
func (e Editor) wantedHooks(s *Server) map[string][]string {
	wanted := map[string][]string{}
	if s == nil {
		return wanted
	}
	args := slices.Concat([]string{"hook", e.Name}, s.Shared)
	if e.hooks.start != "" {
		wanted[e.hooks.start] = args
	}
	if s.Capture {
		for _, event := range e.hooks.capture {
			wanted[event] = args
		}
	} else if e.Name == "claude" {
		wanted[e.hooks.start] = slices.Concat([]string{"mcp", "context"}, s.Shared)
	}
	return wanted
}

func (e Editor) putHooks(settings *object, s *Server) error {
	wanted := e.wantedHooks(s)
	if e.hooks.flat && len(wanted) > 0 && settings.index("version") < 0 {
		set(settings, "version", 1)
	}
	change := func(events *object) error {
		for _, event := range append([]string{e.hooks.start}, e.hooks.capture...) {
			if err := e.putHook(events, event, s, wanted[event]); err != nil {
				return err
			}
		}
		return nil
	}
	if len(wanted) > 0 {
		return update(settings, "hooks", change)
	}
	had := settings.index("hooks") >= 0
	err := prune(settings, "hooks", change)
	if e.hooks.flat && had && len(*settings) == 1 {
		remove(settings, "version")
	}
	return err
}

// putHook gives an event our hook, where it stands if it has one. With no args it takes the hook out.
func (e Editor) putHook(events *object, event string, s *Server, args []string) error {
	found := false
	change := func(hooks *[]object) error {
		var kept []object
		for _, hook := range *hooks {
			if isOwnHook(hook, s) {
				if args == nil || found {
					continue
				}
				found = true
				e.setCommand(&hook, s.Program, args)
			}
			kept = append(kept, hook)
		}
		*hooks = kept
		return nil
	}
	if !e.hooks.flat {
		change = inGroups(change)
	}
	if args == nil {
		return prune(events, event, change)
	}
	return update(events, event, func(list *[]object) error {
		if err := change(list); err != nil || found {
			return err
		}
		*list = append(*list, e.newHook(event, s.Program, args))
		return nil
	})
}

// inGroups applies a change to the hooks of each group, and drops a group that it empties.
func inGroups(change func(*[]object) error) func(*[]object) error {
	return func(groups *[]object) error {
		var kept []object
		for _, group := range *groups {
			had := group.index("hooks") >= 0
			if err := prune(&group, "hooks", change); err != nil {
				return err
			}
			if !had || group.index("hooks") >= 0 {
				kept = append(kept, group)
			}
		}
		*groups = kept
		return nil
	}
}

func (e Editor) newHook(event, program string, args []string) object {
	var hook, group object
	if !e.hooks.flat {
		set(&hook, "type", "command")
	}
	e.setCommand(&hook, program, args)
	// Claude Code would take a timeout at the end of a session as leave to wait that long.
	if args[0] == "hook" && event != "SessionEnd" {
		set(&hook, "timeout", e.hooks.timeout)
	}
	if e.hooks.flat {
		return hook
	}
	set(&group, "hooks", []object{hook})
	return group
}

var plainWord = regexp.MustCompile(`^[\w./:=@+,-]+$`)

// setCommand writes a command for a POSIX shell, or on Windows for PowerShell. Claude Code
// may use either there, so it gets its arguments apart if any would need quotes.
func (e Editor) setCommand(hook *object, program string, args []string) {
	remove(hook, "args")
	words := slices.Concat([]string{filepath.ToSlash(program)}, args)
	plain := !slices.ContainsFunc(words, func(word string) bool { return !plainWord.MatchString(word) })
	switch {
	case plain || runtime.GOOS != "windows":
		set(hook, "command", quote(words, `'\''`))
	case e.Name == "claude":
		set(hook, "command", program)
		set(hook, "args", args)
	default:
		set(hook, "command", "& "+quote(words, "''"))
	}
}

func quote(words []string, apostrophe string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", apostrophe) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// ownHook matches a command that setCommand wrote: the program, and then its verb.
var ownHook = regexp.MustCompile(`^(?:& )?((?:'[^']*'|\\'|[^\s'])+) (?:mcp context|hook (?:claude|codex|gemini|cursor))(?: |$)`)

// isOwnHook knows our program by its name, or by the path that s gives it.
func isOwnHook(hook object, s *Server) bool {
	command, _ := get[string](hook, "command") // any other shape is someone else's hook
	if args, _ := get[[]string](hook, "args"); len(args) > 0 {
		command = quote(slices.Concat([]string{filepath.ToSlash(command)}, args), `'\''`)
	}
	parts := ownHook.FindStringSubmatch(command)
	if parts == nil {
		return false
	}
	program := parts[1]
	if strings.Contains(program[strings.LastIndexByte(program, '/')+1:], "memstone") {
		return true
	}
	own, _ := OwnPath() // without it, the name alone decides
	if s != nil {
		own = s.Program
	}
	return program == quote([]string{filepath.ToSlash(own)}, `'\''`)
}
