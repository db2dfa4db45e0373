package format

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/record"
)

const (
	chatDate = `(\d{1,4}[./-]\d\d?[./-]\d{2,4})\.?,? `
	chatHalf = `(?: ?([AaPp])\.? ?[Mm]\.?)?`
)

var (
	// A message starts "17/03/2025, 09:15 - " on Android, and "[17/03/2025, 09:15:02] " on an iPhone.
	whatsAppLine = regexp.MustCompile(`^(?:` + chatDate + `(\d\d?[:.]\d\d)` + chatHalf + ` [-–] |\[` + chatDate + `(\d\d?[:.]\d\d(?:[:.]\d\d)?)` + chatHalf + `\] )`)
	whatsAppName = regexp.MustCompile(`^([^:"“«]{1,60}):(?: |$)`)
	logLevel     = regexp.MustCompile(`(?i)^\W*(?:\w+\.)?(?:trace|debug|info|notice|warn|warning|error|fatal)\b`)
	whatsAppNote = regexp.MustCompile(`(?i)^(?:<[^<>]{3,80}>|(?:image|video|audio|sticker|gif|document) omitted|null|` +
		`(?:this message was deleted|you deleted this message|данное сообщение удалено|вы удалили данное сообщение)\.?|` +
		`messages and calls are end-to-end encrypted.*|сообщения и звонки защищены сквозным шифрованием.*|\S+ \((?:file attached|файл добавлен)\))$`)
	directionMarks = strings.NewReplacer("\u200e", "", "\u200f", "", "\u202a", "", "\u202c", "")
)

// chatLine is the first line of a message. A notice of the app has no speaker.
type chatLine struct {
	date          cell.Date
	speaker, text string
}

func parseChatLine(text string) (chatLine, bool) {
	text = directionMarks.Replace(doc.Clean(text))
	m := whatsAppLine.FindStringSubmatch(text + " ")
	if m == nil {
		return chatLine{}, false
	}
	stamp := m[1] + m[4] + " " + strings.ReplaceAll(m[2]+m[5], ".", ":")
	if half := m[3] + m[6]; half != "" {
		stamp += " " + half + "m"
	}
	date, ok := cell.ParseDate(stamp)
	l := chatLine{date: date, text: text[min(len(text), len(m[0])):]}
	if name := whatsAppName.FindStringSubmatch(l.text); name != nil {
		l.speaker = strings.TrimLeft(name[1], "~ ")
		l.text = l.text[len(name[0]):]
	}
	return l, ok
}

// startsWhatsApp tells a chat from a log, whose lines start with a time too.
func startsWhatsApp(head []byte) bool {
	const maxTitleLines = 3 // which someone may have put above the chat
	title, stamped, spoken := 0, 0, 0
	for text := range bytes.Lines(bytes.TrimLeft(head, " \n")) {
		l, ok := parseChatLine(strings.TrimSuffix(string(text), "\n"))
		if !ok && stamped == 0 {
			if title++; title > maxTitleLines {
				return false
			}
		}
		if ok {
			stamped++
		}
		if l.speaker != "" && !logLevel.MatchString(l.speaker) {
			spoken++
		}
	}
	return spoken > min(title, 1) && spoken*2 >= stamped
}

func (in *Input) eachLine(use func(line) error) error {
	return in.decoded(func(r io.Reader) error {
		ls := newLines(r)
		for l, ok := ls.next(); ok; l, ok = ls.next() {
			if err := use(l); err != nil {
				return err
			}
		}
		return ls.scanner.Err()
	})
}

func (in *Input) whatsApp() error {
	order, err := in.chatOrder()
	if err != nil {
		return err
	}
	c := in.newChat("WhatsApp chat")
	fenced := bytes.HasPrefix(in.headText(), []byte("```"))
	var open doc.Block
	var text strings.Builder
	finish := func() error {
		open.Text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text.String()), "<This message was edited>"))
		text.Reset()
		if open.Text != "" && open.Shape == doc.Message && (open.Speaker == "" || whatsAppNote.MatchString(open.Text)) {
			c.skipped["notice or media item"]++
			return nil
		}
		return in.w.Add(open)
	}
	err = in.eachLine(func(l line) error {
		if isFence(l.text) && fenced {
			return nil
		}
		start, starts := parseChatLine(l.text)
		if !starts && text.Len() < maxBlock {
			text.WriteString("\n" + directionMarks.Replace(l.text))
			if !l.blank() {
				open.Place.LastLine = l.number
			}
			return nil
		}
		err := finish()
		if starts {
			open = doc.Block{Shape: doc.Message, Speaker: start.speaker, Session: c.session, OwnDate: true}
			open.At, _ = start.date.Time(order)
			l.text = start.text
		}
		open.Place = record.Place{FirstLine: l.number, LastLine: l.number}
		text.WriteString(l.text)
		return err
	})
	err = errors.Join(err, finish())
	c.noteSkipped()
	return err
}

// chatOrder settles day and month by what a date proves, by the user's choice, and then by
// the only order in which time does not run backwards.
func (in *Input) chatOrder() (cell.Order, error) {
	var shown, custom cell.Order
	var open string
	messages := 0
	backwards, latest := map[cell.Order]int{}, map[cell.Order]time.Time{}
	err := in.eachLine(func(l line) error {
		start, ok := parseChatLine(l.text)
		if !ok {
			return nil
		}
		shown = cmp.Or(shown, start.date.Shows())
		custom = start.date.Custom()
		if _, sure := start.date.Time(0); !sure {
			open = l.text
		}
		for _, order := range []cell.Order{cell.DayFirst, cell.MonthFirst} {
			t, _ := start.date.Time(order)
			if t.Before(latest[order].AddDate(0, 0, -1)) {
				backwards[order]++
			}
			latest[order] = t
		}
		messages++
		return in.w.Expect(messages, 0)
	})
	switch order := cmp.Or(shown, in.w.Style.Order, custom); {
	case order != 0 || open == "":
		return order, err
	case backwards[cell.DayFirst] < backwards[cell.MonthFirst]:
		return cell.DayFirst, err
	case backwards[cell.MonthFirst] < backwards[cell.DayFirst]:
		return cell.MonthFirst, err
	}
	in.w.Warn("day and month are ambiguous in %q, so such messages have no date; choose with Options.DateOrder dmy or mdy", doc.Shorten(open, 24))
	return 0, err
}
