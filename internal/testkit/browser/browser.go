// Package browser drives a page of headless Chromium or Firefox, for tests of the page.
package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"
)

// Zone is the time zone that the browsers run in. It is far from UTC, so that a page which
// mixes the two up shows another date.
const Zone = "America/Los_Angeles"

// driver is what differs between the browsers. Each method fails the test on an error.
type driver interface {
	navigate(t testing.TB, url string)
	reload(t testing.TB)
	// evaluate returns the JSON of what an expression gives, once it has settled.
	evaluate(t testing.TB, script string) string
	press(t testing.TB, key string)
	write(t testing.TB, text string)
	click(t testing.TB, x, y, times int)
	resize(t testing.TB, width, height int)
}

// Browser is one page of a running browser.
type Browser struct {
	testing.TB
	driver driver
}

// For returns the same page for another test.
func (b *Browser) For(t testing.TB) *Browser { return &Browser{t, b.driver} }

// Open loads another page.
func (b *Browser) Open(url string) { b.driver.navigate(b, url) }

// Reload loads the page again.
func (b *Browser) Reload() { b.driver.reload(b) }

// Resize sets the size of the page.
func (b *Browser) Resize(width, height int) { b.driver.resize(b, width, height) }

// Type types text into the element that has the focus.
func (b *Browser) Type(text string) { b.driver.write(b, text) }

// Press presses keys, named as in a KeyboardEvent.
func (b *Browser) Press(keys ...string) {
	for _, key := range keys {
		b.driver.press(b, key)
	}
}

// Quote returns text as a JavaScript string.
func Quote(text string) string {
	data, _ := json.Marshal(text) // any string encodes
	return string(data)
}

// helpers are in scope in every script. find gives the first element whose text starts so.
const helpers = `const all = s => [...document.querySelectorAll(s)], one = s => document.querySelector(s),
	find = (s, text) => all(s).find(e => e.textContent.trim().startsWith(text));`

// Eval returns the JSON of what a script gives. It is an expression, or a block that returns.
func (b *Browser) Eval(script string) string {
	b.Helper()
	return b.driver.evaluate(b, "(async () => {"+helpers+"return JSON.stringify(await (async () => "+script+")()) ?? 'null'})()")
}

const (
	patience  = time.Minute
	pollEvery = 50 * time.Millisecond
)

// Until waits for a script to give true.
func (b *Browser) Until(script string) {
	b.Helper()
	for end := time.Now().Add(patience); b.Eval(script) != "true"; time.Sleep(pollEvery) {
		if time.Now().After(end) {
			b.Fatalf("never true: %s\nthe page says %.2000s", script, b.Eval("location.hash + ' ' + document.body.innerText"))
		}
	}
}

// Sees waits for an element to hold a text.
func (b *Browser) Sees(selector, text string) {
	b.Helper()
	b.Until(fmt.Sprintf(`all(%s).some(e => e.textContent.includes(%s))`, Quote(selector), Quote(text)))
}

// Lacks waits for no such element to hold a text.
func (b *Browser) Lacks(selector, text string) {
	b.Helper()
	b.Until(fmt.Sprintf(`!all(%s).some(e => e.textContent.includes(%s))`, Quote(selector), Quote(text)))
}

// Focus waits for an element whose text starts with a label, and gives it the focus.
func (b *Browser) Focus(selector, label string) {
	b.Helper()
	b.Until(fmt.Sprintf(`{ const e = find(%s, %s); e?.focus(); return e === document.activeElement && e.ariaDisabled !== "true" }`, Quote(selector), Quote(label)))
}

// Activate presses Enter on an element whose text starts with a label.
func (b *Browser) Activate(selector, label string) {
	b.Helper()
	b.Focus(selector, label)
	b.Press("Enter")
}

// Click clicks some times, quickly, on the middle of the element that a script gives.
func (b *Browser) Click(element string, times int) {
	b.Helper()
	b.Until("Boolean(" + element + ")")
	var at [2]int
	script := `{ const e = ` + element + `; e.scrollIntoView({block: "nearest"}); const r = e.getBoundingClientRect();
		return [Math.round(r.x + r.width / 2), Math.round(r.y + r.height / 2)] }`
	must(b, json.Unmarshal([]byte(b.Eval(script)), &at))
	b.driver.click(b, at[0], at[1], times)
}

// Set gives a field a value, as picking it would.
func (b *Browser) Set(selector, value string) {
	b.Helper()
	b.Until(fmt.Sprintf(`{ const e = one(%s); if (e) { e.value = %s; for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, {bubbles: true})) }; return Boolean(e) }`,
		Quote(selector), Quote(value)))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newProfile returns a folder for a browser's files. A browser may still write there as it
// exits, which would fail the removal of a t.TempDir.
func newProfile(t testing.TB) string {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	dir, err := os.MkdirTemp("", "memstone-browser-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// object is the parameters of a command.
type object = map[string]any
