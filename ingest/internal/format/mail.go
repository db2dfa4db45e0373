package format

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"mime"
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/charset"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/bom"
	"github.com/memstone/memstone/internal/record"
)

// The limits for one e-mail, beside its size. A line of a header or a quote takes many times its
// own memory, and the text is copied as it is decoded and parted.
const (
	maxMailParts = 500
	maxMailLines = 2_000_000
	maxMailText  = 16 << 20 // of one part of the body
)

var (
	// The library's guess at an encoding is turned off, since package charset makes a better one.
	mailParser = enmime.NewParser(
		enmime.SkipMalformedParts(true), enmime.MultipartWOBoundaryAsSinglePart(true), enmime.StripMediaTypeInvalidCharacters(true),
		enmime.SetReadPartErrorPolicy(enmime.AllowCorruptTextPartErrorPolicy), enmime.MaxMIMEParts(maxMailParts), enmime.MaxStoredPartErrors(10),
		enmime.DisableCharacterDetection(true), enmime.MinCharsetDetectRunes(math.MaxInt), enmime.SetCustomParseMediaType(withoutDefaultCharset),
	)

	mboxSeparator = regexp.MustCompile(`^From \S* .*\d\d:\d\d.*\r?$`)
	headerBlock   = regexp.MustCompile(`\A(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+`)
	senderHeader  = regexp.MustCompile(`(?im)^(?:from|return-path):.*@`)
	mailHeader    = regexp.MustCompile(`(?im)^(?:message-id|received|mime-version|delivered-to):`)
	replyPrefix   = regexp.MustCompile(`(?i)^(?:(?:re|fwd?|aw|wg|отв|ответ|пересл)(?:\[\d+\])?: *)+`)
)

// withoutDefaultCharset parses a content type, but drops an encoding that mail programs name
// whatever the text holds. Such text is then left for package charset to decode.
func withoutDefaultCharset(header string) (string, map[string]string, []string, error) {
	kind, params, invalid, err := mediatype.ParseWithOptions(header, mediatype.ParseOptions{StripMediaTypeInvalidCharacters: true})
	if slices.Contains([]string{"us-ascii", "ascii", "utf-8", "unknown-8bit", "x-unknown"}, strings.ToLower(params["charset"])) {
		delete(params, "charset")
	}
	return kind, params, invalid, err
}

func startsMbox(head []byte) bool {
	first, rest, _ := bytes.Cut(bytes.TrimLeft(head, "\n"), []byte("\n"))
	return mboxSeparator.Match(first) && headerBlock.Match(rest)
}

func startsMail(head []byte) bool {
	headers := headerBlock.Find(head)
	return senderHeader.Match(headers) && mailHeader.Match(headers)
}

// mailbox writes e-mails as messages.
type mailbox struct {
	parts
	count  int
	quotes quotes
}

// mail reads one e-mail, or an mbox file of many.
func (in *Input) mail() error {
	box := mailbox{parts: parts{Input: in}}
	defer box.noteSkipped("attachment")
	return in.raw(func(r io.Reader) error {
		if wide, ok := charset.Wide(in.head); ok {
			r = wide.Decode(r)
		}
		return box.split(bom.Reader(r), startsMbox(in.headText()) && bytes.Contains(in.head, []byte("\n")))
	})
}

// split finds the e-mails of a file. An mbox starts each with a "From " line.
func (box *mailbox) split(r io.Reader, many bool) error {
	lines := bufio.NewReaderSize(r, maxBlock)
	var message []byte
	first, number, atStart, size := 1, 0, true, 0
	limit := box.shared(maxWhole)
	finish := func() error {
		var err error
		switch {
		case size > limit:
			err = badMail{tooLarge("the e-mail", int64(limit))}
		case max(bytes.Count(message, []byte("\n")), bytes.Count(message, []byte("\r"))) > maxMailLines:
			err = badMail{fmt.Errorf("the e-mail is past the limit of %d lines", maxMailLines)}
		case len(bytes.TrimSpace(message)) > 0:
			err = box.message(message, record.Place{FirstLine: first, LastLine: number})
		}
		if bad, ok := errors.AsType[badMail](err); ok && many {
			box.w.Warn("the e-mail on line %d is left out: %v", first, bad)
			err = nil
		}
		message, size, first = message[:0], 0, number+1
		return err
	}
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		switch {
		case many && atStart && bytes.HasPrefix(line, []byte("From ")) && mboxSeparator.Match(bytes.TrimRight(line, "\n")):
			if err := finish(); err != nil {
				return err
			}
		case many && atStart && len(line) > 0 && line[0] == '>' && bytes.HasPrefix(bytes.TrimLeft(line, ">"), []byte("From ")):
			line = line[1:]
			fallthrough
		default:
			if size += len(line); size <= limit {
				message = append(message, line...)
			} else if !many {
				return finish()
			}
		}
		if atStart && len(line) > 0 {
			number++
		}
		if atStart = err == nil; errors.Is(err, io.EOF) {
			return finish()
		}
	}
}

// badMail is an e-mail that cannot be read.
type badMail struct{ error }

// letter is the content of one e-mail.
type letter struct {
	texts       []string
	rows        []doc.Block
	quoted      []string
	attachments []*enmime.Part
}

func (box *mailbox) message(data []byte, place record.Place) error {
	if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	data = bytes.TrimLeft(data, "\r\n")
	if !headerBlock.Match(append(data[:min(len(data), headSize):min(len(data), headSize)], '\n')) {
		return badMail{errors.New("it does not start with the headers of an e-mail")}
	}
	root, err := mailParser.ReadParts(bytes.NewReader(data))
	if err != nil {
		return badMail{fmt.Errorf("the e-mail is damaged, or has more than %d parts (%.200s)", maxMailParts, err.Error())}
	}
	box.count++
	subject := box.header(root, "Subject")
	var l letter
	if err := box.gather(&l, root, isForward(subject)); err != nil {
		return err
	}
	sender, address := senderOf(box.header(root, "From"))
	b := doc.Block{
		Shape: doc.Message, Place: place, Speaker: sender, Session: replyPrefix.ReplaceAllString(subject, ""),
		At: box.sent(root), Text: strings.Join(l.texts, "\n\n"),
	}
	if subject != "" {
		b.Text = strings.TrimSpace("Subject: " + subject + "\n\n" + b.Text)
	}
	for _, f := range []record.Field{{Key: "from", Text: address}, {Key: "to", Text: box.header(root, "To")}, {Key: "subject", Text: subject}} {
		if f.Text = doc.Shorten(f.Text, 100); f.Text != "" {
			b.Meta = append(b.Meta, f)
		}
	}
	if err := box.w.Add(b); err != nil {
		return err
	}
	box.quotes.saw(l.texts)
	return box.rest(l, b, subject)
}

// rest writes what an e-mail holds beside its own text: tables, quotes and attachments.
func (box *mailbox) rest(l letter, message doc.Block, subject string) error {
	w := box.w
	w.Enter(1, subject)
	defer w.Enter(1, "")
	key := "e-mail " + strconv.Itoa(box.count)
	for _, row := range l.rows {
		row.Place.FirstLine, row.Place.LastLine = message.Place.FirstLine, message.Place.LastLine
		row.At = cmp.Or(row.At, message.At)
		if err := w.Add(row); err != nil {
			return err
		}
	}
	if quoted := box.quotes.unseen(l.quoted); quoted != "" {
		w.Enter(2, "Quoted")
		err := w.Add(doc.Block{Text: quoted, At: message.At, Meta: []record.Field{{Key: "quoted", Type: record.BoolField, Text: "true"}}})
		if w.Enter(2, ""); err != nil {
			return err
		}
	}
	w.PartDate = message.At
	for _, a := range l.attachments {
		name := attachmentName(a)
		file := File{Name: name, Data: bytes.NewReader(a.Content), Size: int64(len(a.Content))}
		if err := box.read(w, part{File: file, path: name, key: key + "/" + name}); err != nil {
			return err
		}
	}
	return nil
}

// gather walks the parts of an e-mail. Of alternatives it takes one.
func (box *mailbox) gather(l *letter, p *enmime.Part, forwarded bool) error {
	for _, fault := range p.Errors {
		if fault.Severe || fault.Name == enmime.ErrorMissingBoundary || fault.Name == enmime.ErrorContentEncoding || fault.Name == enmime.ErrorCharsetConversion {
			box.w.Warn("e-mail %d is truncated or malformed, and some of it may be missing or misread (%s)", box.count, doc.Shorten(doc.OneLine(fault.Error()), 120))
		}
	}
	isBody := p.Disposition != "attachment" && (p.FileName == "" || p.Parent == nil)
	switch {
	case p.ContentType == "multipart/encrypted" || strings.Contains(p.ContentType, "pkcs7-mime"):
		box.w.Warn("e-mail %d is encrypted or sealed with S/MIME, so only its subject is read", box.count)
	case p.FirstChild != nil && p.ContentType == "multipart/alternative":
		return box.gather(l, bestAlternative(p), forwarded)
	case p.FirstChild != nil:
		for child := p.FirstChild; child != nil; child = child.NextSibling {
			if err := box.gather(l, child, forwarded); err != nil {
				return err
			}
		}
	case len(p.Content) == 0 || strings.HasSuffix(p.ContentType, "-signature"):
	case isBody && len(p.Content) > maxMailText && (p.ContentType == "text/html" || isPlainText(p)):
		return badMail{tooLarge("the text of the e-mail", maxMailText)}
	case isBody && p.ContentType == "text/html":
		return box.gatherHTML(l, box.decode(p.Content), forwarded)
	case isBody && isPlainText(p):
		own, quoted := splitQuotes(unflow(box.decode(p.Content), p.Header.Get("Content-Type")), forwarded)
		l.add(own, quoted)
	default:
		l.attachments = append(l.attachments, p)
	}
	return nil
}

// isPlainText also holds for a multipart whose parts cannot be found.
func isPlainText(p *enmime.Part) bool {
	return p.ContentType == "" || p.ContentType == "text" || p.ContentType == "text/plain" || strings.HasPrefix(p.ContentType, "multipart/")
}

func (l *letter) add(own, quoted string) {
	if own = strings.TrimSpace(own); own != "" {
		l.texts = append(l.texts, own)
	}
	l.quoted = append(l.quoted, quoted)
}

// bestAlternative is the plain text, unless that only points to the HTML or the HTML comes
// with attachments.
func bestAlternative(p *enmime.Part) *enmime.Part {
	const stub = 200 // bytes
	var plain, rich *enmime.Part
	for child := p.FirstChild; child != nil; child = child.NextSibling {
		if child.ContentType == "text/plain" {
			plain = child
		} else if child.ContentType == "text/html" || child.FirstChild != nil {
			rich = child
		}
	}
	switch {
	case plain == nil || rich == nil:
		return cmp.Or(plain, rich, p.FirstChild)
	case rich.ContentType == "multipart/mixed", len(bytes.TrimSpace(plain.Content)) == 0, len(plain.Content) < stub && len(rich.Content) > 10*stub:
		return rich
	}
	return plain
}

func (box *mailbox) gatherHTML(l *letter, source string, forwarded bool) error {
	root, err := parsePage(source)
	if err != nil {
		return badMail{err}
	}
	prune(root, true)
	var quoted []string
	if !forwarded {
		quoted = cutQuotes(root)
	}
	var paragraphs []string
	capture := &doc.Writer{Style: box.w.Style, Now: box.w.Now, Emit: func(b doc.Block) error {
		if b.Shape == doc.Row {
			l.rows = append(l.rows, b)
		} else {
			paragraphs = append(paragraphs, b.Text)
		}
		return nil
	}}
	if err := writeNodes(capture, root); err != nil {
		return err
	}
	for _, warning := range capture.Warnings {
		box.w.Warn("%s", warning)
	}
	own, rest := splitQuotes(strings.Join(paragraphs, "\n\n"), forwarded)
	l.add(own, strings.Join(append(quoted, rest), "\n\n"))
	return nil
}

// decode reads text that the e-mail has declared no encoding for, and leaves UTF-8 as it is.
func (box *mailbox) decode(text []byte) string {
	c, _ := charset.Detect(bytes.NewReader(text), box.opts.Encoding) // reading from memory does not fail
	if c.Unsure && box.opts.Encoding == "" {
		box.w.Warn("the encoding of an e-mail is unclear, and is read as %s; if letters come out wrong, name it with Options.Encoding", c.Name)
	}
	decoded, _ := io.ReadAll(c.Decode(bytes.NewReader(text)))
	return string(decoded)
}

func (box *mailbox) header(p *enmime.Part, name string) string {
	return doc.OneLine(enmime.DecodeRFC2047(box.decode([]byte(p.Header.Get(name)))))
}

var namedAddress = regexp.MustCompile(`^"?(.*?)"? *<([^<>]*)>`)

// senderOf returns the sender's name, or else their address, and then their address.
func senderOf(from string) (name, address string) {
	if a, err := mail.ParseAddress(from); err == nil {
		return cmp.Or(a.Name, a.Address), a.Address
	}
	if m := namedAddress.FindStringSubmatch(from); m != nil {
		return cmp.Or(m[1], m[2]), m[2]
	}
	return from, from
}

// sent is the time in the Date header, or else that at which a server received the e-mail.
func (box *mailbox) sent(p *enmime.Part) time.Time {
	written, received := box.header(p, "Date"), p.Header.Get("Received")
	for _, text := range []string{written, received[strings.LastIndexByte(received, ';')+1:]} {
		t, err := mail.ParseDate(strings.TrimSpace(text))
		if err != nil {
			date, ok := cell.ParseDate(text)
			if !ok {
				date, _ = cell.FindDate(text)
			}
			t, _ = date.Time(date.Custom())
		}
		if t.Year() > 1970 && t.Before(box.w.Now.Add(doc.Soon)) {
			return t
		}
	}
	if written != "" {
		box.w.Warn("the date %q of an e-mail is unreadable or in the future, so it has none", doc.Shorten(written, 60))
	}
	return time.Time{}
}

var attachmentTypes = map[string]string{
	"message/rfc822": ".eml", "application/pdf": ".pdf", "text/html": ".html", "text/csv": ".csv", "text/plain": ".txt", "text/calendar": ".txt",
	"application/json": ".json", "application/zip": ".zip",
}

func attachmentName(p *enmime.Part) string {
	name := doc.OneLine(strings.ToValidUTF8(p.FileName, "_"))
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	if extension := attachmentTypes[p.ContentType]; !strings.Contains(name, ".") || extension == ".eml" && !strings.HasSuffix(name, extension) {
		return cmp.Or(name, "attachment") + extension
	}
	return name
}

// unflow joins the lines that the format "flowed" has wrapped.
func unflow(text, contentType string) string {
	_, params, _ := mime.ParseMediaType(contentType) // a bad header has no format
	if !strings.EqualFold(params["format"], "flowed") {
		return text
	}
	var joined strings.Builder
	for line := range strings.Lines(text) {
		if wrapped, ok := strings.CutSuffix(line, " \n"); ok && line != "-- \n" && line[0] != '>' {
			line = wrapped + " "
			if strings.EqualFold(params["delsp"], "yes") {
				line = wrapped
			}
		}
		joined.WriteString(line)
	}
	return joined.String()
}
