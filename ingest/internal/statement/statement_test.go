package statement

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/layout"
)

var word = regexp.MustCompile(`\S+`)

// typed sets text as a typewriter would. A form feed starts a page.
func typed(text string) (pages [][]layout.Line) {
	for page := range strings.SplitSeq(text, "\f") {
		var words []layout.Word
		for n, line := range strings.Split(page, "\n") {
			for _, at := range word.FindAllStringIndex(line, -1) {
				left := 6 * float64(utf8.RuneCountInString(line[:at[0]]))
				text := line[at[0]:at[1]]
				words = append(words, layout.Word{Text: text, Left: left, Right: left + 6*float64(utf8.RuneCountInString(text)), Baseline: 12 * float64(n), Size: 10})
			}
		}
		pages = append(pages, layout.Page(words))
	}
	return pages
}

// read returns the date and the amount of each row, and the writer with what it was told.
func read(text string) ([]doc.Block, string, *doc.Writer) {
	w := &doc.Writer{Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	pages := typed(text)
	byPage := Read(w, pages)
	var blocks []doc.Block
	var rows []string
	for page := range pages {
		for _, b := range byPage[page] {
			blocks = append(blocks, b)
			for _, f := range b.Meta {
				if f.Key == "Amount" {
					rows = append(rows, fmt.Sprint(b.At.Format("06-01-02 "), f.Number))
				}
			}
		}
	}
	return blocks, strings.Join(rows, ", "), w
}

var statements = map[string]struct{ text, want, warning string }{
	"a row is missing": {`
Opening balance   100.00      Closing balance   70.00
Date         Description     Amount
2025-03-01   Bakery          -10.00
2025-03-02   Taxi            -15.00`, "25-03-01 -10, 25-03-02 -15", "the rows add up to -25.00, but the balance goes from 100.00 to 70.00"},

	"the running balance jumps": {`
Date         Description     Amount   Balance
2025-03-01   Bakery          -10.00     90.00
2025-03-02   Taxi            -15.00     75.00
2025-03-03   Hotel           -20.00     15.00`, "25-03-01 -10, 25-03-02 -15, 25-03-03 -20", `first at "Hotel"`},

	"a total differs": {`
Date         Description     Amount
2025-03-01   Bakery           10.00
2025-03-02   Taxi             15.00
             Total            35.00`, "25-03-01 10, 25-03-02 15", "do not add up to its 35.00"},

	"interest with no date": {`
Previous Balance  $10.00   New Balance  $36.20   Minimum Payment  $5.00
Statement Closing Date  01/05/2025

Trans Date  Post Date  Description                    Amount
Dec 28      Dec 29     BAKERY                         $15.00
Jan 2       Jan 3      TAXI                           $10.00

Interest Charged
                       Interest Charge on Purchases    $1.20
                       Interest Charge on Cash         $0.00
                       Total Interest for This Period  $1.20`, "24-12-28 15, 25-01-02 10, 25-01-05 1.2", ""},

	"no year": {`
Date    Description     Amount
03/17   Bakery           10.00`, "01-01-01 10", "states no year"},

	"day and month are open": {`
Date         Description     Amount
02/03/2025   Bakery           10.00
05/03/2025   Taxi             15.00`, "25-03-02 10, 25-03-05 15", "the day is taken to be first"},

	"the date comes last, under headings": {`
Statement Date: June 5, 2003

Deposits & Other Credits
Description                              Date Credited       Amount
Deposit     Ref Nbr:  130012345          05-15            $3,615.08
Total Deposits & Other Credits                            $3,615.08

ATM Withdrawals & Debits
Description                     Tran Date    Date Paid       Amount
ATM Withdrawal                  05-18        05-19           $20.00
  1000 Walnut St
Total ATM Withdrawals & Debits                               $20.00

Checks Paid
Date Paid    Check Number       Amount       Reference Number
05-12        1001                75.00       00012576589
05-18        1002                30.00       00036547854`, "03-05-15 3615.08, 03-05-18 -20, 03-05-12 -75, 03-05-18 -30", ""},

	"checks across the page, listed again": {`
Statement period March 1, 2025 - March 31, 2025
        Check                        Deposits/   Withdrawals/   Ending daily
Date    Number   Description         Additions   Subtractions        balance
3/3              Payroll                500.00                        600.00
3/14    101      Check                                  40.00
3/14    102      Check                                  60.00         500.00
Ending balance on 3/31                                                500.00
Totals                                 $500.00        $100.00

Summary of checks written
Number   Date    Amount      Number   Date    Amount
101      3/14     40.00      102      3/14     60.00`, "25-03-03 500, 25-03-14 -40, 25-03-14 -60", ""},

	"the amount comes before the description": {`
For the period 03/01/2025 to 03/31/2025
Banking/Debit Card Withdrawals and Purchases
Date       Amount   Description
03/04        4.20   Debit Card Purchase Bakery
03/18    1,011.00   Debit Card Purchase Hotel
                    Batumi
Daily Balance Detail
Date      Balance    Date      Balance
03/04      995.80    03/18      -15.20`, "25-03-04 -4.2, 25-03-18 -1011", ""},

	"whole numbers": {`
Дата          Описание        Расход     Приход     Остаток
01.03.2025    Пекарня          1 200                 98 800
02.03.2025    Зарплата                  500 000     598 800`, "25-03-01 -1200, 25-03-02 500000", ""},

	"French, with a total in no known word": {`
Relevé du 01/03/2025 au 31/03/2025
Date    Libellé                Valeur      Débit     Crédit
03.03   CB BOULANGERIE         03.03       12,50
17.03   VIR SALAIRE            17.03               1.500,00
18.03   CB TAXI                18.03        8,00
        Mouvements du mois                 20,50`, "25-03-03 -12.5, 25-03-17 1500, 25-03-18 -8", ""},

	"a summary is no table": {`
Payment Due Date     New Balance     Minimum Payment
04/25/2025           $412.30         $25.00

Type of Balance     APR       Expiration Date    Balance Subject to Interest   Interest Charge
Purchases           0.00%     04/25/2026         $412.30                       $0.00`, "", ""},

	"a date on its own line, and dots up to the amount": {`
Statement for 1 Dec 2024 to 31 Jan 2025
Date     Transaction details                     Debit     Credit     Balance
01 Dec   OPENING BALANCE                                            $50.00 CR
30 Dec   Bakery Tbilisi
         Card xx4410............................ 60.00              $10.00 DR
02 Jan   Wages..........................................   100.00   $90.00 CR`, "24-12-30 -60, 25-01-02 100", ""},

	"a page with no header, set further right": {`
Date         Description     Paid out    Paid in
17/03/2025   Bakery             10.00
18/03/2025   Wages                         50.00` + "\f" + `
              19/03/2025   Taxi                5.00
              20/03/2025   Refund                          2.00`, "25-03-17 -10, 25-03-18 50, 25-03-19 -5, 25-03-20 2", ""},

	"a lone payment in a layout of its own": {`
Previous Balance  $100.00   New Balance  $25.00   Minimum Payment  $5.00
Closing Date 03/28/25

03/03/25   THANK YOU     -$100.00

                         Date       Description                 Amount
                         03/14/25   BAKERY                      $10.00
                                    FOREIGN AMOUNT               27.00
                         03/16/25   TAXI            $15.00`, "25-03-14 10, 25-03-16 15, 25-03-03 -100", ""},

	"in and out, far from their names": {`
Date         Details        £In                 £Out
17/03/2025   Bakery                                          10.00
18/03/2025   Wages                    50.00`, "25-03-17 -10, 25-03-18 50", ""},

	"a reference before the dates, and a balance transfer": {`
Closing Date 03/28/25        Credit Limit $900.00
Card      Trans   Post    Reference Number    Description           Credits    Charges
Payments
          03/03   03/03   7446542EX0XSL7L1P   ONLINE PAYMENT         100.00
Purchases, Balance Transfers & Other Charges
4410      03/14   03/15   2469216EZ2XK4R8N3   NEW BALANCE SHOES                  60.00
4410      03/16   03/17   2469216EZ2XK4R8N4   BALANCE TRANSFER                   40.00`, "25-03-03 -100, 25-03-14 60, 25-03-16 40", ""},

	"dates with spaces, and a year on the next line": {`
Txn Date    Value Date   Description        Ref No.     Debit     Credit      Balance
3 Mar       3 Mar        TO TRANSFER-UPI    4410        10.00                   90.00
2025        2025         BAKERY
17 Mar      17 Mar       BY TRANSFER        4411                   50.00       140.00
2025        2025`, "25-03-03 -10, 25-03-17 50", ""},

	"payments and purchases with no header": {`
Closing Date 03/28/25     Minimum Payment Due $25.00

Payments                                                 Amount
03/03/25*    MOBILE PAYMENT - THANK YOU                -$100.00

Detail                                 Foreign
                                         Spend           Amount
03/14/25     BAKERY        TBILISI       12.00            $4.40
             RESTAURANT                Georgian Lari
03/16/25     TAXI          PORTLAND                      $11.00

Fees                                                     Amount
03/28/25     Late fee                                    $29.00`, "25-03-03 -100, 25-03-14 4.4, 25-03-16 11, 25-03-28 29", ""},

	"sections in an unknown language": {`
Opening balance   100.00      Closing balance   125.00

Panot
Date         Description     Amount
2025-03-01   Palkka           50.00

Otot
Date         Description     Amount
2025-03-02   Taksi            15.00
2025-03-03   Leipomo          10.00`, "25-03-01 50, 25-03-02 -15, 25-03-03 -10", ""},

	"pending payments, with no balance to check by": {`
Pending transactions
Date         Description     Amount
2025-03-04   Hotel           -50.00

Posted transactions
Date         Description     Amount
2025-03-02   Taxi            -15.00`, "25-03-02 -15", "1 line with an amount stayed text"},

	"reverted payments over two pages, and a shop called Total": {`
Opening balance   100.00      Closing balance   75.00
Date         Description                     Amount
2025-03-02   Taxi                            -15.00
             Card payment to Total Garage    -10.00

Reverted
Start date   Description     Money out
2025-03-04   Hotel               50.00` + "\f" + `
Start date   Description     Money out
2025-03-05   Bakery               5.00`, "25-03-02 -15, 25-03-02 -10", ""},

	"cheques across the page, and daily balances": {`
Statement period March 1, 2025 - March 31, 2025
Beginning balance  $500.00     Ending balance  $330.00

Checks
Date       Check #    Amount     Date       Check #    Amount
03/04/25   101        -40.00     03/20/25   104*       -70.00
03/14/25   102        -60.00
                                 Total checks        -$170.00

Daily ledger balances
Date    Balance ($)    Date    Balance ($)    Date    Balance ($)
03/04        460.00    03/14        400.00    03/20        330.00`, "25-03-04 -40, 25-03-14 -60, 25-03-20 -70", ""},

	"a cheque's number comes first": {`
March 1, 2025 through March 31, 2025
CHECKS PAID
                                          DATE
CHECK NO.    DESCRIPTION                  PAID        AMOUNT
1001 ^                                    03/04       $40.00
1003 * ^     03/13                        03/14        60.00
Total Checks Paid                                    $100.00`, "25-03-04 -40, 25-03-14 -60", ""},

	"cheques whose days are set to the right": {`
Statement Period: Mar 3, 2025 through Apr 2, 2025
Checks Presented Conventionally
Check     Date      Ref Number       Amount     Check     Date      Ref Number       Amount
1001      Mar  4    8051234567        40.00     1004*     Mar 20    8951234567        70.00
1002      Mar 14    9251234567        60.00
                                          Conventional Checks Paid (3)        $     170.00-
Balance Summary
Date      Ending Balance     Date      Ending Balance
Mar  4            460.00     Mar 14            400.00`, "25-03-04 -40, 25-03-14 -60, 25-03-20 -70", ""},

	"a currency sign far from its digits": {`
Statement Period: Mar 3, 2025 through Apr 2, 2025
Card Withdrawals
Date     Description of Transaction                   Ref Number           Amount
Mar  4   Debit Purchase - VISA    On 030325 TBILISI   1234567890    $       4.20-
           BAKERY                 REF # 24431065
Mar 14   Debit Purchase           TAXI                                     11.00-
                                  Card 4410 Withdrawals Subtotal    $      15.20-`, "25-03-04 -4.2, 25-03-14 -11", ""},

	"two dates and a reference, close together": {`
Statement Closing Date 01/12/25    Minimum Payment Due $25.00
Reference Number  Trans Date  Post Date  Description of Transaction or Credit   Amount
5884186PS0388W6YM   12/22       12/23    Store #1                                $2.05
854338203FS8OO0Z5   12/25       12/25    Pymt Thank You                        $450.00-
                                  Fees
9525156489SFD4545Q  01/03       01/03    Late Fee                               $35.00
                                         TOTAL FEES FOR THIS PERIOD             $35.00`, "24-12-22 2.05, 24-12-25 -450, 25-01-03 35", ""},

	"a time beside the date, points, and lakhs": {`
Statement Date: 15/03/2025    Minimum Amount Due 500.00
Date                  Transaction Description      Reward Points      Amount (in Rs.)
17/02/2025 14:22:10   BAKERY MUMBAI                     12                   450.00
20/02/2025            PAYMENT RECEIVED                                  1,23,456.00 Cr
03/03/2025 09:01:44   REFUND TAXI                      - 4                   200.00 Cr`, "25-02-17 450, 25-02-20 -123456, 25-03-03 -200", ""},

	"a month and a day in columns of their own": {`
Statement date: March 31, 2025
Date        Description           Withdrawals ($)   Deposits ($)   Balance ($)
Mar   1     Opening balance                                          $100.00
Mar   3     RETAIL PURCHASE                 10.00                      90.00
            BAKERY
            E-TRANSFER                                    50.00       140.00
Mar  17     SERVICE CHARGE                   4.00                     136.00`, "25-03-03 -10, 25-03-03 50, 25-03-17 -4", ""},

	"the year on a line of its own": {`
Statement date: 05 January 2025
Date      Description           £ Out       £ In     £ Balance
2024      Balance from statement 11 dated 05/12/2024    100.00
17 Dec    Bakery                10.00                    90.00
2025
02 Jan    Wages                            50.00        140.00`, "24-12-17 -10, 25-01-02 50", ""},

	"a weekday before each date": {`
Statement period 1 March 2025 to 31 March 2025
Date              Description           Amount
Mon 17 Mar        Bakery                -10.00
Tue, Mar 18       Wages                  50.00`, "25-03-17 -10, 25-03-18 50", ""},

	"Russian, with the month in words and the time below": {`
Выписка за период с 01.03.2025 по 31.03.2025
Дата               Описание              Сумма
17 марта 2025      Пекарня            –450,00 ₽
в 14:22
18 мар. 2025 г.    Зарплата       +50 000,00 ₽
в 09:00
Пополнения:                        50 000,00 ₽
Расходы:                              450,00 ₽`, "25-03-17 -450, 25-03-18 50000", ""},

	"a foreign amount with its rate in columns": {`
Statement Date 15 Mar 2025     Minimum Payment 25.00
Received By Us   Transaction Date   Details                          Amount
18 Feb 25        17 Feb 25          ))) BAKERY TBILISI                 3.10
                                    10.90 GEL@3.5161
18 Feb 25        17 Feb 25          NON-STERLING TRANSACTION FEE       0.09
03 Mar 25        03 Mar 25          PAYMENT - THANK YOU              100.00CR`, "25-02-17 3.1, 25-02-17 0.09, 25-03-03 -100", ""},
}

func TestStatements(t *testing.T) {
	for name, s := range statements {
		t.Run(name, func(t *testing.T) {
			_, got, w := read(s.text)
			if got != s.want {
				t.Errorf("got  %s\nwant %s", got, s.want)
			}
			if said := strings.Join(w.Warnings, "\n"); !strings.Contains(said, s.warning) || s.warning == "" && said != "" {
				t.Errorf("the warnings are %q, want %q", w.Warnings, s.warning)
			}
		})
	}
}

func TestTheDateThatADocumentStatesBeatsItsFiles(t *testing.T) {
	for text, want := range map[string]string{
		"Invoice 17\nInvoice date: 5 March 2024   Due date: 5 April 2024": "2024-03-05",
		"Акт № 4 от 05.03.2024":                                           "2024-03-05",
		"Dear Ana,\nyour lease began on 5 March 2020 and it ends soon.":   "2025-12-01",
	} {
		w := &doc.Writer{Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
		w.Date(time.Date(2025, 12, 1, 0, 0, 0, 0, time.UTC), doc.Properties)
		if Read(w, typed(text)); w.FileDate().Format(time.DateOnly) != want {
			t.Errorf("%q is dated %v", text, w.FileDate())
		}
	}
}

func FuzzStatement(f *testing.F) {
	for _, s := range statements {
		f.Add(s.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		blocks, _, _ := read(strings.ToValidUTF8(text, ""))
		for _, b := range blocks {
			if b.Text == "" || b.Place.Row == 0 || len(b.Meta) > 2*maxColumns {
				t.Errorf("the row %+v", b)
			}
		}
		for _, page := range typed(text) {
			layout.Tables(page, nil, func(text string) bool { return strings.ContainsAny(text, "0123456789") })
			layout.Text(page)
		}
	})
}
