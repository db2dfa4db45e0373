package web

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

// browser drives one page of headless Chromium over its debugging pipe.
type browser struct {
	*testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
}

func startBrowser(t *testing.T) *browser {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	profile, err := os.MkdirTemp("", "memstone-browser-")
	check(t, err)
	cmd := exec.Command(testenv.Program(t, "chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirIn, commands, err := os.Pipe()
	check(t, err)
	replies, theirOut, err := os.Pipe()
	check(t, err)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	check(t, cmd.Start())
	_, _ = theirIn.Close(), theirOut.Close()
	t.Cleanup(func() { _, _, _ = commands.Close(), cmd.Wait(), os.RemoveAll(profile) }) // it exits when the pipe closes
	check(t, replies.SetReadDeadline(time.Now().Add(3*time.Minute)))
	b := &browser{T: t, commands: commands, replies: bufio.NewReader(replies)}
	target := b.call("Target.createTarget", `{"url": "about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", fmt.Sprintf(`{"targetId": %q, "flatten": true}`, target)).SessionID
	b.call("Emulation.setDeviceMetricsOverride", `{"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": false}`)
	b.call("Emulation.setFocusEmulationEnabled", `{"enabled": true}`)
	b.call("Runtime.enable", `{}`)
	return b
}

type browserResult struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value json.RawMessage }
}

func (b *browser) call(method, params string) browserResult {
	b.Helper()
	b.lastID++
	session := ""
	if b.session != "" {
		session = fmt.Sprintf(`"sessionId": %q, `, b.session)
	}
	_, err := fmt.Fprintf(b.commands, "{%s\"id\": %d, \"method\": %q, \"params\": %s}\x00", session, b.lastID, method, params)
	check(b.T, err)
	for {
		line, err := b.replies.ReadBytes(0)
		check(b.T, err)
		var reply struct {
			ID     int
			Method string
			Error  json.RawMessage
			Result browserResult
		}
		check(b.T, json.Unmarshal(line[:len(line)-1], &reply))
		if reply.Error != nil || reply.Method == "Runtime.exceptionThrown" {
			b.Fatalf("%s: %s", method, line)
		}
		if reply.ID == b.lastID {
			return reply.Result
		}
	}
}

func quoted(text string) []byte { data, _ := json.Marshal(text); return data }

func (b *browser) eval(script string) string {
	b.Helper()
	return string(b.call("Runtime.evaluate", fmt.Sprintf(`{"expression": %s, "returnByValue": true}`, quoted(script))).Result.Value)
}

// until waits for a script to give true.
func (b *browser) until(script string) {
	b.Helper()
	for range 600 {
		if b.eval(script) == "true" {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	b.Fatalf("never true: %s\nthe page says %s", script, b.eval("document.body.innerText"))
}

func (b *browser) sees(selector, text string) {
	b.Helper()
	b.until(fmt.Sprintf(`document.querySelector(%q)?.textContent.includes(%s)`, selector, quoted(text)))
}

func (b *browser) press(keys ...string) {
	codes := map[string]string{"Enter": `13, "text": "\r"`, "Tab": "9", "Escape": "27", "ArrowDown": "40", "Home": "36", "ArrowRight": "39", "/": `191, "text": "/"`}
	for _, key := range keys {
		for _, kind := range []string{"keyDown", "keyUp"} {
			b.call("Input.dispatchKeyEvent", fmt.Sprintf(`{"type": %q, "key": %q, "windowsVirtualKeyCode": %s}`, kind, key, codes[key]))
		}
	}
}

func (b *browser) write(text string) {
	b.call("Input.insertText", fmt.Sprintf(`{"text": %s}`, quoted(text)))
}

// activate presses Enter on the element under a selector whose text starts with a label.
func (b *browser) activate(selector, label string) {
	b.Helper()
	b.until(fmt.Sprintf(`(e => (e?.focus(), e === document.activeElement))([...document.querySelectorAll(%q)].find(e => e.textContent.startsWith(%q)))`, selector, label))
	b.press("Enter")
}

// screenshots names a folder for pictures of the page, if any are wanted.
var screenshots = os.Getenv("MEMSTONE_TEST_SCREENSHOTS")

func (b *browser) screenshot(name string) {
	if screenshots != "" {
		check(b.T, os.WriteFile(filepath.Join(screenshots, strings.ToLower(name)+".png"), b.call("Page.captureScreenshot", `{}`).Data, 0o644))
	}
}
