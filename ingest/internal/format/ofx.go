package format

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

// OFX is SGML with optional end tags, or XML. The one Go library for it is under the GPL, and
// HTML's tokenizer reads both forms.

var (
	ofxStart = regexp.MustCompile(`(?is)^\s*(?:OFXHEADER\s*:|(?:<\?xml.*?>\s*)?<\??OFX)`)
	ofxTime  = regexp.MustCompile(`^(\d{8})`)

	ofxRecords = strings.Fields(`stmttrn buydebt buymf buyopt buyother buystock selldebt sellmf sellopt sellother sellstock
		income invexpense reinvest retofcap transfer margininterest`)

	// ofxColumns gives the columns in order, each with the elements that can fill it.
	ofxColumns = [][]string{
		{"Date", "dtposted", "dttrade", "dtuser"}, {"Type", "trntype", "buytype", "selltype", "incometype"}, {"Description", "name"}, {"Memo", "memo"},
		{"Check", "checknum"}, {"Security", "uniqueid"}, {"Units", "units"}, {"Price", "unitprice"}, {"Amount", "trnamt", "total"},
		{"Currency", "currency"}, {"Account", "account"}, {"ID", "fitid"},
	}
)

func (in *Input) ofx() error {
	return table.Records(in.w, func(yield func(table.Row) error) error {
		return in.decoded(func(r io.Reader) error { return readOFX(r, yield) })
	}, table.Options{})
}

// ofxReader gathers the elements of one transaction or balance at a time.
type ofxReader struct {
	yield             func(table.Row) error
	currency, account string
	path              string // "currency" or "origcurrency" while inside one
	open              string // the record's element, or ""
	fields            map[string]string
	rows              int
}

func readOFX(r io.Reader, yield func(table.Row) error) error {
	o := ofxReader{yield: yield}
	tokens := html.NewTokenizer(r)
	tokens.SetMaxBuf(maxLine)
	tokens.AllowCDATA(true)
	var element string
	ended := false
	for {
		kind := tokens.Next()
		tokens.NextIsNotRawText()
		token := tokens.Token()
		var err error
		switch kind {
		case html.ErrorToken:
			if err := tokens.Err(); !errors.Is(err, io.EOF) {
				return err
			}
			if !ended {
				return errors.New("it is truncated, or is not OFX: it does not end with </OFX>")
			}
			return o.finish()
		case html.StartTagToken:
			element = token.Data
			err = o.start(element)
		case html.TextToken:
			o.value(element, doc.OneLine(token.Data))
		case html.EndTagToken:
			element = ""
			if ended = ended || token.Data == "ofx"; token.Data == o.open {
				err = o.finish()
			}
		}
		if err != nil {
			return err
		}
	}
}

func (o *ofxReader) start(element string) error {
	if element == "currency" || element == "origcurrency" {
		o.path = element
	}
	if !slices.Contains(ofxRecords, element) && element != "ledgerbal" {
		return nil
	}
	err := o.finish()
	o.open = element
	o.fields = map[string]string{"currency": o.currency, "account": o.account}
	return err
}

func (o *ofxReader) value(element, text string) {
	switch {
	case text == "":
	case o.open == "" && element == "curdef":
		o.currency = text
	case o.open == "" && element == "acctid":
		letters := []rune(text)
		o.account = string(letters[max(0, len(letters)-4):])
	case o.open == "" || len(o.fields) > 100:
	case element == "cursym" && o.path == "currency": // under origcurrency, the amount has been converted
		o.fields["currency"] = text
	case o.fields[element] == "":
		o.fields[element] = text
	}
}

func (o *ofxReader) finish() error {
	open := o.open
	o.open = ""
	switch open {
	case "":
		return nil
	case "ledgerbal":
		text := "Balance of account " + o.account + " on " + ofxDate(o.fields["dtasof"]) + ": " + o.fields["balamt"] + " " + o.currency
		return o.yield(table.Row{Aside: true, Cells: []table.Cell{{Text: text}}})
	}
	o.rows++
	row := table.Row{Place: record.Place{Row: o.rows}}
	for _, column := range ofxColumns {
		c := table.Cell{Name: column[0]}
		for _, element := range column[1:] {
			c.Text = cmp.Or(c.Text, o.fields[element])
		}
		switch c.Name {
		case "Date":
			c.Text = ofxDate(c.Text)
		case "Amount", "Units", "Price": // they have no thousands, but may have a decimal comma
			plain := strings.Replace(c.Text, ",", ".", 1)
			if _, err := strconv.ParseFloat(plain, 64); err == nil {
				c.Text, c.Exact = plain, true
			}
		default:
			c.Code = true
		}
		if c.Text != "" {
			row.Cells = append(row.Cells, c)
		}
	}
	if len(row.Cells) == 0 {
		return nil
	}
	return o.yield(row)
}

// ofxDate reads 20250317120000.000[-5:EST]. It keeps the day as the bank states it: its time
// is mostly a stand-in, and would move the day in another zone.
func ofxDate(text string) string {
	m := ofxTime.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	t, err := time.Parse("20060102", m[1])
	if err != nil {
		return text
	}
	return cell.FormatTime(t)
}
