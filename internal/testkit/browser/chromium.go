package browser

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

// chromium speaks the DevTools protocol over a pair of pipes.
type chromium struct {
	commands *os.File
	pipe     *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
}

// Chromium starts Chromium for the length of a test, or skips the test.
func Chromium(t testing.TB) *Browser {
	profile := newProfile(t)
	cmd := exec.Command(testenv.Program(t, "chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.Env = append(os.Environ(), "TZ="+Zone)
	theirIn, commands, err := os.Pipe()
	must(t, err)
	replies, theirOut, err := os.Pipe()
	must(t, err)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	testenv.Need(t, "a Chromium that starts", cmd.Start())
	must(t, theirIn.Close())
	must(t, theirOut.Close())
	t.Cleanup(func() {
		_ = commands.Close() // it exits when the pipe closes
		_ = cmd.Wait()
	})

	c := &chromium{commands: commands, pipe: replies, replies: bufio.NewReader(replies)}
	must(t, replies.SetReadDeadline(time.Now().Add(2*patience)))
	must(t, c.send("Browser.getVersion", object{}))
	_, err = c.replies.ReadBytes(0)
	testenv.Need(t, "a Chromium that answers", err)
	target := c.call(t, "Target.createTarget", object{"url": "about:blank"}).TargetID
	c.session = c.call(t, "Target.attachToTarget", object{"targetId": target, "flatten": true}).SessionID
	c.call(t, "Emulation.setFocusEmulationEnabled", object{"enabled": true})
	c.call(t, "Page.enable", object{})
	c.call(t, "Runtime.enable", object{})
	return &Browser{t, c}
}

type devToolsResult struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value string }
	ExceptionDetails    json.RawMessage
}

func (c *chromium) send(method string, params object) error {
	c.lastID++
	command := object{"id": c.lastID, "method": method, "params": params}
	if c.session != "" {
		command["sessionId"] = c.session
	}
	data, err := json.Marshal(command)
	if err != nil {
		return err
	}
	_, err = c.commands.Write(append(data, 0))
	return err
}

// await reads up to the reply to the last command, or up to an event if one is named. An
// exception in the page fails the test.
func (c *chromium) await(t testing.TB, event string) devToolsResult {
	t.Helper()
	must(t, c.pipe.SetReadDeadline(time.Now().Add(2*patience)))
	for {
		line, err := c.replies.ReadBytes(0)
		must(t, err)
		var reply struct {
			ID     int
			Method string
			Error  json.RawMessage
			Result devToolsResult
		}
		must(t, json.Unmarshal(line[:len(line)-1], &reply))
		if reply.Error != nil || reply.Result.ExceptionDetails != nil || reply.Method == "Runtime.exceptionThrown" {
			t.Fatalf("%.1500s", line)
		}
		if event == "" && reply.ID == c.lastID || event != "" && reply.Method == event {
			return reply.Result
		}
	}
}

func (c *chromium) call(t testing.TB, method string, params object) devToolsResult {
	t.Helper()
	must(t, c.send(method, params))
	return c.await(t, "")
}

func (c *chromium) navigate(t testing.TB, url string) {
	must(t, c.send("Page.navigate", object{"url": url}))
	c.await(t, "Page.loadEventFired")
}

func (c *chromium) reload(t testing.TB) {
	must(t, c.send("Page.reload", object{}))
	c.await(t, "Page.loadEventFired")
}

func (c *chromium) evaluate(t testing.TB, script string) string {
	t.Helper()
	params := object{"expression": script, "returnByValue": true, "awaitPromise": true}
	return c.call(t, "Runtime.evaluate", params).Result.Value
}

var keyCodes = map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowRight": 39, "ArrowDown": 40, "/": 191}

func (c *chromium) press(t testing.TB, key string) {
	text := map[string]string{"Enter": "\r", "/": "/"}[key]
	for _, kind := range []string{"keyDown", "keyUp"} {
		c.call(t, "Input.dispatchKeyEvent", object{"type": kind, "key": key, "windowsVirtualKeyCode": keyCodes[key], "text": text})
	}
}

func (c *chromium) write(t testing.TB, text string) {
	c.call(t, "Input.insertText", object{"text": text})
}

func (c *chromium) click(t testing.TB, x, y, times int) {
	for n := range times {
		if n > 0 {
			time.Sleep(doubleClickGap)
		}
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			c.call(t, "Input.dispatchMouseEvent", object{"type": kind, "x": x, "y": y, "button": "left", "clickCount": n + 1})
		}
	}
}

// doubleClickGap is as long as a person takes, which gives the page time to change.
const doubleClickGap = 150 * time.Millisecond

func (c *chromium) resize(t testing.TB, width, height int) {
	c.call(t, "Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// Scheme makes Chromium prefer "light" or "dark".
func (b *Browser) Scheme(name string) {
	b.driver.(*chromium).call(b, "Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": name}}})
}

// Screenshot returns a PNG of what Chromium shows.
func (b *Browser) Screenshot() []byte {
	return b.driver.(*chromium).call(b, "Page.captureScreenshot", object{}).Data
}
