package format

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memstone/memstone/ingest/internal/cell"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// checkFixtures takes the name of each sample for that of its file.
func checkFixtures(t *testing.T, samples map[string]sample) {
	t.Helper()
	for name, s := range samples {
		s.name, s.content = name, fixture(t, name)
		samples[name] = s
	}
	check(t, samples)
}

func TestTablesAsBanksExportThem(t *testing.T) {
	checkFixtures(t, map[string]sample{
		"account-total.csv": {want: `Symbol: AAA; Description: First fund; Quantity: 10; Market Value: $100.00 {Quantity=10} {Market Value=100}
			Symbol: BBB; Description: Second fund; Quantity: 5; Market Value: $50.00 {Quantity=5} {Market Value=50}
			Account Total | -- | -- | $150.00`},
		"tab-after-quote.csv": {want: `@2025-03-24 Date: 2025-03-24; Description: Grocer; Amount: -18.00; Currency: HKD {Amount=-18}
			@2025-03-25 Date: 2025-03-25; Description: Hotel; Amount: -1,099.14; Currency: HKD {Amount=-1099.14}`},
		"date-trailing-dot.csv": {want: `@2025-03-17 Dátum: 2025-03-17; Partner: Pékség; Összeg: -350 {Összeg=-350}
			@2025-04-02 Dátum: 2025-04-02; Partner: Piac; Összeg: -1290 {Összeg=-1290}`},
		"compact-date-no-header.csv": {want: `@2025-03-17 A: 2025-03-17; B: Grocer; C: -12.40 {C=-12.4}
			@2025-04-02 A: 2025-04-02; B: Taxi; C: -8.00 {C=-8}`},
		"as-of-date.csv": {want: `@2025-03-17 Date: 2025-03-17; Action: Buy; Amount: -$100.00 {Amount=-100}
			@2025-04-16 Date: 04/16/2025 as of 04/15/2025; Action: Interest; Amount: $0.52 {Amount=0.52}
			@2025-04-20 Date: 2025-04-20; Action: Sell; Amount: $50.00 {Amount=50}`},
		"continuation-row.csv": {want: `@2025-04-18 Transaction date: 2025-04-18; Description: CARD PURCHASE HILLSIDE BAKERY TBILISI; Withdrawals: 6.50 {Withdrawals=6.5}
			@2025-04-19 Transaction date: 2025-04-19; Description: CARD PURCHASE RIVER TAXI TBILISI; Withdrawals: 11.00 {Withdrawals=11}`},
	})
	if r := read(t, "a.csv", fixture(t, "cp1250.csv")); !strings.Contains(fmt.Sprint(r.Warnings), "Options.Encoding") {
		t.Errorf("an unknown code page gives the warnings %q", r.Warnings)
	}
}

func TestATotalIsKnownByItsArithmetic(t *testing.T) {
	const rows = "Tuote;Laji;Hinta\nTee;a;12,35\nHillo;b;7,10\n"
	const want = "Tuote: Tee; Laji: a; Hinta: 12,35 {Hinta=12.35}\nTuote: Hillo; Laji: b; Hinta: 7,10 {Hinta=7.1}\n"
	check(t, map[string]sample{
		"an unknown word": {"a.csv", rows + "Yhteensä;;19,45\n", want + "Yhteensä | 19,45", ""},
		"a full row":      {"a.csv", rows + "Yhteensä;kaikki;19,45\n", want + "Yhteensä | kaikki | 19,45", ""},
		"under dates":     {"a.csv", header + body + "Ukupno,,-5.5\n2024-03-17,Taxi,7\n", cafe + taxi + "Ukupno | -5.5\n" + taxi, ""},
		"small numbers":   {"a.csv", "Item,N\nA,1\nB,2\nC,3\n", "Item: A; N: 1 {N=1}\nItem: B; N: 2 {N=2}\nItem: C; N: 3 {N=3}", ""},
		"perhaps":         {"a.csv", "Item,N\nA,100\nB,50\nC,150\n", "Item: A; N: 100 {N=100}\nItem: B; N: 50 {N=50}\nItem: C; N: 150 {N=150}", "row 4 equals the sum"},
		"a dated row":     {"a.csv", header + body + "2024-03-18,Bus,-5.5\n", cafe + taxi + "@2024-03-18 Date: 2024-03-18; Place: Bus; Amount: -5.5 {Amount=-5.5}", ""},
	})
}

func TestRowsWithoutADateAreSpokenOf(t *testing.T) {
	check(t, map[string]sample{
		"no year":    {"a.csv", "When,Sum\n03/17,5\n", "When: 03/17; Sum: 5 {Sum=5}", "no row gets a date"},
		"a spelling": {"a.csv", "Date,Sum\n17 maalis 2025,5\n", "Date: 17 maalis 2025; Sum: 5 {Sum=5}", "no row gets a date"},
		"a gap":      {"a.csv", header + body + ",Bus,2\n", cafe + taxi + "Place: Bus; Amount: 2 {Amount=2}", `"Date" is empty in 1 row`},
		"only CR":    {"a.csv", "Item,Sum\nA,5.00\nB,2.00 CR\n", "Item: A; Sum: 5.00 {Sum=5}\nItem: B; Sum: 2.00 CR {Sum=2}", "adds both"},
	})
	if notes := fmt.Sprint(read(t, "a.csv", "Item,Sum\nTea,5\n").Notes); !strings.Contains(notes, "no row gets a date") {
		t.Errorf("the notes are %s", notes)
	}
}

func TestChats(t *testing.T) {
	checkFixtures(t, map[string]sample{
		"whatsapp.txt": {want: `@2025-03-17 09:15:00 whatsapp/Ana> the plumber comes on Friday
			@2025-03-17 09:16:00 whatsapp/Ben> I will be home
			@2025-06-20 18:02:00 whatsapp/Ana> the boiler is leaking again`},
		"telegram.json": {want: "@2025-03-17 05:15:00 Ben/Ana> the plumber comes on Friday\n@2025-03-17 05:16:00 Ben/Ben> pay him in cash please"},
		"slack-2025-03-17.json": {want: `@2025-03-17 09:15:00 slack-2025-03-17/Ana> the deploy is on Friday
			@2025-03-17 09:16:00 slack-2025-03-17/Ben> I will be on call`},
	})
	check(t, map[string]sample{
		"an iPhone": {"_chat.txt", "[3/4/25, 9:15:02\u202fPM] Ana: two\nlines\n\u200e[3/4/25, 9:16:00\u202fPM] Ben: \u200eimage omitted\n[3/14/25, 1:00:00 AM] ~ Ben: ok: fine\n",
			"@2025-03-04 21:15:02 _chat/Ana> two⏎lines\n@2025-03-14 01:00:00 _chat/Ben> ok: fine", ""},
		"Russian": {"Чат.txt", "03.04.2025, 09:15 - Аня создала группу\n03.04.2025, 09:16 - Аня: <Без медиафайлов>\n03.04.2025, 09:17 - Боря: привет\n",
			"@2025-04-03 09:17:00 Чат/Боря> привет", ""},
		"under a title": {"a.txt", "```\nThe boiler\n17/03/2025, 09:15 - Ana: a\n17/03/2025, 09:16 - Ben: b\n```\n",
			"The boiler\n@2025-03-17 09:15:00 a/Ana> a\n@2025-03-17 09:16:00 a/Ben> b", ""},
		"time runs forward": {"a.txt", "12/01/25, 09:15 - Ana: a\n02/02/25, 09:15 - Ana: b\n", "@2025-01-12 09:15:00 a/Ana> a\n@2025-02-02 09:15:00 a/Ana> b", ""},
		"open dates":        {"a.txt", "03/04/25, 09:15 - Ana: a\n", "a/Ana> a", "Options.DateOrder"},
		"a log":             {"a.txt", "[17/03/2025 09:15:00] INFO: the server has started and listens\n", "[17/03/2025 09:15:00] INFO: the server has started and listens", ""},
		"a whole account": {"result.json", `{"about":"Your data from Telegram.","contacts":{"list":[{"first_name":"Ana"}]},"chats":{"list":[{"name":null,"messages":[]},
			{"name":"Flat","messages":[{"type":"service","actor":"Ana","text":""},{"date":"2020-03-17T09:15:00","from":"Ana","text":[{"type":"text_link","text":"map","href":"https://example.com"}]}]}]}}`,
			"@2020-03-17 09:15:00 Flat/Ana> map (https://example.com)", ""},
		"Telegram's pages": {"messages.html", `<div class="page_header"><div class="text bold">Flat</div></div><div class="message default clearfix" id="message1">
			<div class="pull_right date details" title="17.03.2025 09:15:00 UTC+04:00">09:15</div><div class="from_name">Ana</div><div class="text">a<br>b</div></div>
			<div class="message default clearfix joined" id="message2"><div class="date" title="17.03.2025 09:16:00"></div><div class="text">c</div></div>`,
			"@2025-03-17 09:15:00+04:00 Flat/Ana> a⏎b\n@2025-03-17 09:16:00 Flat/Ana> c", ""},
		"Slack's archive": {"a.zip", zipped(map[string]string{
			"users.json": `[{"id":"U1","real_name":"Ana"}]`,
			"ops/2025-03-17.json": `[{"type":"message","subtype":"channel_join","user":"U1","text":"joined","ts":"1742202800.1"},
				{"type":"message","user":"U1","text":"<@U1> see <https://example.com|this> &amp; <#C1|dev>","ts":"1742202900.000200"}]`,
		}), "[ops/2025-03-17.json] @2025-03-17 09:15:00 ops/Ana> @Ana see this (https://example.com) & #dev\n[users.json] id: U1; real_name: Ana", ""},
	})
}

func TestOnlySpeechIsKeptOfATranscript(t *testing.T) {
	const session = " 5b0c1f0e-0000-4000-8000-000000000001/"
	log := fixture(t, "claude-code.jsonl")
	check(t, map[string]sample{
		"Claude Code, with its turns repeated": {"a.jsonl", log + log, "@2026-08-20 10:01:00" + session + "user> I live in Porto.\n@2026-08-20 10:02:00" + session +
			"assistant> Noted.\n@2026-08-20 10:12:00" + session + "user> By the way, I am allergic to peanuts.", ""},
		"a reminder beside a prompt": {"a.jsonl", `{"type":"user","message":{"role":"user","content":"<system-reminder>Be brief</system-reminder>\nFix <div> please"}}`,
			"a/user> Fix <div> please", ""},
		"Codex logs a turn twice": {"a.jsonl", `{"type":"response_item","payload":{"role":"user","content":[{"type":"input_text","text":"Hi"}]}}
			{"type":"event_msg","payload":{"type":"user_message","message":"Hi"}}`, "a/user> Hi", ""},
	})
	checkFixtures(t, map[string]sample{
		"chatgpt-export.json":     {want: "@2025-12-06 05:46:42 c1/user> What is the weather?\n@2025-12-06 05:46:47 c1/assistant> It is raining."},
		"claude-export.json":      {want: "@2026-05-01 10:00:00 k1/user> Read this\n[paste.txt] @2026-05-01 10:00:00 The launch code word is heliotrope."},
		"codex-events-only.jsonl": {want: "@2025-03-17 09:00:01 s1/user> rename the cache folder\n@2025-03-17 09:00:04 s1/assistant> Renamed it."},
	})
	if notes := fmt.Sprint(read(t, "a.json", fixture(t, "chatgpt-export.json")).Notes); !strings.Contains(notes, "3 tool calls, 1 tool result") {
		t.Errorf("the notes are %s", notes)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	return data
}

func wrapped(text string, width int, between string) string {
	var lines []string
	for ; len(text) > width; text = text[width:] {
		lines = append(lines, text[:width])
	}
	return strings.Join(append(lines, text), between)
}

func TestEncodedDataIsNeverKept(t *testing.T) {
	blob := base64.StdEncoding.EncodeToString(noise(100_000))
	for name, content := range map[string]string{
		"a.md":    "before ![x](data:image/png;base64," + blob + ") after",
		"b.md":    "before ![x](data:image/gif;base64,R0lGODlhAQABAAAAACw=) after",
		"a.txt":   "before\n-----BEGIN CERTIFICATE-----\n" + wrapped(blob, 64, "\n") + "\n-----END CERTIFICATE-----\nafter",
		"b.txt":   fmt.Sprintf("before %x after", noise(2000)),
		"a.json":  `{"a":"before","b":"` + wrapped(blob, 76, `\n`) + `","c":"after"}`,
		"a.csv":   "A,B,C\nbefore," + blob + ",after\n",
		"a.go":    "before := \"" + wrapped(blob[:2000], 70, "\" +\n\t\"") + "==\" // after",
		"a.html":  "<p>before</p><pre>" + blob + "</pre><p>after",
		"a.ipynb": `{"cells":[{"cell_type":"markdown","source":["before ![](data:image/png;base64,` + blob + `) after"]}]}`,
	} {
		if got := strings.ReplaceAll(read(t, name, content).outline(), "⏎", ""); len(got) > 200 || !strings.Contains(got, "before") || !strings.Contains(got, "after") || strings.Contains(got, "R0lG") {
			t.Errorf("%s gives %.300s", name, got)
		}
	}
	for _, text := range []string{
		"https://example.com/" + strings.Repeat("some-long/Path_2024/", 12), strings.Repeat("-", 300), strings.Repeat("ACGTTGCA", 40),
		wrapped(fmt.Sprintf("%x", noise(320)), 64, "\n"), "h1:" + blob[:44],
	} {
		if got := read(t, "a.txt", text).blocks; len(got) != 1 || got[0].Text != text {
			t.Errorf("%q became %+v", text, got)
		}
	}
}

func TestNotebooks(t *testing.T) {
	checkFixtures(t, map[string]sample{"notebook.ipynb": {want: "x = 1⏎plot(x)"}})
	check(t, map[string]sample{"prose and output": {"a.ipynb", `{"metadata":{},"cells":[{"cell_type":"markdown","source":"# Plan\nText"},
		{"cell_type":"code","source":["print(6*7)"],"outputs":[{"output_type":"stream","text":["42\n"]},{"ename":"KeyError","evalue":"x"}]}]}`,
		"[Plan] # Plan\n[Plan] Text\n[Plan] print(6*7)\n[Plan] 42\n[Plan] KeyError: x", ""}})
}

func TestADeclarationIsOneBlock(t *testing.T) {
	check(t, map[string]sample{
		"Go":     {"a.go", "// A is.\nfunc A() {\n\tx()\n\n\ty()\n}\nfunc B() {}\n\nvar c = 1\n", "// A is.⏎func A() {⏎\tx()⏎⏎\ty()⏎}\nfunc B() {}\nvar c = 1", ""},
		"Python": {"a.py", "@cached\ndef a():\n    x()\n\n    y()\ndef b():\n    pass\n", "@cached⏎def a():⏎    x()⏎⏎    y()\ndef b():⏎    pass", ""},
		"C":      {"a.c", "int a(int x,\n      int y)\n{\n  x();\n\nfail:\n  y();\n\n}\n", "int a(int x,⏎      int y)⏎{⏎  x();⏎⏎fail:⏎  y();⏎⏎}", ""},
	})
}

const ofxFile = `OFXHEADER:100
DATA:OFXSGML
CHARSET:1252

<OFX><BANKMSGSRSV1><STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>00123456</BANKACCTFROM><BANKTRANLIST>
<STMTTRN><TRNTYPE>POS<DTPOSTED>20250317230000.000[-5:EST]<TRNAMT>-12,50<FITID>20250317<NAME>B&amp;B TBILISI
</STMTTRN><STMTTRN><DTPOSTED>20250318</DTPOSTED><TRNAMT>+7.00</TRNAMT><CURRENCY><CURSYM>GEL</CURSYM></CURRENCY></STMTTRN>
</BANKTRANLIST><LEDGERBAL><BALAMT>94.50<DTASOF>20250331</LEDGERBAL></STMTRS></BANKMSGSRSV1></OFX>`

func TestOFX(t *testing.T) {
	want := `@2025-03-17 Date: 2025-03-17; Type: POS; Description: B&B TBILISI; Amount: -12.50; Currency: USD; Account: 3456; ID: 20250317 {Amount=-12.5}
			@2025-03-18 Date: 2025-03-18; Amount: +7.00; Currency: GEL; Account: 3456 {Amount=7}
			Balance of account 3456 on 2025-03-31: 94.50 USD`
	check(t, map[string]sample{"named": {"a.qfx", ofxFile, want, ""}, "unnamed": {"", ofxFile, want, ""}})
}

func TestArchives(t *testing.T) {
	inner := zipped(map[string]string{"2024-01-02.txt.gz": gzipped("deep")})
	check(t, map[string]sample{
		"of all kinds": {"a.zip", zipped(map[string]string{
			"bank/a.csv": header + body, "b.zip": inner, "c.docx": word(wordXML("{(Hi)}"), nil), "d.json": `[{"cut`,
			".env": "A=1", "id_rsa": "x", "__MACOSX/._a.txt": "x", "e.png": "\x89PNG\r\n\x1a\n\x00\x00\x00\r",
		}), "[b.zip > 2024-01-02.txt.gz] @2024-01-02 deep\n[bank/a.csv] " + cafe + "[bank/a.csv] " + taxi + "[c.docx] Hi", "d.json is left out"},
		"names in a code page": {"a.zip", zipped(map[string]string{"\x82\xeb\xaf\xa8\xe1\xaa\xa0 \xaf\xae \xe1\xe7\xa5\xe2\xe3.txt": "x"}), "[Выписка по счету.txt] x", ""},
	})
	deep := "x"
	for range maxNesting + 1 {
		deep = zipped(map[string]string{"a.zip": deep})
	}
	if r := read(t, "a.zip", deep); !strings.Contains(fmt.Sprint(r.Warnings), "deeper than the limit") {
		t.Errorf("the warnings are %q", r.Warnings)
	}
}

func TestWhatCostsTooMuchMemoryIsRefused(t *testing.T) {
	fiveMiB := gzipped(strings.Repeat(" ", 5<<20))
	var unclosed string
	for i := range 400 {
		unclosed += fmt.Sprintf("<b id=%d>", i)
	}
	for _, c := range [][3]string{
		{"a.html", "<table>" + strings.Repeat("<td>a", 700_000), "limit of 600000 tags"},
		{"a.html", "<p>" + unclosed + strings.Repeat("<p>a", 100_000) + "<table>" + unclosed + strings.Repeat("<p>a", 10_000), "tags"},
		{"a.json", `{"a":[` + strings.Repeat("{},", 600_000) + "1]}", "limit of 1500000 parts"},
		{"a.jsonl", "{}\n" + `{"a":[` + strings.Repeat("{},", 600_000) + "1]}", "limit of 1500000 parts"},
		{"a.zip", zipped(map[string]string{"a.txt.gz": fiveMiB, "b.txt.gz": fiveMiB}), "limit of 8 MiB"},
		{"a.ods", openDocumentOf(`<office:spreadsheet><table:table><table:table-row table:number-rows-repeated="9999999"><table:table-cell table:number-columns-repeated="9000">` +
			`<text:p>a</text:p></table:table-cell></table:table-row></table:table></office:spreadsheet>`), "more than the limit"},
	} {
		if err := readWith(c[0], c[1], cell.Style{}).err; !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%s (%.20q): got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestALongPageIsReadInPieces(t *testing.T) {
	const paragraphs = pieceTags + 1000
	if r := read(t, "a.html", "<h1>Title</h1>"+strings.Repeat("<p>a", paragraphs)); len(r.blocks) != paragraphs+1 || r.blocks[paragraphs].Place.Headings[0] != "Title" {
		t.Errorf("got %d blocks", len(r.blocks))
	}
}
