package statement

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/money"
	"github.com/memstone/memstone/internal/record"
)

// maxField is the most bytes of a name or a value in a row's metadata, as in any table.
const maxField = 200

// blocks writes the transactions as the rows of any table are written. Whatever the bank
// calls its columns, each also has an Amount, and where known a Direction, a Currency and
// an Account, so that one sum can span the statements of many banks.
func (s *statement) blocks(w *doc.Writer, transactions []*row) map[int][]doc.Block {
	blocks := map[int][]doc.Block{}
	if len(transactions) == 0 {
		return blocks
	}
	currency, account := s.currency(transactions), s.account()
	for i, r := range transactions {
		b := r.block()
		b.Place = record.Place{Page: r.table.page + 1, Row: i + 1}
		if b.At.After(w.Now.Add(doc.Soon)) {
			b.At = time.Time{}
			w.Note("rows dated in the future are stored without a date, so that recall finds them now")
		}
		own := r.currency()
		if own == "" || own == money.Dollar && strings.HasSuffix(currency, "D") {
			own = currency
		}
		for _, f := range []record.Field{
			{Key: "Amount", Type: record.NumberField, Number: float64(r.amount) / 1000},
			{Key: "Direction", Text: r.direction.String()}, {Key: "Currency", Text: own}, {Key: "Account", Text: account},
		} {
			named := slices.ContainsFunc(b.Meta, func(has record.Field) bool { return has.Key == f.Key })
			if !named && (f.Text != "" || f.Type == record.NumberField) {
				b.Meta = append(b.Meta, f)
			}
		}
		blocks[r.table.page] = append(blocks[r.table.page], b)
	}
	return blocks
}

func (r *row) block() doc.Block {
	b := doc.Block{Shape: doc.Row, At: r.at, OwnDate: true}
	var cells []string
	dated := false
	for i, name := range r.table.names() {
		name = doc.Shorten(doc.OneLine(name), 80)
		field := record.Field{Key: name}
		var text string
		switch role, v := r.table.columns[i].role, r.value(i); {
		case role == dateRole && (v == r.date || v == nil && r.undated && !dated):
			text = r.dateText()
			dated = true
		case v == nil:
		case role == dateRole:
			text = v.words.Text()
		default:
			value := v.amount.value
			text = v.words.Text()
			if role == balanceRole {
				value, _ = r.balance()
			} else if role == amountRole {
				value = r.amount
				text = signedText(v, value)
			} else if strings.EqualFold(name, "Amount") {
				name, field.Key = "Other amount", "Other amount"
			}
			field.Type = record.NumberField
			field.Number = float64(value) / 1000
		}
		if text = doc.OneLine(text + " " + r.text(i)); text == "" || name == "" {
			continue
		}
		cells = append(cells, name+": "+text)
		if field.Type != record.NumberField {
			field.Text = text
		}
		if len(name) <= maxField && len(field.Text) <= maxField {
			b.Meta = append(b.Meta, field)
		}
	}
	b.Text = strings.Join(cells, "; ")
	return b
}

func (r *row) dateText() string {
	text := r.date.words.Text()
	if !r.at.IsZero() {
		text = cell.FormatTime(r.at)
	}
	for _, e := range r.entries {
		if e.time != "" {
			return text + " " + e.time
		}
	}
	return text
}

// signedText is an amount as it is printed, unless that would hide or belie its sign.
func signedText(v *token, value mills) string {
	if value == v.amount.value {
		return v.words.Text()
	}
	return strings.TrimSpace("-" + v.amount.digits + " " + strings.TrimPrefix(v.amount.currency, money.Dollar))
}

// currency is that which the row's amount, or the name of its column, shows.
func (r *row) currency() string {
	a, _ := r.printed()
	for _, c := range r.table.columns {
		if c.role.isMoney() && c.role <= balanceRole {
			a.currency = cmp.Or(a.currency, money.CurrencyOf(c.name))
		}
	}
	return a.currency
}

var currencyLabel = anyOf(`currency валюта währung devise moneda`)

// currency returns the one that the statement names as the account's, or else the one that
// nearly all of its amounts outside the rows are in.
func (s *statement) currency(transactions []*row) string {
	counts := map[string]int{}
	total := 0
	for _, l := range s.pages[0] {
		for i, t := range l {
			if t.words[0].Taken {
				continue
			}
			if code := money.Currency(strings.Trim(t.words[0].Text, "(),")); code != "" && currencyLabel.MatchString(l[max(0, i-4):i].text()) {
				return code
			}
			if t.kind == amountKind && t.amount.currency != "" {
				counts[t.amount.currency]++
				total++
			}
		}
	}
	for _, r := range transactions {
		if code := r.currency(); code != "" {
			counts[code]++
			total++
		}
	}
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		if counts[code]*5 >= total*4 {
			return code
		}
	}
	return ""
}

var accountNumber = regexp.MustCompile(`(?i)(?:(?:account|card) ?(?:number|no\.?|#|ending(?: in)?)|iban|(?:номер|№) (?:лицевого )?(?:сч[её]та|карты)|сч[её]ту? №)` +
	`[:# ]+((?:[A-Z]{2})?[\dX*•]+(?:[ -][\dX*•]+)*)`)

// account returns the last four digits of the account's or the card's number, or "".
func (s *statement) account() string {
	for _, l := range s.pages[0] {
		m := accountNumber.FindStringSubmatchIndex(l.text())
		if m == nil {
			continue
		}
		digits := strings.Map(func(r rune) rune {
			if r < '0' || r > '9' {
				return -1
			}
			return r
		}, l.text()[m[2]:m[3]])
		if len(digits) >= 4 {
			return digits[len(digits)-4:]
		}
	}
	return ""
}
