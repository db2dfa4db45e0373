package format

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/memstone/memstone/ingest/internal/doc"
)

var (
	telegramTop     = regexp.MustCompile(`^\s*\{`)
	telegramMessage = regexp.MustCompile(`"(?:from_id|actor_id|date_unixtime|text_entities)"\s*:`)
	telegramAccount = regexp.MustCompile(`"about"\s*:\s*"[^"]*Telegram`)
	telegramPage    = regexp.MustCompile(`<div class="message (?:default|service)[^"]*" id="message`)
)

// startsTelegram recognises the export of one chat, or of a whole account.
func startsTelegram(head []byte) bool {
	list := strings.Index(string(head), `"messages"`)
	return telegramTop.Match(head) && (list >= 0 && telegramMessage.Match(head[list:]) || telegramAccount.Match(head))
}

// telegram reads a message at a time, as years of chats are one JSON value.
func (in *Input) telegram() error {
	c := in.newChat("Telegram chat")
	defer c.noteSkipped()
	return in.walkJSON(func(s *jsonStream) error { return c.telegramValue(s, 0) })
}

// telegramValue looks for chats in the next value: objects with a name and then messages.
func (c *chat) telegramValue(s *jsonStream, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	name := c.session
	return s.each(func(key string) error {
		switch key {
		case "name":
			var v any
			err := s.decode(&v)
			if title, ok := v.(string); ok && title != "" {
				name = title
			}
			return err
		case "messages":
			return s.each(func(string) error { return c.telegramMessage(s, name) })
		case "personal_information", "contacts", "sessions", "web_sessions":
			c.skipped["account details section"]++
		}
		return c.telegramValue(s, depth+1)
	})
}

func (c *chat) telegramMessage(s *jsonStream, session string) error {
	var v any
	if err := s.decode(&v); err != nil {
		return err
	}
	m, _ := v.(object)
	b := doc.Block{Shape: doc.Message, Session: session, Speaker: cmp.Or(text(m, "from", "author", "from_id"), session), Text: telegramText(m["text"])}
	// The plain date is in the exporting computer's time zone, which the file does not name.
	if b.At = timeOf(object{"time": m["date"]}); m["date_unixtime"] != nil {
		b.At = cmp.Or(timeOf(object{"time": m["date_unixtime"]}), b.At)
	}
	if from := text(m, "forwarded_from"); from != "" && b.Text != "" {
		b.Text = "Forwarded from " + from + ": " + b.Text
	}
	if b.Text == "" {
		c.skipped["notice or media item"]++
	}
	return c.w.Add(b)
}

// telegramText joins a text's runs, which are strings, or objects if they are styled.
func telegramText(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case json.Number:
		return v.String()
	case object:
		if link := text(v, "href"); link != "" {
			return text(v, "text") + " (" + link + ")"
		}
		return text(v, "text")
	case []any:
		var joined strings.Builder
		for _, run := range v {
			joined.WriteString(telegramText(run))
		}
		return joined.String()
	}
	return ""
}

// telegramHTML reads the export that Telegram makes by default. A message that follows
// another of the same sender does not name them again.
func (in *Input) telegramHTML(root *html.Node) error {
	c := in.newChat("Telegram chat")
	defer c.noteSkipped()
	if header := withClass(root, "page_header"); header != nil {
		c.session = cmp.Or(textOf(header), c.session)
	}
	var speaker string
	for n := range root.Descendants() {
		if !hasClass(n, "message") {
			continue
		}
		if name := withClass(n, "from_name"); name != nil && !hasClass(name.Parent, "forwarded") {
			speaker = textOf(name)
		}
		body := withClass(n, "text")
		if body == nil || !hasClass(n, "default") {
			c.skipped["notice or media item"]++
			continue
		}
		b := doc.Block{Shape: doc.Message, Session: c.session, Speaker: speaker, Text: strings.TrimSpace(rawText(body, "\n"))}
		if date := withClass(n, "date"); date != nil {
			b.At = telegramTime(attribute(date, "title"))
		}
		if err := in.w.Add(b); err != nil {
			return err
		}
	}
	return nil
}

func telegramTime(text string) time.Time {
	const layout = "02.01.2006 15:04:05"
	t, err := time.Parse(layout+" -07:00", strings.Replace(text, "UTC", "", 1))
	if err != nil {
		t, _ = time.Parse(layout, text) // older exports have no offset
	}
	return t
}

func hasClass(n *html.Node, class string) bool {
	return n != nil && is(n, atom.Div) && strings.Contains(" "+attribute(n, "class")+" ", " "+class+" ")
}

func withClass(n *html.Node, class string) *html.Node {
	for d := range n.Descendants() {
		if hasClass(d, class) {
			return d
		}
	}
	return nil
}
