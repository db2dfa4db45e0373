package main

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

var (
	commandLine = regexp.MustCompile(`^  ([a-z][\w-]*) `)
	// flagLine captures a flag's letter, its name, and the name of its value if it has one.
	flagLine = regexp.MustCompile(`^  (?:-(\w), |    )--([\w-]+)(?: (\S+))?`)
)

// addCommand adds a command, its flags and the commands below it, as --help shows them.
func (s surface) addCommand(ctx context.Context, program string, path []string) error {
	help, err := output(ctx, "", program, append(slices.Clone(path), "--help")...)
	if err != nil {
		return err
	}
	for _, name := range s.addHelp(path, string(help)) {
		if err := s.addCommand(ctx, program, append(slices.Clone(path), name)); err != nil {
			return err
		}
	}
	return nil
}

// addHelp adds what one page of help shows, and returns the commands that it lists. The
// global flags are recorded once, with the top command.
func (s surface) addHelp(path []string, help string) (subcommands []string) {
	command := s.offer("cli %s", strings.Join(append([]string{"memstone"}, path...), " "))
	section := ""
	for line := range strings.SplitSeq(help, "\n") {
		if !strings.HasPrefix(line, " ") {
			section = line
			continue
		}
		if match := commandLine.FindStringSubmatch(line); match != nil && section == "Available Commands:" {
			subcommands = append(subcommands, match[1])
		}
		match := flagLine.FindStringSubmatch(line)
		if match == nil || section != "Flags:" || match[2] == "help" {
			continue
		}
		letter := match[1]
		flag := s.offer("%s --%s", command, match[2])
		value := match[3]
		if letter != "" {
			s.offer("%s is also -%s", flag, letter)
		}
		if value == "" || strings.Contains(value, "[=") {
			s.offer("%s stands alone", flag)
		}
		if value != "" {
			s.offer("%s takes a value", flag)
		}
	}
	return subcommands
}
