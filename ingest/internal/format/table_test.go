package format

import (
	"strings"
	"testing"

	"github.com/memstone/memstone/ingest/internal/cell"
)

const (
	header = "Date,Place,Amount\n"
	body   = "2024-03-05,Cafe,-12.5\n2024-03-17,Taxi,7\n"
	cafe   = "@2024-03-05 Date: 2024-03-05; Place: Cafe; Amount: -12.5 {Amount=-12.5}\n"
	taxi   = "@2024-03-17 Date: 2024-03-17; Place: Taxi; Amount: 7 {Amount=7}\n"
)

func TestSpellingsOfOneTable(t *testing.T) {
	with := func(pairs ...string) sample {
		return sample{"a.csv", strings.NewReplacer(pairs...).Replace(header + body), cafe + taxi, ""}
	}
	check(t, map[string]sample{
		"clean": with(), "semicolons": with(",", ";"), "tabs": with(",", "\t"), "bars": with(",", "|"), "spaces": with(",", " , "),
		"quotes": with("Cafe", ` "Cafe" `), "empty column": with("\n", ",\n"), "empty rows": with("\n", "\n,,\n\n"),
		"separator hint": with("Date", "sep=;\nDate", ",", ";"), "fence": with("Date", "```csv\nDate", ",7\n", ",7\n```\n"),
		"repeated header": with("2024-03-17", header+"2024-03-17"),
		"day first":       with("2024-03-05", "05/03/2024", "2024-03-17", "17/03/2024"),
		"month first":     with("2024-03-05", "3/5/24", "2024-03-17", "3/17/24"),
		"month names":     with("2024-03-05", "5 марта 2024", "2024-03-17", `"Mar 17, 2024"`),
		"serial days":     with("2024-03-05", "45356", "2024-03-17", "45368"),
	})
}

func TestTextBesideATableIsKeptButNotARow(t *testing.T) {
	around := func(above, below, wantAbove, wantBelow string) sample {
		return sample{"a.csv", above + header + body + below, wantAbove + cafe + taxi + wantBelow, ""}
	}
	check(t, map[string]sample{
		"title":      around("Statement,,\n,,\n", "", "Statement\n", ""),
		"comments":   around("# Exported: 2024-04-01\n", "", "# Exported: 2024-04-01\n", ""),
		"details":    around("Account,123\nOwner,Ana\nFrom,2024-03-01\n\n", "", "Account | 123\nOwner | Ana\nFrom | 2024-03-01\n", ""),
		"owner":      around("Owner,Ana\nAccount,123\n", "", "Owner | Ana\nAccount | 123\n", ""),
		"groups":     around("Details,,Values\n", "", "Details | Values\n", ""),
		"total":      around("", "Total,,-5.5\n", "", "Total | -5.5"),
		"итого":      around("", ",Итого за март,-5.5\n", "", "Итого за март | -5.5"),
		"bare total": around("", ",,-5.5\n", "", "-5.5"),
		"footer":     around("", "\nThank you,,\n", "", "Thank you"),
		"next table": around("", "\nCard,Limit\nVisa,900\n", "", "Card: Visa; Limit: 900 {Limit=900}"),
		"a firm":     around("", "2024-03-18,Total,3\n", "", "@2024-03-18 Date: 2024-03-18; Place: Total; Amount: 3 {Amount=3}"),
		"repeats":    around("", "2024-03-17,Taxi,7\n", "", taxi),
		"units":      {"a.csv", header + ",,USD\n" + body, "USD\n" + cafe + taxi, ""},
	})
}

func TestTables(t *testing.T) {
	check(t, map[string]sample{
		"decimal commas":                 {"a.csv", "Item;Sum\nRent;1.200\nTea;-3,50\n", "Item: Rent; Sum: 1.200 {Sum=1200}\nItem: Tea; Sum: -3,50 {Sum=-3.5}", ""},
		"dollars":                        {"a.csv", "Code,Sum\n007,\"$1,036.47\"\n", "Code: 007; Sum: $1,036.47 {Sum=1036.47}", ""},
		"open number":                    {"a.csv", "Item;Sum\nRent;1,200\n", "Item: Rent; Sum: 1,200 {Sum=1200}", "Options.Decimal"},
		"open date":                      {"2024-05-01.csv", "Date,Item\n03/04/2024,Tea\n", "Date: 03/04/2024; Item: Tea", "Options.DateOrder"},
		"dotted date":                    {"a.csv", "Date,Item\n03.04.2024,Tea\n", "@2024-04-03 Date: 2024-04-03; Item: Tea", ""},
		"another column shows the order": {"a.csv", "Booked,Date\n13/04/2024,03/04/2024\n", "@2024-04-03 Booked: 2024-04-13; Date: 2024-04-03", ""},
		"due dates":                      {"a.csv", "Due date,Issued\n2024-02-01,2024-01-01\n", "@2024-01-01 Due date: 2024-02-01; Issued: 2024-01-01", ""},
		"birthdays":                      {"a.csv", "Name,Born\nAna,1990-05-01\n", "Name: Ana; Born: 1990-05-01", ""},
		"the future":                     {"a.csv", "Date,Item\n2099-01-01,Tea\n", "Date: 2099-01-01; Item: Tea", ""},
		"a dated name":                   {"2024-05-01.csv", "Item,Kind\nTea,green\n", "@2024-05-01 Item: Tea; Kind: green", ""},
		"not a number":                   {"a.csv", "Item,Sum\nA,1\nB,about 2\n", "Item: A; Sum: 1 {Sum=1}\nItem: B; Sum: about 2", `"about 2" in row 3`},
		"no header":                      {"a.csv", "Tea,3\nJam,4\n", "A: Tea; B: 3 {B=3}\nA: Jam; B: 4 {B=4}", ""},
		"years":                          {"a.csv", "Land,2020,2021\nPeru,5,6\n", "Land: Peru; 2020: 5; 2021: 6 {2020=5} {2021=6}", ""},
		"odd names":                      {"a.csv", ",x,x\n0,a,b\n", "A: 0; x: a; x 2: b {A=0}", ""},
		"row numbers":                    {"a.csv", "#,Item\n1,Tea\n2,Jam\n", "Item: Tea {#=1}\nItem: Jam {#=2}", ""},
		"one column":                     {"a.csv", "Name\nAna\nBen\n", "Name: Ana\nName: Ben", ""},
		"header only":                    {"a.csv", header, "Date | Place | Amount", ""},
		"a stray comma":                  {"a.csv", "Item,Kind\nTea,green,hot\nJam,red\n", "Item: Tea; Kind: green; C: hot\nItem: Jam; Kind: red", "row 2 has 3 fields"},
		"cut short":                      {"a.csv", "Item,Kind,Size\nTea,green,big\nJam,re", "Item: Tea; Kind: green; Size: big\nItem: Jam; Kind: re", "cut short"},
		"stray quotes": {"a.csv", "Shop;Kind\n\"LLC \"Daisy\"\";a\n\"Best\" shop;5\" disk\n\"say \"\"hi\"\"\";\"\"\n",
			"Shop: LLC \"Daisy\"; Kind: a\nShop: \"Best\" shop; Kind: 5\" disk\nShop: say \"hi\"", ""},
		"tabs without quoting": {"a.tsv", "Line\tBy\n\"Hello\tAna\nBye\tBen\n", "Line: \"Hello; By: Ana\nLine: Bye; By: Ben", ""},
	})
}

func TestTheUserSettlesWhatAFileLeavesOpen(t *testing.T) {
	r := readWith("a.csv", "Date;Due;Sum\n03/04/2024;04/13/2024;1,200\n", cell.Style{Order: cell.DayFirst, Decimal: ','})
	if want := "@2024-04-03 Date: 2024-04-03; Due: 2024-04-13; Sum: 1,200 {Sum=1.2}\n"; r.outline() != want || r.Warnings != nil {
		t.Errorf("got %s%q", r.outline(), r.Warnings)
	}
}

func TestRowsAreNumberedAsInASpreadsheet(t *testing.T) {
	p := read(t, "a.csv", "a,b\n\"x\ny\",1\n\nz,2\n").blocks[1].Place
	if p.Row != 4 || p.FirstLine != 5 {
		t.Errorf("the place is %+v", p)
	}
}

func TestJSON(t *testing.T) {
	const rows = "@2024-03-05 date: 2024-03-05; shop.name: Cafe; sum: 1.250; tags: a, b {sum=1.25}\nid: 12345678901234567890"
	first, second := `{"sum":1.250,"date":"2024-03-05","shop":{"name":"Cafe"},"tags":["a","b"],"x":null}`, `{"id":12345678901234567890}`
	check(t, map[string]sample{
		"lines":           {"a.jsonl", first + "\n\n" + second, rows, ""},
		"lines as .json":  {"a.json", first + "\n" + second, rows, ""},
		"array":           {"a.json", "[\n" + first + ",\n" + second + "\n]", rows, ""},
		"array as .jsonl": {"a.jsonl", "[" + first + "," + second + "]\n", rows, ""},
		"a bad line":      {"a.jsonl", first + "\n" + second + "\n{\"cut", rows + "\n{\"cut", "line 3"},
		"object":          {"a.json", `{"port":80,"db":{"host":"h"},"items":[{"n":1}]}`, "db.host: h\n[items] n: 1 {n=1}\nport: 80", ""},
		"comments":        {"a.json", "{\n// why\n\"a\": 1}", "{⏎// why⏎\"a\": 1}", "not valid JSON"},
		"slips":           {"a.json", "```json\n[{\"a\":NaN,\"b\":\"NaN,]\",},]\n```\n", "a: NaN; b: NaN,]", ""},
		"slips in a line": {"a.jsonl", `{"a":-Infinity,}`, "a: -Infinity", ""},
		"not a chat":      {"a.jsonl", `{"role":"admin","content":"x"}`, "content: x; role: admin", ""},
		"empty":           {"a.json", "", "", ""},
	})
}

func TestTranscripts(t *testing.T) {
	check(t, map[string]sample{
		"OpenAI": {"chat.json", `[{"role":"developer","content":"Be brief"},{"role":"user","content":[{"type":"text","text":"Hi"},{"type":"image_url"}]},
			{"role":"assistant","content":null,"tool_calls":[{}]},{"role":"tool","content":"dump"},{"role":"assistant","content":"Hello"}]`,
			"chat/system> Be brief\nchat/user> Hi\nchat/assistant> Hello", ""},
		"Anthropic": {"chat.json", `{"system":[{"type":"text","text":"Be brief"}],"messages":[{"role":"user","content":"Hi"},
			{"role":"assistant","content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"Hello"}]}]}`,
			"chat/system> Be brief\nchat/user> Hi\nchat/assistant> Hello", ""},
		"ChatGPT's export": {"c.json", `[{"id":"c1","current_node":"c","mapping":{"a":{"parent":"c","message":{"author":{"role":"user"},"create_time":1714557600.5,
			"content":{"content_type":"text","parts":["Hi"]}}},"b":{"parent":"a","message":{"author":{"role":"assistant"},"content":{"parts":["Retried"]}}},
			"c":{"parent":"a","message":{"author":{"role":"assistant"},"content":{"parts":["Hello"]}}}}}]`, "@2024-05-01 10:00:00 c1/user> Hi\nc1/assistant> Hello", ""},
		"a conversation a line": {"chat.jsonl", `{"messages":[{"role":"user","content":"A"}]}` + "\n" + `{"messages":[{"role":"user","content":"B"}]}`,
			"chat/user> A\nchat#2/user> B", ""},
		"Claude Code, still being written": {"x.jsonl", `{"type":"summary","summary":"s"}
			{"type":"user","isMeta":true,"message":{"role":"user","content":"caveat"}}
			{"type":"user","sessionId":"s1","timestamp":"2025-05-01T10:00:00.000Z","message":{"role":"user","content":"Hi"}}
			{"type":"assist`, "@2025-05-01 10:00:00 s1/user> Hi", "line 4"},
	})
}

func TestOnlyALedgerWarnsOfItsNumbers(t *testing.T) {
	manual := read(t, "limits.md", "| Limit | Default |\n|---|---|\n| Rows | 10,000 |\n| Size | 64 |\n| Rate | none |\n")
	if len(manual.Warnings) > 0 || len(manual.Notes) != 1 || !strings.Contains(manual.Notes[0], "ambiguous") {
		t.Errorf("a manual's table gave %q and %q", manual.Warnings, manual.Notes)
	}
	ledger := read(t, "spent.md", "| Date | Sum |\n|---|---|\n| 2024-03-01 | 10,000 |\n| 2024-03-02 | 64 |\n| 2024-03-03 | unknown |\n")
	if len(ledger.Warnings) != 2 {
		t.Errorf("a ledger gave %q", ledger.Warnings)
	}
}
