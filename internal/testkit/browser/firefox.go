package browser

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

// firefox speaks WebDriver BiDi over a WebSocket.
type firefox struct {
	socket  *websocket.Conn
	context string
	lastID  int
}

// Firefox starts Debian's Firefox for the length of a test, or skips the test.
func Firefox(t testing.TB) *Browser {
	profile := newProfile(t)
	// Firefox refuses a WebSocket with an origin that it was not told of.
	const origin = "http://localhost"
	cmd := exec.Command(testenv.Program(t, "firefox-esr"), "--headless", "--no-remote", "--profile", profile,
		"--remote-debugging-port", "0", "--remote-allow-origins", origin)
	cmd.Env = append(os.Environ(), "TZ="+Zone, "HOME="+profile)
	log, err := cmd.StderrPipe()
	must(t, err)
	testenv.Need(t, "a Firefox that starts", cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	giveUp := time.AfterFunc(3*patience, func() { _ = cmd.Process.Kill() })
	address, err := listeningAddress(log)
	giveUp.Stop()
	testenv.Need(t, "a Firefox that speaks WebDriver BiDi", err)

	config, err := websocket.NewConfig(address+"/session", origin)
	must(t, err)
	conn, err := net.Dial("tcp", config.Location.Host)
	must(t, err)
	socket, err := websocket.NewClient(config, conn)
	must(t, err)
	f := &firefox{socket: socket}
	f.call(t, "session.new", object{"capabilities": object{}})
	f.context = f.call(t, "browsingContext.create", object{"type": "tab"}).Context
	return &Browser{t, f}
}

func listeningAddress(log io.Reader) (string, error) {
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if address, found := strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on "); found {
			go func() { _, _ = io.Copy(io.Discard, log) }() // a full pipe would stop the browser
			return address, nil
		}
	}
	return "", errors.New("it ended without listening")
}

type biDiResult struct {
	Type    string
	Context string
	Result  struct{ Value string }
}

func (f *firefox) call(t testing.TB, method string, params object) biDiResult {
	t.Helper()
	f.lastID++
	must(t, f.socket.SetDeadline(time.Now().Add(2*patience)))
	must(t, websocket.JSON.Send(f.socket, object{"id": f.lastID, "method": method, "params": params}))
	for {
		var message string
		must(t, websocket.Message.Receive(f.socket, &message))
		var reply struct {
			ID     int
			Type   string
			Result biDiResult
		}
		must(t, json.Unmarshal([]byte(message), &reply))
		if reply.Type == "error" || reply.Result.Type == "exception" {
			t.Fatalf("%s: %.1500s", method, message)
		}
		if reply.ID == f.lastID {
			return reply.Result
		}
	}
}

func (f *firefox) navigate(t testing.TB, url string) {
	f.call(t, "browsingContext.navigate", object{"context": f.context, "url": url, "wait": "complete"})
}

func (f *firefox) reload(t testing.TB) {
	f.call(t, "browsingContext.reload", object{"context": f.context, "wait": "complete"})
}

func (f *firefox) evaluate(t testing.TB, script string) string {
	t.Helper()
	return f.call(t, "script.evaluate", object{"expression": script, "target": object{"context": f.context}, "awaitPromise": true}).Result.Value
}

func (f *firefox) perform(t testing.TB, device string, actions []object) {
	f.call(t, "input.performActions", object{"context": f.context, "actions": []object{{"type": device, "id": device, "actions": actions}}})
}

// keyValues has WebDriver's characters for the keys that print none.
var keyValues = map[string]string{
	"Tab": "\uE004", "Enter": "\uE006", "Escape": "\uE00C", "End": "\uE010", "Home": "\uE011", "ArrowRight": "\uE014", "ArrowDown": "\uE015", "/": "/",
}

func (f *firefox) press(t testing.TB, key string) { f.write(t, keyValues[key]) }

func (f *firefox) write(t testing.TB, text string) {
	var actions []object
	for _, r := range text {
		actions = append(actions, object{"type": "keyDown", "value": string(r)}, object{"type": "keyUp", "value": string(r)})
	}
	f.perform(t, "key", actions)
}

func (f *firefox) click(t testing.TB, x, y, times int) {
	actions := []object{{"type": "pointerMove", "x": x, "y": y}}
	for n := range times {
		if n > 0 {
			actions = append(actions, object{"type": "pause", "duration": doubleClickGap.Milliseconds()})
		}
		actions = append(actions, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
	}
	f.perform(t, "pointer", actions)
}

func (f *firefox) resize(t testing.TB, width, height int) {
	f.call(t, "browsingContext.setViewport", object{"context": f.context, "viewport": object{"width": width, "height": height}})
}
