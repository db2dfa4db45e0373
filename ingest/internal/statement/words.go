package statement

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/internal/money"
)

// These are the words of banking in English and Russian, with the commonest of some
// other languages. Without them a table is still found by its shape.

// anyOf matches a text that has one of the words, which are patterns. In them _ is a space,
// and * stands for any further letters.
func anyOf(words string) vocabulary {
	return sync.OnceValue(func() *regexp.Regexp {
		pattern := strings.ReplaceAll(strings.Join(strings.Fields(words), "|"), "*", `\pL*`)
		return regexp.MustCompile(`(?i)(?:^|[^\pL])(?:` + strings.ReplaceAll(pattern, "_", " ") + `)(?:[^\pL]|$)`)
	})
}

// vocabulary is compiled on first use, as most commands read no statement.
type vocabulary func() *regexp.Regexp

func (v vocabulary) MatchString(text string) bool { return v().MatchString(text) }

// without returns text with a space for each of the words.
func (v vocabulary) without(text string) string { return v().ReplaceAllString(text, " ") }

// The names of columns.
var (
	dateName = anyOf(`date dates day posted trans tran txn дата даты datum buchung* fecha data tanggal tarikh`)
	textName = anyOf(`description* details particulars narrati* merchant payee transactions? activity memo remarks reference ref category type
		описание назначение операция детали категория содержание контрагент получатель
		libellé concepto descri* verwendungszweck vorgang omschrijving`)
	balanceName = anyOf(`balance bal остаток баланс сальдо saldo solde kontostand`)
	debitName   = anyOf(`debits? debited withdraw* out outgoing outflow charges purchases spent subtract* deducted dr
		дебет* расход* списан* снятие débit* soll belastung* cargos? retiros?`)
	creditName = anyOf(`credits? credited deposit* paid_in money_in amount_in$ ^\PL{0,3}in(?:$|_\PL) incoming inflow receipts received lodge* additions added cr
		кредит кредиту приход* поступлен* зачислен* пополнен* crédit* haben gutschrift* abonos?`)
	paymentsName = anyOf(`payments?`)
	amountName   = anyOf(`amounts? amt sum value total сумма betrag umsatz montant importe monto valor bedrag importo kwota částka`)
	extraName    = anyOf(`fees? commission rate points rewards? cash_?back miles vat tax foreign original комисси* курс бонус* к[эе]шб[эе]к ндс`)
	laterDate    = anyOf(`post* value process* settle* effective received обработ* списан* провод* отражен* valuta valeur wert`)
	notRowDate   = anyOf(`due statement closing expir* birth`)
)

// The labels of lines that are not transactions.
var (
	openingLabel = anyOf(`(?:opening|beginning|previous|starting|start|prior|old|last)(?:_\pL+'?s?)?_bal(?:ance)? balance_forward* brought_forward b/f(?:wd)?
		balance_(?:(?:at|from|of|on)_)?(?:the_|your_)?(?:start|beginning|previous|last) входящ*_(?:остаток|сальдо|баланс) (?:остаток|баланс|сальдо)(?:_\pL+)?_(?:на_начало|начальное|входящее)
		alter_(?:kontostand|saldo) saldo_(?:anterior|inicial) (?:ancien_solde|solde_précédent)`)
	closingLabel = anyOf(`(?:closing|ending|new|end|final|statement|outstanding)(?:_\pL+)?_bal(?:ance)? carried_forward c/f(?:wd)? total_amount_due
		balance_at_(?:the_)?end исходящ*_(?:остаток|сальдо|баланс) (?:остаток|баланс|сальдо)(?:_\pL+)?_(?:на_конец|конечное|исходящее)
		neuer_(?:kontostand|saldo) saldo_final nouveau_solde`)
	balanceLabel = anyOf(`balance_(?:on|at|as_of|as_at) (?:остаток|баланс)(?:_средств)?_на (?:kontostand|saldo)_(?:am|vom|per|al) solde(?:_\pL+)?_au доступно_на`)
	totalLabel   = anyOf(`(?:sub-?)?totals? итого* всего оборот* summe gesamt*`)
	totalOf      = anyOf(`for of period page year interest account card new paid sub grand за по операци*`)
	periodTotal  = anyOf(`^totals$ ^total.+period ^(?:closing|transaction)_totals? ^итого* ^обороты`)
	chargeLabel  = anyOf(`interest fees? charges? процент* комисси*`)
	yearLabel    = anyOf(`year ytd in_20\d\d`)
)

// isTotal tells "Total fees" from a filling station of that name.
func isTotal(text string) bool {
	rest := totalLabel.without(text)
	if rest == text {
		return false
	}
	words := strings.Fields(text)
	if at := slices.IndexFunc(words, totalLabel.MatchString); at > 0 && at+1 < len(words) {
		next := words[at+1]
		if strings.ContainsFunc(next, isLetter) && !totalOf.MatchString(next) && !isSection(next) && !isKnownName(next) && money.Currency(next) == "" {
			return false // "Card payment to Total Garage"
		}
	}
	return !strings.ContainsFunc(rest, isLetter) || totalOf.MatchString(rest) || isSection(rest) || isPlainName(rest)
}

func isBalanceLabel(text string) bool {
	return openingLabel.MatchString(text) || closingLabel.MatchString(text) || balanceLabel.MatchString(text)
}

// saysOnlyBalance tells "New balance as of 3 May" from a shop of that name.
func saysOnlyBalance(text string) bool {
	rest := balanceLabel.without(closingLabel.without(openingLabel.without(text)))
	return rest != text && !slices.ContainsFunc(strings.Fields(rest), func(word string) bool {
		return len([]rune(word)) > 3 && strings.ContainsFunc(word, isLetter) && !cell.IsMonth(word) && !balanceFiller.MatchString(word)
	})
}

var balanceFiller = anyOf(`balance total statement account period page from last previous next this your период* сч[её]т* дня `)

// What tells a card's statement, whose balance is a debt, from an account's.
var (
	cardWords    = anyOf(`minimum_(?:payment|amount|due) payment_due credit_(?:limit|line) card_statement cardmember`)
	accountWords = anyOf(`deposits withdrawals checking chequing savings current_account`)
)

// The headings of sections.
var (
	cardName     = regexp.MustCompile(`(?i)(?:credit|debit) card`)
	debitHeading = anyOf(`withdrawals? debits checks cheques purchases? fees charges? charged subtractions deductions advances money_out
		списания расход* покупки снятия`)
	pendingHeading = anyOf(`^pending ^reverted ^declined ^scheduled ^upcoming ^ожида* ^заблокирован* ^неподтвержд* ^операции_в_обработке`)
	creditHeading  = anyOf(`deposits? credits additions refunds money_in поступления зачисления пополнения приход*`)
)

func isSection(text string) bool {
	return len(strings.Fields(text)) <= 9 && (debitHeading.MatchString(text) || creditHeading.MatchString(text) || paymentsName.MatchString(text))
}

// directionUnder says which way the money goes under a heading. A payment goes into a
// card, and out of an account.
func directionUnder(heading string, card bool) money.Direction {
	heading = cardName.ReplaceAllString(heading, "")
	payments := paymentsName.MatchString(heading)
	debit := debitHeading.MatchString(heading) || payments && !card
	credit := creditHeading.MatchString(heading) || payments && card
	switch {
	case debit && !credit:
		return money.Debit
	case credit && !debit:
		return money.Credit
	}
	return 0
}
