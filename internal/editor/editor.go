// Package editor lets a person change a text in the editor of their choice.
package editor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/memstone/memstone/internal/bom"
)

// Edit returns text as it was saved in $EDITOR or $VISUAL. The text is in a private file
// meanwhile, which is then removed.
func Edit(ctx context.Context, text string, keyboard io.Reader, screen io.Writer) (string, error) {
	file, err := os.CreateTemp("", "memstone-*.txt")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}

	argv := command(file.Name())
	run := exec.CommandContext(ctx, argv[0], argv[1:]...)
	run.Stdin = keyboard
	run.Stdout = screen
	run.Stderr = screen
	if err := run.Run(); err != nil {
		return "", fmt.Errorf("the editor failed, so nothing was changed: %w", err)
	}

	saved, err := os.ReadFile(file.Name())
	if err != nil {
		return "", err
	}
	edited := strings.TrimSuffix(bom.Strip(string(saved)), "\n")
	return strings.TrimSuffix(edited, "\r"), nil
}

// command reads the variable as a shell command, as git does. The file's name is only
// ever an argument.
func command(file string) []string {
	editor := strings.TrimSpace(cmp.Or(os.Getenv("EDITOR"), os.Getenv("VISUAL")))
	if runtime.GOOS == "windows" {
		return append(strings.Fields(cmp.Or(editor, "notepad")), file)
	}
	return []string{"sh", "-c", cmp.Or(editor, "vi") + ` "$1"`, "editor", file}
}
